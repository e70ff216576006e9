/* One image's side of the recording: merges its rings in order of time, and turns their records into events. It owns
 * the repair rules, so that every sink sees matched frees.
 * Ownership: an image owns its lanes, and borrows the collection and the slots.
 * Context: the collector's thread. */
#pragma once

#include "profiler/collect/address_space.h"
#include "profiler/collect/calls/calls.h"
#include "profiler/collect/calls/hook_table.h"
#include "profiler/collect/clock.h"
#include "profiler/collect/expected.h"
#include "profiler/collect/harness_names.h"
#include "profiler/collect/heap/arenas.h"
#include "profiler/collect/heap/leaks.h"
#include "profiler/collect/heap/mapped_memory.h"
#include "profiler/collect/heap/thinning.h"
#include "profiler/collect/instrumented/instrumented.h"
#include "profiler/collect/instrumented/sources.h"
#include "profiler/collect/locks/locks.h"
#include "profiler/collect/memory/unseen.h"
#include "profiler/collect/ring_reader.h"
#include "profiler/collect/station.h"
#include "profiler/event/event.h"
#include "profiler/event/live_blocks.h"

/* What all the images of a recording share. */
struct lp_collection {
    struct lp_catalog *catalog;
    struct lp_outlet outlet;
    struct lp_clock clock;
    struct lp_code_index code;
    struct lp_expected expected;
    struct lp_harness_names harness_names;
    struct lp_hook_table hooks;
    struct lp_sources sources;
    struct lp_unseen_check unseen;
    struct lp_shared_leak_state leaks;
    struct lp_map lock_of_identity;
    uint64_t heap_seed;
    uint32_t deadlock_count;
    bool is_paused, has_paused;
    uint64_t record[LP_CHUNK_SIZE / sizeof(uint64_t)]; /* the one being read */
};

struct lp_lane;

struct lp_stream {
    struct lp_ring_reader ring;
    struct lp_lane *lane;
    uint64_t losses_counted, faults_counted;
    LP_VECTOR(uint32_t) stacks;         /* by the agent's id */
    LP_VECTOR(uint32_t) path;           /* the stack of each frame of the last stack record, outermost first */
    LP_VECTOR(uint32_t) zones;          /* by the agent's id for their source */
    struct lp_call_arguments arguments; /* of the next call */
};

/* A slot, and the thread that has it now. */
struct lp_lane {
    uint32_t slot;
    uint32_t thread;
    struct lp_stream events, nested, samples, crashes;
    struct lp_mailbox *mailbox;
    struct lp_held_timer timer;
    uint64_t resizing[LP_HOOKED_POOLS_MAX]; /* the block that a realloc in progress may release, or 0 */
    uint32_t busy_pools; /* a bit for each whose allocator the thread is in: what that calls is not the program's */
    struct lp_lane_calls calls;
    struct lp_lane_locks locks;
    struct lp_lane_instrumented instrumented;
    struct lp_remapping remapping;
    uint64_t handler_time;
};

struct lp_waiting_stream {
    uint64_t ticks; /* of its next record */
    struct lp_stream *stream;
};

/* What the system said of a process. It counts only if the records up to then show no exec. */
struct lp_measurement {
    struct lp_cpu_usage usage;
    struct lp_resident_size size;
    bool is_new;
    bool is_due, has_pages; /* the second: a reading of them was finished by then */
};

