/* One viewer's replay of one process: what the files of this folder share. Tracy trusts whatever it is sent, so each
 * of them keeps to Tracy's rules and limits whatever the capture holds.
 * Ownership: each part is empty when zeroed, and owns its storage. Context: the connection's thread. */
#pragma once

#include "profiler/analysis/sites.h"
#include "profiler/event/event.h"
#include "profiler/event/live_blocks.h"
#include "profiler/feed/tracy/output.h"
#include "profiler/symbols/local_code.h"

/* Where zones nest: a thread's own stack, or a fiber. */
struct lp_tracy_track {
    LP_VECTOR(struct lp_event) early; /* the beginnings of the zones that are open before --from */
    uint64_t depth, last_time;
    uint64_t next_message;          /* the earliest time that Tracy would accept */
    uint64_t key;                   /* a fiber's name; 0 for a thread's own */
    struct lp_tracy_thread *guest;  /* the thread that is on this fiber as far as Tracy knows, or NULL */
    struct lp_tracy_thread *opener; /* the thread that used it last */
};

/* A thread as Tracy knows it. */
struct lp_tracy_thread {
    uint32_t id;
    uint32_t original; /* the catalog's, or 0 */
    struct lp_tracy_track own;
    struct lp_tracy_track *current; /* NULL if its zones are left out */
    struct lp_tracy_track *entered; /* the fiber that Tracy takes it to be on, or NULL */
    uint64_t next_sample, last_run; /* the first is the earliest time that Tracy would accept */
};

struct lp_tracy_threads {
    LP_VECTOR(struct lp_tracy_thread *) of_original;
    struct lp_map of_id, fiber_of_number, name_of_fiber;
};

struct lp_tracy_location {
    const char *function, *file; /* the second may be empty */
    uint32_t line, colour;
    const char *name; /* NULL for the function's */
};

struct lp_tracy_names {
    struct lp_strings texts;
    LP_VECTOR(struct lp_tracy_location) locations;
    struct lp_map key_of_location;
    struct lp_strings sources; /* the files that have been named, and so may be asked for */
    struct lp_buffer wanted_source;
};

struct lp_tracy_zones {
    LP_VECTOR(uint32_t) key_of_zone; /* that of its source location, or what is done for want of one */
    size_t keyed, described, details;
};

struct lp_tracy_memory {
    struct lp_live_blocks sent[LP_POOLS_MAX];
    uint64_t key_of_pool[LP_POOLS_MAX];
    LP_VECTOR(struct lp_event) held; /* until it is known which of these blocks a filter leaves out */
    size_t first_held, held_count;
    struct lp_map place_of_held[LP_POOLS_MAX]; /* by address, plus one */
};

struct lp_tracy_locks {
    struct lp_map of_address, location_of_stack;
    uint32_t last_id;
    size_t locations;
};

struct lp_tracy_cpu {
    uint64_t period;
    uint64_t sampled_time, shown_time;
    uint64_t last_run_on[UINT8_MAX + 1];
    struct lp_event window, last_usage; /* the first is where the next point of the CPU's plot starts */
    uint64_t rss_plot, cpu_plot;
};

#define LP_TRACY_RSS_PLOT "RSS"
#define LP_TRACY_CPU_PLOT "CPU use"

struct lp_tracy_series {
    uint64_t key; /* its name's; 0 for the main one */
    uint64_t last_time;
    bool has_gaps, is_running; /* the second means that a frame began at `last_time` */
};

struct lp_tracy_frames {
    LP_VECTOR(struct lp_tracy_series) series;
    struct lp_map place_of_series; /* plus one */
    struct lp_map uses_of_name;    /* by its hash */
    uint32_t main_count;
    bool main_has_ended;
    uint32_t with_image[LP_IMAGE_SUBJECTS / 2]; /* the latest frames that have one, plus one */
};

struct lp_tracy_gpu_zone {
    uint64_t cpu_time, gpu_time;
    uint8_t context;
};

struct lp_tracy_gpu {
    bool is_announced[1 << LP_GPU_BITS];
    uint64_t last_time[1 << LP_GPU_BITS];
    LP_VECTOR(struct lp_tracy_gpu_zone) open;
};

