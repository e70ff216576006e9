/* The records that an agent writes into its rings. Each starts with a stamp and fills whole 8-byte words. The
 * profiled program can scribble on them, so the collector trusts no field. Context: signal-safe. */
#pragma once

#include <stdint.h>

enum lp_record_kind {
    /* struct lp_free_record */
    LP_RECORD_FREE = 1,
    LP_RECORD_RESIZING, /* realloc may release this block; LP_RECORD_RESIZED follows if it did */

    /* struct lp_allocation_record */
    LP_RECORD_ALLOCATION,
    LP_RECORD_RESIZED, /* the address is 0 if the block was only released */

    LP_RECORD_ENTER, /* struct lp_enter_record */
    LP_RECORD_LEAVE, /* struct lp_leave_record */

    LP_RECORD_SCOPE_BEGIN, /* struct lp_scope_record, in wire/instrumentation.h */
    LP_RECORD_SCOPE_END,

    /* The rest start with a struct lp_record. */
    LP_RECORD_NEXT_CHUNK, /* `detail` is the chunk in which the ring goes on */
    LP_RECORD_STACK,
    LP_RECORD_SNAPSHOT,
    LP_RECORD_SAMPLE,
    LP_RECORD_MODULE,
    LP_RECORD_UNLOAD,
    LP_RECORD_THREAD,      /* a thread takes over the slot; `detail` is its id, and its name follows */
    LP_RECORD_THREAD_NAME, /* `detail` is any thread's id, and its new name follows */
    LP_RECORD_COMMAND,     /* the path that was started and the arguments follow, each with its NUL */
    LP_RECORD_USAGE,
    LP_RECORD_EXIT, /* `detail` is the exit status */
    LP_RECORD_EXEC,
    LP_RECORD_EXEC_FAILED, /* `detail` as in the LP_RECORD_EXEC that this takes back */
    LP_RECORD_CRASH,
    LP_RECORD_NOTICE, /* `detail` is an enum lp_notice */
    LP_RECORD_PLAN_REQUEST,
    LP_RECORD_PATCHED,
    LP_RECORD_ARGUMENTS,
    LP_RECORD_SWITCH, /* struct lp_place_record: the thread is on another stack, of which this is the top; 0 for its own
                       */
    LP_RECORD_JUMP,   /* struct lp_place_record: the frames below this stack pointer are gone */
    LP_RECORD_MAPPING,
    LP_RECORD_LOCK,
    LP_RECORD_LEAK_NOTE, /* these four are in wire/leaks.h */
    LP_RECORD_SCAN_REQUEST,
    LP_RECORD_LOST_BLOCKS,
    LP_RECORD_SCAN_END,
    LP_RECORD_SOURCE, /* these three are in wire/instrumentation.h */
    LP_RECORD_NOTE,
    LP_RECORD_TOTALS_REQUEST,
    LP_RECORD_RECEIPT_REQUEST, /* the answer says only that all before it has been read */
    LP_RECORD_THREAD_GONE,     /* `detail` is the id of a thread that has ended, at some time before */
    LP_RECORD_BLOCK_NOTE,
    LP_RECORD_ENVIRONMENT, /* the working directory and the values of wire/test_variables.h follow, each with its NUL */
};

/* Something that the agent will not record in this image. */
enum lp_notice {
    LP_NOTICE_OWN_ALLOCATOR,   /* the executable defines malloc */
    LP_NOTICE_ALLOCATOR_AHEAD, /* a library that is preloaded before the agent does */
    LP_NOTICE_NO_TIMER,
    LP_NOTICE_SIGNAL_HELD,  /* a thread is not sampled while the program's own use of the signal is pending */
    LP_NOTICE_SIGNAL_TAKEN, /* the program shares the signal, and sends it to a thread */
    LP_NOTICE_NO_SIGNALS,   /* a seccomp filter forbids signal handlers */
    LP_NOTICE_NO_CLOCK,     /* the program has turned the cycle counter off */
    LP_NOTICE_DEEP_BINDING, /* a module is bound straight to another allocator than the program's */
    LP_NOTICE_NAMESPACE,    /* dlmopen has loaded another libc */
    LP_NOTICE_SECOND_LIBC,  /* and the sampler had no harmless signal to move to */
    LP_NOTICE_SANITIZER,
    LP_NOTICE_SHELL_OUT_OF_REACH, /* the agent cannot follow into system() or popen() */
    LP_NOTICE_CANNOT_PATCH,
    LP_NOTICE_CODE_DIFFERS,
    LP_NOTICE_NO_STUBS,
    LP_NOTICE_GENERATED_CALLER,
    LP_NOTICE_SHARED_TLS,
    LP_NOTICE_TOO_DEEP,
    LP_NOTICE_NO_HEAP_HOOKS,
    LP_NOTICE_OWN_TRACY_CLIENT,
    LP_NOTICE_UNHOOKED_ALLOCATOR,
    LP_NOTICE_COUNT,
};

