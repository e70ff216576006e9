/* All that events refer to by number: processes, threads, stacks, frames, modules and names. Entries are only added,
 * so a number stays good. Number 0 of each table stands for "none".
 * Ownership: the catalog owns its entries; a pointer to one lasts until its table next grows.
 * Context: the source's thread. */
#pragma once

#include <string.h>

#include <stdbool.h>

#include "base/macros.h"
#include "base/string_pool.h"
#include "profiler/event/event.h"
#include "profiler/event/secrets.h"
#include "symbolizer/elf_file.h"
#include "symbolizer/symbolizer.h"
#include "wire/hook_plan.h"
#include "wire/leaks.h"
#include "wire/settings.h"

enum lp_module_kind {
    LP_MODULE_FILE,
    LP_MODULE_KERNEL_PAGE,
    LP_MODULE_GENERATED,
    LP_MODULE_KIND_COUNT
};

struct lp_module {
    enum lp_module_kind kind;
    uint32_t path; /* a string; a program keeps the name that it was started by */
    struct lp_build_id build_id;
    uint32_t real_path; /* a string if `path` is a symbolic link, and otherwise 0 */
};

/* A place in the source. Both names are strings; 0 and line 0 stand for "unknown". */
struct lp_location {
    uint32_t function, file, line;
};

/* Whether a function has only a name such as libfoo.so+0x1a20, for want of a symbol. */
static inline bool lp_name_is_address(const char *function) {
    return strstr(function, "+0x");
}

struct lp_frame {
    uint64_t address; /* in the module's file; absolute in generated code */
    uint32_t module;
    uint32_t first_location, location_count; /* innermost first; none until the frame is resolved */
    struct lp_extent extent;
};

/* The first frames stand for no code. */
enum lp_marker {
    LP_MARKER_NONE,
    LP_MARKER_TRUNCATED, /* the outer frames, where a walk could not reach them */
    LP_MARKER_KERNEL,
    LP_MARKER_UNSAMPLED, /* CPU time before the first sample and after the last */
    LP_MARKER_LIMPET,    /* the agent's own CPU time */
    LP_MARKER_COUNT,
};

/* A stack is its innermost frame and the stack that called it, which has a lower number. The first stacks are the
 * markers alone, under the same numbers. */
struct lp_stack {
    uint32_t caller, frame;
};

enum lp_ending {
    LP_ENDING_UNKNOWN,
    LP_ENDING_EXIT,   /* `code` is the status */
    LP_ENDING_SIGNAL, /* `code` is the signal */
    LP_ENDING_EXEC,
    LP_ENDING_STILL_RUNNING,
    LP_ENDING_COUNT,
};

/* Memory of a process that passes the hooks. */
struct lp_unseen_memory {
    uint32_t cause;           /* a string, or 0 if none was found */
    uint64_t bytes;           /* at least this much of it was resident at once; 0 if that is unknown */
    uint64_t anonymous_bytes; /* the most anonymous memory that was resident, or 0 if that is unknown */
};

/* One program in one process: fork and exec each start a new entry. */
struct lp_process {
    uint32_t parent, pid;
    uint32_t path; /* a string: what was passed to exec, which for a script is not the command's first word */
    LP_VECTOR(uint32_t) command; /* strings; to show them, use lp_process_command() */
    uint32_t harness_name;       /* a string: what a harness calls the test that it is, or is part of; or 0 */
    uint64_t start_time, end_time;
    enum lp_ending ending;
    uint32_t code;
    uint64_t cpu_time;      /* roughly, and with that of the programs before it under this pid */
    uint64_t peak_rss;      /* 0 if unknown */
    bool peak_rss_is_final; /* otherwise the true peak may be higher */
    bool has_heap;          /* its allocations were recorded */
    bool has_gaps;          /* some of them were not; a warning says why */
    bool has_frames;        /* of the main series */
    bool is_zone_socket;    /* no program, but all the clients of that */
    enum lp_scan_result scan;
    struct lp_unseen_memory unseen;
    uint32_t part; /* which of several captures it is from; a pid means something only within that */
};

/* What exec does away with is no leak. */
static inline bool lp_process_lacks_scan(const struct lp_process *process) {
    return process->scan != LP_SCAN_DONE && process->ending != LP_ENDING_EXEC && !process->is_zone_socket;
}

/* A program that was started, and that the agent did not get into. */
struct lp_unrecorded_program {
    uint32_t parent, path; /* a process or 0, and a string */
};

struct lp_thread {
    uint32_t process, tid;
    uint32_t name; /* a string */
};