struct lp_tracy_code {
    LP_VECTOR(uint64_t) address_of_frame; /* 0 until it is sent */
    struct lp_map frame_of_address, region_of_place, nameless;
    size_t frames_indexed;
    LP_VECTOR(uint64_t) regions; /* each a module, and the high half of its addresses */
    struct lp_local_code local;
    struct lp_map symbol_of_address, address_of_identity;
    bool has_sent_code;
};

struct lp_tracy_replay {
    struct lp_sink sink;
    const struct lp_feed_options *options;
    struct lp_catalog catalog;
    struct lp_sites sites;
    uint32_t process, last_process; /* the program that runs now, and the last that it was known to turn into */
    uint64_t now, end;
    bool has_begun, has_process_ended, is_over;     /* the first is about --from */
    bool has_finished, has_been_left, is_satisfied; /* the last means that the viewer left with everything */
    size_t warnings_seen;
    struct lp_strings notes;

    struct lp_tracy_threads threads;
    struct lp_tracy_names names;
    struct lp_tracy_zones zones;
    struct lp_tracy_memory memory;
    struct lp_tracy_locks locks;
    struct lp_tracy_cpu cpu;
    struct lp_tracy_frames frames;
    struct lp_tracy_gpu gpu;
    struct lp_tracy_code code;
    struct lp_tracy_output out;
};

static inline const struct lp_process *lp_tracy_process(const struct lp_tracy_replay *replay) {
    return &replay->catalog.processes.items[replay->process];
}

/* replay.c. A replay is large, so it lives on the heap. */
struct lp_tracy_replay *lp_tracy_replay_create(struct lp_connection *connection, struct lp_tracy_protocol protocol);
void lp_tracy_replay_destroy(struct lp_tracy_replay *replay);

/* Ends all that is open, and tells Tracy that no more events will come. */
void lp_tracy_replay_finish(struct lp_tracy_replay *replay);