/* A stamp is the clock's low 56 bits above the kind. */
static inline uint64_t lp_stamp(uint64_t ticks, enum lp_record_kind kind) {
    return ticks << 8 | kind;
}

struct lp_free_record {
    uint64_t stamp;
    uint64_t address;
};

struct lp_allocation_record {
    uint64_t stamp;
    uint64_t address;
    uint64_t size_and_stack; /* the size, above a 16-bit stack id */
};

struct lp_record {
    uint64_t stamp;
    uint32_t size; /* of the whole record, before it is padded */
    uint32_t detail;
};

static inline uint64_t lp_record_padded(uint64_t size) {
    return (size + 7) & ~(uint64_t)7;
}

enum {
    LP_STACK_DEPTH_MAX = 2048,
    LP_STACK_ID_MAX = 0xffff,
    LP_STACK_ID_LATEST = 0, /* whichever stack the ring defined last */
    LP_PC_TRUNCATED = 1,    /* stands for the outer frames of a stack that was not walked to its end */
};

/* Gives the id in `detail` a meaning, for this ring, until it is given another. */
struct lp_stack_record {
    struct lp_record record;
    uint64_t kept;  /* this many outer frames are those of the ring's previous stack record */
    uint64_t pcs[]; /* the other frames, outermost first: each a return address minus one, or an interrupted pc */
};

enum {
    LP_SNAPSHOT_REGISTERS = 33,
    LP_SNAPSHOT_BYTES_MAX = 30 * 1024
};

struct lp_registers {
    uint64_t values[LP_SNAPSHOT_REGISTERS]; /* by DWARF number */
    uint64_t known;                         /* a bit for each value */
    uint64_t pc;
};

/* A stack for the collector to unwind. It defines LP_STACK_ID_LATEST. */
struct lp_snapshot_record {
    struct lp_record record;
    struct lp_registers registers;
    uint64_t top;     /* of the thread's own stack, or 0 if that is unknown */
    uint64_t address; /* where the bytes were */
    uint8_t bytes[];
};

enum lp_sample_flag {
    LP_SAMPLE_IN_AGENT = 1,       /* limpet's own time; there is no stack */
    LP_SAMPLE_IN_SYSTEM_CALL = 2, /* the timer expired in the kernel, on behalf of the innermost frame */
    LP_SAMPLE_POSIX_TIMER = 4,
    LP_SAMPLE_PAUSED = 8, /* its time is left out; there is no stack */
    LP_SAMPLE_BY_SUSPENDING = 16,
};

/* `detail` holds the flags. The stack is LP_STACK_ID_LATEST. */
struct lp_sample_record {
    struct lp_record record;
    uint64_t weight;        /* nanoseconds of CPU time that the sample stands for */
    uint64_t kernel;        /* further nanoseconds of system time, which no sample saw */
    uint64_t handler_ticks; /* what taking the previous sample cost */
};

enum lp_module_flag {
    LP_MODULE_AGENT = 1,
    LP_MODULE_VDSO = 2,
};

enum {
    LP_MODULE_BUILD_ID_MAX = 32
};

/* `detail` holds the flags. */
struct lp_module_record {
    struct lp_record record;
    uint64_t start, end, bias;
    uint64_t file_stamp; /* for want of a build id: lp_file_stamp() of the file, or 0 */
    uint64_t tls_size;
    uint64_t build_id_size;
    uint8_t build_id[LP_MODULE_BUILD_ID_MAX];
    char path[]; /* for the program, then a NUL and the path that was passed to exec */
};