/* Where a thread was when the signal came by which its process died. On Windows, `signal` is the exit status. */
struct lp_crash {
    uint32_t thread, signal, stack;
    bool has_address;
    uint64_t address; /* that of the fault */
};

/* A function that was chosen to be hooked, with its clones; or a place that instrumented code has named. */
struct lp_zone {
    uint32_t name, module;
    uint32_t refusal; /* a string that says why it is not hooked, or 0 */
    bool is_wait;
    uint32_t entry;       /* the frame of its first instruction; 0 until it is called */
    bool is_instrumented; /* then it has no module, and its frame has only a location */
    uint32_t colour;      /* 0xRRGGBB, or 0 */
    uint32_t missed_in;   /* a string: the name of one of several captures that did not choose it; or 0 */
};

/* A chosen function with calls that no hook sees. */
struct lp_inlined_function {
    uint32_t name, path; /* strings; the second is its module's */
    uint32_t host;       /* a string: the function that it was inlined into; 0 for LP_INLINING_UNKNOWN */
    enum lp_inlining inlining;
    uint32_t source_name; /* a string: what stacks call the copy, if that is not its name; or 0 */
};

enum lp_lock_home {
    LP_LOCK_ELSEWHERE, /* only its address is known */
    LP_LOCK_IN_MODULE, /* the one frame of its stack is its address, and is named as a variable */
    LP_LOCK_IN_BLOCK,  /* it stands for all in the blocks that its stack has allocated */
    LP_LOCK_ANNOUNCED, /* by instrumented code, at its stack's one frame; every taking is known */
    LP_LOCK_HOME_COUNT
};

/* To wait for a condition or for a thread's end is no contention. */
static inline bool lp_lock_is_contended(enum lp_lock_kind kind) {
    return kind != LP_LOCK_CONDITION && kind != LP_LOCK_JOIN;
}

struct lp_lock {
    enum lp_lock_kind kind;
    enum lp_lock_home home;
    uint32_t stack;
    uint64_t address; /* for one that lives elsewhere */
    uint32_t name;    /* a string that the program has given it, or 0 */
};

/* One thread's part in a deadlock. The parts of a cycle follow each other, and each waits for the next. */
struct lp_deadlock_step {
    uint32_t cycle; /* from 1 */
    uint32_t thread, lock, stack;
    uint32_t holder, holder_site;
};

/* Stored in captures, so the order is fixed. */
enum lp_mark_kind {
    LP_MARK_TEXT,
    LP_MARK_PAUSE,
    LP_MARK_RESUME,
    LP_MARK_KIND_COUNT
};

/* A moment at which the recording was steered. It is in the catalog before any later event is given out. */
struct lp_mark {
    uint64_t time;
    enum lp_mark_kind kind;
    uint32_t text; /* a string */
    uint32_t part; /* which of several captures it is from */
};

/* Stored in captures, so the order is fixed. */
enum lp_leak_fact_kind {
    LP_FACT_CALLEE,       /* the frame has allocated through the function or the module that the text names */
    LP_FACT_SUPPRESSIONS, /* the text is what the process's __lsan_default_suppressions() has returned */
    LP_FACT_TURNED_OFF,   /* the process's __lsan_is_turned_off() has said so */
    LP_FACT_UNLOADED,     /* the text is the path of a module that the process had unloaded when it was scanned */
    LP_FACT_KIND_COUNT
};

/* What suppressions need to know beside the stacks. */
struct lp_leak_fact {
    enum lp_leak_fact_kind kind;
    uint32_t subject; /* a frame for the first kind, and otherwise a process */
    uint32_t text;    /* a string */
};

struct lp_warning {
    char *code, *message;
    uint32_t process; /* the first that it applied to, or 0 */
    size_t heading;   /* the length of what names its capture at the message's start, if there are several */
};

enum lp_timer_flag {
    LP_TIMER_USED_PERF = 1,
    LP_TIMER_USED_POSIX = 2,
    LP_TIMER_USED_THREAD = 4 /* which suspends the others, on Windows */
};

/* By their numbers in ELF. */
enum lp_machine {
    LP_MACHINE_X86_64 = 62,
    LP_MACHINE_AARCH64 = 183
};

enum lp_recording_state {
    LP_RECORDING_UNFINISHED,
    LP_RECORDING_COMPLETE,
    LP_RECORDING_STOPPED, /* before the program ended; a warning says why */
};