/* notes.c. A note goes into the trace's information, once. */
LP_PRINTF(2, 3) void lp_tracy_note(struct lp_tracy_replay *replay, const char *format, ...);
void lp_tracy_note_recording(struct lp_tracy_replay *replay);
void lp_tracy_note_warnings(struct lp_tracy_replay *replay);
void lp_tracy_send_message(struct lp_tracy_replay *replay, struct lp_tracy_thread *thread, const char *text);
void lp_tracy_take_message(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_send_crash(struct lp_tracy_replay *replay);

/* threads.c */
struct lp_tracy_thread *lp_tracy_add_thread(struct lp_tracy_replay *replay, uint32_t original);

static inline struct lp_tracy_thread *lp_tracy_thread(struct lp_tracy_replay *replay, uint32_t original) {
    const struct lp_tracy_threads *threads = &replay->threads;
    struct lp_tracy_thread *thread =
        original < threads->of_original.count ? threads->of_original.items[original] : NULL;
    return LP_LIKELY(thread) ? thread : lp_tracy_add_thread(replay, original);
}

enum {
    LP_TRACY_OTHER_THREADS = INT32_MAX - 1, /* those past Tracy's limit, as one */
    LP_TRACY_UNKNOWN_HOLDER = INT32_MAX
};

/* The caller frees it. */
char *lp_tracy_thread_name(const struct lp_tracy_replay *replay, uint64_t id);

/* NULL past Tracy's limit. */
struct lp_tracy_track *lp_tracy_fiber(struct lp_tracy_replay *replay, uint32_t number);

/* Makes Tracy take the thread to be on the track. */
void lp_tracy_move(struct lp_tracy_replay *replay, struct lp_tracy_thread *thread, struct lp_tracy_track *track);

/* `thread` is the track's own, or NULL for a fiber. */
typedef void lp_tracy_track_visitor(struct lp_tracy_replay *replay, struct lp_tracy_track *track,
                                    struct lp_tracy_thread *thread);
void lp_tracy_each_track(struct lp_tracy_replay *replay, lp_tracy_track_visitor *visit);
void lp_tracy_threads_deinit(struct lp_tracy_threads *threads);

/* names.c. Tracy keeps texts of all kinds in one table, so each kind has keys of its own. */
enum lp_tracy_key_kind {
    LP_TRACY_KEY_OF_STRING = 1,
    LP_TRACY_KEY_OF_PLOT,
    LP_TRACY_KEY_OF_ONE_THING
};

uint64_t lp_tracy_key(struct lp_tracy_names *names, enum lp_tracy_key_kind kind, const char *text);

/* For a fiber or a series of frames, which stays apart from others of that name. */
uint64_t lp_tracy_new_key(struct lp_tracy_names *names, const char *text);
const char *lp_tracy_text(const struct lp_tracy_names *names, uint64_t key);

/* Tracy's limit on these is shared out between zones and locks. Borrows the texts for good. */
enum {
    LP_TRACY_ZONE_LOCATIONS_MAX = 28000,
    LP_TRACY_LOCK_LOCATIONS_MAX = 4000
};

uint32_t lp_tracy_location_key(struct lp_tracy_names *names, struct lp_tracy_location location);
void lp_tracy_answer_location(struct lp_tracy_replay *replay, uint64_t key);

/* What to tell Tracy for a file that may be empty or NULL. */
const char *lp_tracy_name_source(struct lp_tracy_names *names, const char *file);
void lp_tracy_answer_source(struct lp_tracy_replay *replay, uint64_t id);
void lp_tracy_names_deinit(struct lp_tracy_names *names);

/* zones.c, memory.c, locks.c and cpu.c each take their events. To begin is to send what was going on at --from, and to
 * end is to close what a program has left open. */
void lp_tracy_take_zone_event(struct lp_tracy_replay *replay, const struct lp_event *event);
uint32_t lp_tracy_lasting_zone_key(struct lp_tracy_replay *replay, uint32_t zone); /* one for all past the limit */
void lp_tracy_begin_zones(struct lp_tracy_replay *replay);
void lp_tracy_end_zones(struct lp_tracy_replay *replay);

void lp_tracy_take_block_event(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_release_held_blocks(struct lp_tracy_replay *replay, bool all);
void lp_tracy_free_all_blocks(struct lp_tracy_replay *replay, uint32_t thread);
void lp_tracy_memory_deinit(struct lp_tracy_memory *memory);

void lp_tracy_take_lock_event(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_end_locks(struct lp_tracy_replay *replay);
void lp_tracy_locks_deinit(struct lp_tracy_locks *locks);

void lp_tracy_take_sample(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_take_run(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_take_usage(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_end_plots(struct lp_tracy_replay *replay);

/* frames.c */
void lp_tracy_take_frame(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_take_image(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_interrupt_frames(struct lp_tracy_replay *replay);

/* plots.c. `style` is an enum lp_plot_style. */
void lp_tracy_take_plot_event(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_style_plot(struct lp_tracy_replay *replay, uint64_t key, uint64_t style, uint32_t colour);
void lp_tracy_send_point(struct lp_tracy_replay *replay, uint64_t key, uint64_t time, double value);

/* gpu.c */
void lp_tracy_take_gpu_event(struct lp_tracy_replay *replay, const struct lp_event *event);
void lp_tracy_end_gpu_zones(struct lp_tracy_replay *replay);

/* addresses.c. The stack is for the event that follows; false if it is empty, and so was not sent. */
bool lp_tracy_send_stack(struct lp_tracy_replay *replay, uint32_t stack);

/* The same, for an event of the selected thread's. */
static inline bool lp_tracy_send_thread_stack(struct lp_tracy_replay *replay, uint32_t stack) {
    bool is_sent = stack && lp_tracy_send_stack(replay, stack);
    if (is_sent)
        lp_tracy_begin(&replay->out, LP_TRACY_STACK, 0);
    return is_sent;
}

struct lp_tracy_place {
    uint32_t module; /* 0 if the address is no module's */
    uint64_t address;
    uint32_t frame; /* or 0 */
    uint64_t shown; /* the address as Tracy knows it */
};

struct lp_tracy_place lp_tracy_locate(struct lp_tracy_replay *replay, uint64_t address);

/* symbols.c */
void lp_tracy_answer_frame(struct lp_tracy_replay *replay, uint64_t address);
void lp_tracy_answer_symbol(struct lp_tracy_replay *replay, uint64_t address);
void lp_tracy_answer_code(struct lp_tracy_replay *replay, uint64_t address, uint32_t size);
void lp_tracy_code_deinit(struct lp_tracy_code *code);

/* queries.c. Answers all that have come. It must not be called between a string or a stack and its event. */
void lp_tracy_answer_queries(struct lp_tracy_replay *replay);