/* Changes when a file is replaced or rewritten. Never 0. */
static inline uint64_t lp_file_stamp(uint64_t inode, uint64_t size, uint64_t seconds, uint64_t nanoseconds) {
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    return (((inode * odd + size) * odd + seconds) * odd + nanoseconds) * 2 + 1;
}

/* Whether the agent goes along into a new program, or why not. */
enum lp_passage {
    LP_PASSAGE_OPEN,
    LP_PASSAGE_SANDBOXED,
    LP_PASSAGE_OUT_OF_REACH,
    LP_PASSAGE_WRONG_LOADER,
    LP_PASSAGE_NO_ROOM,
    LP_PASSAGE_PROTECTED,
    LP_PASSAGE_COUNT
};

/* A program is being started. `detail` is its pid, or 0 if this process turns into it. */
struct lp_exec_record {
    struct lp_record record;
    uint64_t passage;
    char path[]; /* without a NUL */
};

/* `detail` is the signal, or on Windows the exit status that the crash would lead to. The stack is LP_STACK_ID_LATEST.
 */
struct lp_crash_record {
    struct lp_record record;
    uint64_t address;
    uint32_t has_address;
    uint32_t is_fatal; /* otherwise the program's handler runs, and may yet save it */
};

struct lp_unload_record {
    struct lp_record record;
    uint64_t start;
};

enum lp_usage_kind {
    LP_USAGE_SO_FAR,
    LP_USAGE_FINAL,
    LP_USAGE_BEFORE /* the attach */
};

/* In bytes, or 0 if unknown. The first three add up to the RSS. */
struct lp_resident_parts {
    uint64_t anonymous, file, shared;
    uint64_t locked, main_stack; /* addresses, which need not be resident */
};

/* What the process has used, as the kernel counts it: times run on through exec. `detail` is the kind. */
struct lp_usage_record {
    struct lp_record record;
    uint64_t user_time, system_time; /* nanoseconds */
    uint64_t peak_rss, rss;          /* bytes, or 0 if unknown */
    struct lp_resident_parts parts;
};

enum lp_plan_flag {
    LP_PLAN_IS_EXECUTABLE = 1,
    LP_PLAN_DEFINES_MALLOC = 2, /* ahead of the agent */
    LP_PLAN_SPARES_HEAP = 4,    /* it is not to be recorded */
    LP_PLAN_DETOURS_MALLOC = 8, /* it has the allocator, whose callers were bound before the agent came */
    LP_PLAN_FLAGS = 15
};

/* Asks for a part of a module's bundle (wire/patches.h) in the slot's mailbox. `detail` is a serial number. */
struct lp_plan_request_record {
    struct lp_record record;
    uint64_t module_start;
    uint32_t offset, flags;
};

/* In the answer's `flags`. */
enum lp_plan_answer_flag {
    LP_PLAN_LACKS_ALLOCATOR = 1
};

/* The module's hooks are in place. `detail` holds the request's flags. */
struct lp_patched_record {
    struct lp_record record;
    uint64_t module_start, bundle;
};

enum lp_enter_flag {
    LP_ENTER_BY_JUMP = 1,        /* a tail call from a hooked function, with which it will return */
    LP_ENTER_UNWATCHED = 2,      /* its return will not be recorded */
    LP_ENTER_IN_ALLOCATOR = 4,   /* from within a call that the heap hooks record */
    LP_ENTER_FROM_GENERATED = 8, /* which is why it is unwatched; otherwise the stubs have run out */
    LP_ENTER_PAUSED = 16,        /* it is an allocator's, and sent only for what it frees */
    LP_ENTER_TOO_DEEP = 32,      /* another reason to be unwatched */
};

/* A call is known by the stack pointer at the function's entry. */
struct lp_enter_record {
    uint64_t stamp;
    uint64_t sp;
    uint64_t hook_and_stack; /* from the top: the hook's id, 16 bits of flags, and a 16-bit stack id */
};

struct lp_leave_record {
    uint64_t stamp;
    uint64_t sp;
    uint64_t result;
};

enum {
    LP_ARGUMENTS_MAX = 6,
    LP_TEXT_SIZE_MAX = 256
};