struct lp_recording {
    uint64_t started_at; /* nanoseconds since 1970 */
    uint64_t root_pid;
    uint64_t records_heap;
    uint64_t sample_period; /* 0 if the CPU was not sampled */
    uint64_t timers_used;
    uint64_t lost_events, lost_samples;
    uint64_t duration;
    uint64_t collector_cpu_time;
    uint64_t state; /* enum lp_recording_state */
    uint64_t waits_for_children;
    uint64_t locks; /* enum lp_lock_choice */
    uint64_t records_zones, records_waits, records_frames;
    uint64_t min_zone; /* briefer calls are only in tallies */
    uint64_t tick;     /* a POSIX timer fires no more often than this */
    uint64_t machine;  /* enum lp_machine */
    uint64_t scans_leaks;
    uint64_t is_attached;   /* the program ran before the recording began */
    uint64_t heap_interval; /* if it is not 0, a block of the heap stands for lp_heap_weight() of them */
    uint64_t has_announced_locks, has_zone_socket;
};

static inline bool lp_recording_has_locks(const struct lp_recording *recording) {
    return recording->locks || recording->has_announced_locks;
}

/* Whether every taking and release of the lock is recorded. */
static inline bool lp_lock_is_exact(const struct lp_recording *recording, const struct lp_lock *lock) {
    return lock->home == LP_LOCK_ANNOUNCED || (recording->locks == LP_LOCKS_ALL && lock->kind <= LP_LOCK_SPIN);
}

/* The pool of the blocks that instrumented code announces without one. */
#define LP_UNNAMED_POOL "unnamed"

/* One of the captures that are read as one. */
struct lp_part {
    uint32_t name, root_pid; /* the first is a string */
    uint64_t duration;       /* final by the time that its processes have all ended */
};

struct lp_catalog {
    struct lp_recording recording;
    struct lp_strings strings;
    LP_VECTOR(struct lp_module) modules;
    LP_VECTOR(struct lp_frame) frames;
    LP_VECTOR(struct lp_location) locations;
    LP_VECTOR(struct lp_stack) stacks;
    LP_VECTOR(struct lp_process) processes;
    LP_VECTOR(struct lp_thread) threads;
    LP_VECTOR(struct lp_zone) zones;
    LP_VECTOR(struct lp_lock) locks;
    LP_VECTOR(uint32_t) pools; /* their names; this list and the next ones count from 0 */
    LP_VECTOR(struct lp_unrecorded_program) unrecorded;
    LP_VECTOR(struct lp_inlined_function) inlined;
    LP_VECTOR(struct lp_deadlock_step) deadlocks;
    LP_VECTOR(struct lp_warning) warnings;
    LP_VECTOR(struct lp_crash) crashes;
    LP_VECTOR(struct lp_leak_fact) leak_facts;
    LP_VECTOR(struct lp_mark) marks; /* in order of time */
    LP_VECTOR(struct lp_part) parts; /* from 0; may be empty for a single capture */

    /* The entries that have changed, in order and perhaps repeatedly: how the writer keeps up with them. The last two
     * would grow for as long as the recording lasts, so they are emptied once they are written or read. */
    LP_VECTOR(uint32_t) resolved_frames, called_zones, changed_processes, changed_threads;

    struct lp_strings warning_messages;
    struct lp_map inlined_names; /* by path and name */
};

void lp_catalog_init(struct lp_catalog *catalog);
void lp_catalog_deinit(struct lp_catalog *catalog);

static inline const char *lp_catalog_text(const struct lp_catalog *catalog, uint32_t string) {
    return lp_strings_get(&catalog->strings, string);
}

/* The path without symbolic links. */
static inline const char *lp_module_real_path(const struct lp_catalog *catalog, const struct lp_module *module) {
    return lp_catalog_text(catalog, module->real_path ? module->real_path : module->path);
}

/* Whether it ends a wait that was contention. */
static inline bool lp_event_is_contention(const struct lp_catalog *catalog, const struct lp_event *event) {
    return event->kind == LP_EVENT_LOCK_WAIT && lp_lock_is_contended(catalog->locks.items[event->subject].kind);
}

/* What lp_heap_weight() takes for the pool's blocks. Only the heap is ever sampled. */
static inline uint64_t lp_pool_interval(const struct lp_catalog *catalog, uint32_t pool) {
    return pool == LP_POOL_HEAP ? catalog->recording.heap_interval : 0;
}

/* Where it is in the source, as far as that is known. */
struct lp_location lp_zone_location(const struct lp_catalog *catalog, const struct lp_zone *zone);

/* Whether instrumented code has called it something other than its function. */
static inline bool lp_zone_has_own_name(const struct lp_catalog *catalog, const struct lp_zone *zone) {
    return zone->is_instrumented && zone->name != lp_zone_location(catalog, zone).function;
}

void lp_catalog_add_inlined(struct lp_catalog *catalog, struct lp_inlined_function inlined);