struct lp_image {
    struct lp_collection *collection;
    struct lp_image_identity identity;
    uint32_t process;
    LP_VECTOR(struct lp_lane *) lanes;
    LP_VECTOR(struct lp_waiting_stream) merge_heap;
    struct lp_live_blocks blocks[LP_POOLS_MAX];
    struct lp_arenas arenas;
    struct lp_map usable_sizes; /* of the live blocks that the program has asked about, if leaks are looked for */
    struct lp_thinning thinning;
    struct lp_mapped_memory mapped;
    struct lp_image_memory *memory;
    struct lp_image_calls calls;
    struct lp_image_locks locks;
    struct lp_image_instrumented instrumented;
    struct lp_leak_scan scan;
    struct lp_address_space space;
    struct lp_map thread_of_tid, early_name_of_tid;
    uint32_t threads_begun, nameless_thread;
    uint64_t cpu_before;            /* the attach; it is in the account, but in no event */
    struct lp_cpu_usage account;    /* what has been reported, which runs on through exec */
    struct lp_cpu_usage last_usage; /* what the collector last saw the kernel count */
    struct lp_measurement measured;
    uint64_t time;         /* of the latest event */
    uint64_t records;      /* read so far */
    struct lp_crash crash; /* the latest signal that may have ended it; its signal is 0 if there was none */
    bool crash_is_fatal, is_about_to_exec, malloc_is_hooked;
    bool has_patched_allocator, has_linked_in_allocator, may_miss_frees;
    bool has_explained_gap; /* a notice has said why samples are missing */
};

/* Adds a process to the catalog. `parent` is one of its processes, or 0. */
struct lp_image *lp_image_create(struct lp_collection *collection, const struct lp_image_identity *identity,
                                 uint32_t parent);
void lp_image_destroy(struct lp_image *image);

/* Borrows the slot's memory. */
void lp_image_add_slot(struct lp_image *image, uint32_t index, struct lp_slot *slot);

/* Emits the records that are older than `watermark`, which was read from the clock before this call. It never waits
 * for a thread: a record that comes late gets the time of the latest event. */
void lp_image_drain(struct lp_image *image, uint64_t watermark);

/* Ends the zones and the waits that are open, at `time`. pre: the outlet is switched to this image. */
void lp_image_finish(struct lp_image *image, uint64_t time);

/* Fills in the time and the thread. */
static inline void lp_image_emit(struct lp_image *image, const struct lp_lane *lane, struct lp_event event) {
    event.time = image->time;
    event.thread = lane->thread;
    lp_outlet_put(&image->collection->outlet, event);
}

/* Whether a block's free has more to do than to remove it from the live ones. */
static inline bool lp_image_has_block_notes(const struct lp_image *image) {
    return image->arenas.arena_of_block.count || image->usable_sizes.count;
}

/* Sinks choose a process by its command, at its first event. So the collector adds none of its own until then. */
static inline bool lp_image_has_command(const struct lp_image *image) {
    return image->collection->catalog->processes.items[image->process].command.count > 0;
}

/* To come before an event that belongs to the zones around it. */
static inline void lp_image_show_zones(struct lp_image *image, struct lp_lane *lane) {
    if (LP_UNLIKELY(image->calls.min_zone))
        lp_calls_show(image, lane);
}

/* The stack with this id in the stream, or LP_MARKER_TRUNCATED if it has none. */
static inline uint32_t lp_stream_stack(const struct lp_stream *stream, uint64_t id) {
    return id < stream->stacks.count ? stream->stacks.items[id] : LP_MARKER_TRUNCATED;
}

/* The zone of the source with this id in the stream, or 0. */
static inline uint32_t lp_stream_zone(const struct lp_stream *stream, uint64_t id) {
    return id < stream->zones.count ? stream->zones.items[id] : 0;
}

/* For image.c, from image_records.c: acts on a record other than a heap event. False if it makes no sense. */
bool lp_image_apply(struct lp_image *image, struct lp_stream *stream, const struct lp_record *record);

/* From image_account.c, as is the next. */
void lp_image_spend(struct lp_image *image, uint32_t thread, enum lp_event_kind kind, uint32_t stack, uint64_t time);

/* Reports what the kernel has counted and no sample stands for: starting up, each thread's last part of a period, and
 * system calls that no sample followed. pre: the outlet is switched to this image, which has a slot. */
void lp_image_settle_account(struct lp_image *image, struct lp_cpu_usage used);

/* From image_usage.c. The first comes before the clock is read for a drain, and the second after that drain. */
void lp_image_measure(struct lp_image *image, bool even_if_idle);
void lp_image_report_measurement(struct lp_image *image, uint64_t watermark);
void lp_image_note_usage(struct lp_image *image, uint64_t cpu_time, uint64_t rss);
void lp_image_note_sizes(struct lp_image *image, uint64_t peak_rss, struct lp_resident_parts parts);