/* Belongs to the LP_RECORD_ENTER that follows. `detail` says whether there is a text. */
struct lp_arguments_record {
    struct lp_record record;
    uint64_t values[LP_ARGUMENTS_MAX];
    char text[]; /* without a NUL */
};

struct lp_place_record {
    struct lp_record record;
    uint64_t address;
};

/* Each says what `address` and `value` are. An arena goes by a handle (wire/heap_role.h). */
enum lp_block_note {
    LP_BLOCK_IS_USABLE,   /* a block, and the usable size that the program has been told */
    LP_BLOCK_IS_IN_ARENA, /* a new block, and its arena */
    LP_ARENA_HAS_HANDLE,  /* another handle, and the arena */
    LP_ARENA_IS_DELETED,  /* 0, and the arena; its blocks live on */
    LP_ARENA_IS_CLEARED,  /* 0, and the arena; its blocks are freed */
};

/* `detail` is the note. */
struct lp_block_note_record {
    struct lp_record record;
    uint64_t address, value;
};

enum lp_mapping_change {
    LP_MAPPING_ADDED,
    LP_MAPPING_REMOVED,
    LP_MAPPING_MOVING, /* mremap may release this range; LP_MAPPING_MOVED follows if it did */
    LP_MAPPING_MOVED,
    LP_MAPPING_MOVED_AWAY,  /* in a pause, so that neither range counts from now on */
    LP_MAPPING_RESERVED,    /* anonymous, but with no access */
    LP_MAPPING_COMMITTED,   /* mprotect has given access to whatever is there */
    LP_MAPPING_DECOMMITTED, /* or has taken all access away */

    /* The rest are in no pool, and only tell whose the memory is. */
    LP_MAPPING_OF_FILE,
    LP_MAPPING_OF_BREAK,
    LP_MAPPING_OF_ALLOCATOR, /* which has asked for all of it to be resident */
    LP_MAPPING_OF_STACK,     /* with no size, the top of the main one */
    LP_MAPPING_OF_AGENT,
};

/* `detail` is the change. */
struct lp_mapping_record {
    struct lp_record record;
    uint64_t address, size, stack;
    uint64_t caller; /* the return address of a call that has taken new private, anonymous addresses, or 0 */
};

/* Stored in captures, so the order is fixed. */
enum lp_lock_kind {
    LP_LOCK_MUTEX,
    LP_LOCK_RWLOCK,
    LP_LOCK_SPIN,
    LP_LOCK_SEMAPHORE,
    LP_LOCK_BARRIER,
    LP_LOCK_CONDITION,
    LP_LOCK_JOIN,
    LP_LOCK_KIND_COUNT
};

enum lp_lock_step {
    LP_LOCK_WANTED, /* gives the stack of the LP_LOCK_TAKEN that may follow */
    LP_LOCK_WAITING,
    LP_LOCK_WAITED,
    LP_LOCK_TAKEN,
    LP_LOCK_RELEASED,
};

enum lp_lock_flag {
    LP_LOCK_IS_SHARED = 1,
    LP_LOCK_IS_TIMED = 2,
    LP_LOCK_HAS_STACK = 4, /* otherwise only `site` is known */
    LP_LOCK_WAS_REFUSED = 8,
    LP_LOCK_TIMED_OUT = 16,
    LP_LOCK_HELD_BY_READERS = 32,
    LP_LOCK_HAS_NO_READERS = 64, /* though it names no writer */
};

struct lp_held_lock {
    uint64_t address, site;
};

/* `detail` is the step. A site is a return address. */
struct lp_lock_record {
    struct lp_record record;
    uint64_t address, site;
    uint64_t holder_site; /* or 0 */
    uint32_t holder_tid;  /* or 0 */
    uint16_t stack;
    uint8_t kind, flags;
};

enum {
    LP_LOCK_CALLERS_MAX = 5
};

/* For LP_LOCK_WAITING. */
struct lp_wait_record {
    struct lp_lock_record lock;
    uint64_t mutex;                               /* a condition's */
    uint64_t holder_callers[LP_LOCK_CALLERS_MAX]; /* of the holder's site, up to a 0; they may be false */
    struct lp_held_lock held[];
};