/* Whether some of its calls are known to be inlined, and so are missing from its figures. */
static inline bool lp_zone_is_partial(const struct lp_catalog *catalog, const struct lp_zone *zone) {
    return lp_map_get(&catalog->inlined_names, lp_pair(catalog->modules.items[zone->module].path, zone->name));
}

struct lp_hook_count {
    size_t hooked, refused;
};

struct lp_hook_count lp_count_hooks(const struct lp_catalog *catalog);

/* Each notes the change, and adds blank entries up to `id` if it is new. */
struct lp_process *lp_catalog_edit_process(struct lp_catalog *catalog, uint32_t id);
struct lp_thread *lp_catalog_edit_thread(struct lp_catalog *catalog, uint32_t id);

static inline void lp_catalog_forget_changes(struct lp_catalog *catalog) {
    catalog->changed_processes.count = catalog->changed_threads.count = 0;
}

/* Gives a frame its next location. pre: no other frame has been given one since this frame's first. */
void lp_catalog_add_location(struct lp_catalog *catalog, uint32_t frame, struct lp_location location);

/* The first frame from `first` on that is still to be named, or `limit`. Generated code is not waited for. */
size_t lp_catalog_count_named(const struct lp_catalog *catalog, size_t first, size_t limit);

/* Leaves each frame only the function that the others were inlined into. */
void lp_catalog_drop_inlined(struct lp_catalog *catalog);

/* A message that was given before is not repeated. */
LP_PRINTF(4, 5)
void lp_catalog_warn(struct lp_catalog *catalog, uint32_t process, const char *code, const char *format, ...);

struct lp_pauses {
    uint64_t count, time;
};

/* The pauses that reach into the time after `from` and up to `to`, and how much of that they take. Those of
 * several captures are one while they overlap, and end with their capture. */
struct lp_pauses lp_pauses_between(const struct lp_catalog *catalog, uint64_t from, uint64_t to);

/* The same for one of the captures. pre: `to` is within it. */
struct lp_pauses lp_pauses_of_part(const struct lp_catalog *catalog, uint32_t part, uint64_t from, uint64_t to);

/* NULL unless there are several captures. */
static inline const char *lp_part_name(const struct lp_catalog *catalog, uint32_t part) {
    return catalog->parts.count > 1 ? lp_catalog_text(catalog, catalog->parts.items[part].name) : NULL;
}

static inline uint64_t lp_part_duration(const struct lp_catalog *catalog, uint32_t part) {
    return catalog->parts.count > 1 ? catalog->parts.items[part].duration : catalog->recording.duration;
}

static inline bool lp_catalog_has_pause(const struct lp_catalog *catalog) {
    return lp_pauses_between(catalog, 0, UINT64_MAX).count > 0;
}

/* Whether it is what its parent turned into. */
static inline bool lp_process_came_by_exec(const struct lp_catalog *catalog, uint32_t process) {
    const struct lp_process *entry = &catalog->processes.items[process];
    return entry->parent && catalog->processes.items[entry->parent].pid == entry->pid;
}

/* In nanoseconds since 1970; 0 for the one that was attached to, whose age is unknown. */
static inline uint64_t lp_process_started_at(const struct lp_catalog *catalog, uint32_t process) {
    const struct lp_process *entry = &catalog->processes.items[process];
    return catalog->recording.is_attached && !entry->parent ? 0 : catalog->recording.started_at + entry->start_time;
}

/* Its secrets are masked, also where an older capture holds them. The caller calls lp_command_words_deinit(). */
lp_command_words lp_process_command(const struct lp_catalog *catalog, uint32_t process);

/* The file name of the process's program; "?" if that is unknown. */
const char *lp_process_name(const struct lp_catalog *catalog, uint32_t process);

/* Steps through a stack's locations, inlined ones included, from the innermost out. pre: its frames are resolved. */
struct lp_stack_cursor {
    const struct lp_catalog *catalog;
    uint32_t stack, next_location;
    uint32_t module; /* of the location that was returned last */
};

static inline struct lp_stack_cursor lp_stack_cursor(const struct lp_catalog *catalog, uint32_t stack) {
    return (struct lp_stack_cursor){.catalog = catalog, .stack = stack};
}

/* NULL at the end. */
const struct lp_location *lp_stack_next(struct lp_stack_cursor *cursor);

/* Whether the location that was returned last was inlined into the next. */
static inline bool lp_stack_is_inlined(const struct lp_stack_cursor *cursor) {
    const struct lp_catalog *catalog = cursor->catalog;
    return cursor->next_location < catalog->frames.items[catalog->stacks.items[cursor->stack].frame].location_count;
}
