/* The sink that adds events up: by stack, by process and by thread. Its figures are whole once the source has ended
 * every process. Ownership: borrows the catalog and the selection. Context: the source's thread. */
#pragma once

#include "profiler/analysis/frame_profile.h"
#include "profiler/analysis/gpu_profile.h"
#include "profiler/analysis/growth/growth.h"
#include "profiler/analysis/journal.h"
#include "profiler/analysis/lock_profile.h"
#include "profiler/analysis/selection.h"
#include "profiler/analysis/suppressions.h"
#include "profiler/analysis/zone_profile.h"
#include "profiler/event/event.h"

enum lp_metric {
    LP_METRIC_ALLOCATIONS,
    LP_METRIC_ALLOCATED_BYTES,
    LP_METRIC_TEMPORARY,  /* allocations that their thread freed before it made another */
    LP_METRIC_PEAK_BYTES, /* live when the heap was largest, in the process whose heap was largest */
    LP_METRIC_UNFREED_ALLOCATIONS,
    LP_METRIC_UNFREED_BYTES,
    LP_METRIC_CPU, /* nanoseconds, without limpet's own */
    LP_METRIC_SAMPLES,
    LP_METRIC_LOCK_WAIT,          /* nanoseconds of contention */
    LP_METRIC_LEAKED_ALLOCATIONS, /* these three after lp_profile_count_leaks() */
    LP_METRIC_LEAKED_BYTES,
    LP_METRIC_INDIRECT_BYTES,       /* the part of those that only other lost blocks point to */
    LP_METRIC_ALLOCATIONS_VARIANCE, /* these two for a sampled heap */
    LP_METRIC_UNFREED_VARIANCE,
    LP_METRIC_COUNT,
};

struct lp_costs {
    uint64_t of[LP_METRIC_COUNT];
};

/* Bucket n counts the sizes above 2^(n-1) and up to 2^n; the first counts 0 too. */
enum {
    LP_SIZE_BUCKETS = 65
};

static inline uint64_t lp_size_bucket_limit(size_t bucket) {
    return bucket < 64 ? (uint64_t)1 << bucket : UINT64_MAX;
}

struct lp_process_profile {
    bool is_selected;
    struct lp_costs costs; /* with the process's own peak */
    uint64_t peak_time;
    struct lp_heap_tally *heap; /* while the process lives */
};

struct lp_thread_profile {
    uint64_t allocations, cpu;
    uint64_t last_allocation;
};

struct lp_stack_costs {
    uint32_t stack;
    struct lp_costs costs;
};

/* Where a stack was last tallied, which saves a look-up while one process's events go on. */
struct lp_tally_hint {
    uint32_t process, place;
};

/* What one stack held in one process. No thread has a share in that, since any may free a block. */
struct lp_holding {
    uint32_t process, stack;
    uint64_t peak_bytes, unfreed_bytes, leaked_bytes; /* the first at the process's own peak */
};

struct lp_profile {
    struct lp_sink sink;
    const struct lp_catalog *catalog;
    const struct lp_selection *selection;

    uint32_t pool;                          /* that its heap figures are of */
    struct lp_profile *pools[LP_POOLS_MAX]; /* the heap's profile has one for each of the others that the catalog has */
    struct lp_zone_profile zones;
    struct lp_lock_profile locks;
    struct lp_frame_profile frames;
    struct lp_gpu_profile gpu;
    struct lp_journal journal;

    struct lp_sink *listener; /* or NULL. It takes the same events: those of the selection */

    bool keeps_holdings;
    LP_VECTOR(struct lp_holding) holdings; /* a process and a stack may come again, to be added up */

    bool follows_growth;
    struct lp_growth growth;

    struct lp_leaks leaks;                      /* by process */
    const struct lp_suppressions *suppressions; /* or NULL */

    struct lp_costs total;
    uint64_t kernel_time, limpet_time;
    uint64_t sizes[LP_SIZE_BUCKETS];
    uint32_t peak_process; /* or 0 */
    LP_VECTOR(struct lp_process_profile) processes;
    LP_VECTOR(struct lp_thread_profile) threads;

    /* Only the stacks that cost anything. */
    LP_VECTOR(struct lp_stack_costs) stacks;
    struct lp_map place_of_stack;          /* in `stacks`, plus one */
    LP_VECTOR(struct lp_tally_hint) hints; /* by stack */
};

void lp_profile_init(struct lp_profile *profile, const struct lp_catalog *catalog,
                     const struct lp_selection *selection);
void lp_profile_deinit(struct lp_profile *profile);

/* For a clipper: the blocks that the process has been given so far are those that were live as the period began. */
void lp_profile_begin_period(struct lp_profile *profile, uint32_t process);

/* For a clipper: the process, which has been given nothing but remainders and frees, did not run in the period. */
void lp_profile_leave_out(struct lp_profile *profile, uint32_t process);

/* Adds up the leaks that are not excused. Borrows the suppressions, which may be NULL. pre: the frames are resolved. */
void lp_profile_count_leaks(struct lp_profile *profile, struct lp_suppressions *suppressions);

/* pre: the frames are resolved. */
void lp_profile_find_growth(struct lp_profile *profile);

/* How many of the selected processes, recorded or not, may have leaks that are not known. */
size_t lp_profile_count_unscanned(const struct lp_profile *profile);

/* Whether the scans that were made count in full. A capture can be cut between the news of a scan and its findings,
 * a period can end before them, and a scan knows no block from a pause. */
bool lp_profile_has_whole_scans(const struct lp_profile *profile);

/* Whether each was scanned, and the scans are whole. Only then does a total of zero mean that nothing leaked. */
bool lp_profile_has_all_leaks(const struct lp_profile *profile);

/* Whether the leaked bytes say anything, if only how much leaked at least. */
static inline bool lp_profile_tells_of_leaks(const struct lp_profile *profile) {
    return profile->total.of[LP_METRIC_LEAKED_ALLOCATIONS] > 0 || lp_profile_has_all_leaks(profile);
}

/* Since the recording began. pre: it has a peak_process. */
static inline uint64_t lp_profile_peak_time(const struct lp_profile *profile) {
    return profile->processes.items[profile->peak_process].peak_time;
}

/* Whether the heap of any selected process was recorded. */
bool lp_profile_has_heap(const struct lp_profile *profile);

/* 0 unless its heap figures are estimates. */
static inline uint64_t lp_profile_heap_interval(const struct lp_profile *profile) {
    return lp_pool_interval(profile->catalog, profile->pool);
}

static inline bool lp_profile_estimates(const struct lp_profile *profile, enum lp_metric metric) {
    return metric <= LP_METRIC_UNFREED_BYTES && lp_profile_heap_interval(profile);
}

/* How much less certain a sampled heap's peak is than its size at a given moment. */
double lp_profile_peak_variance_factor(const struct lp_profile *profile);

/* How far one of the costs may be off; 0 for a count with no sample, which may be of any size.
 * pre: the profile estimates it. */
uint64_t lp_profile_error(const struct lp_profile *profile, const struct lp_costs *costs, enum lp_metric metric);

static inline bool lp_profile_has_cpu(const struct lp_profile *profile) {
    return profile->catalog->recording.sample_period > 0 && profile->processes.count > 1;
}

/* Whether the thread is of a selected process. */
static inline bool lp_profile_has_thread(const struct lp_profile *profile, uint32_t thread) {
    uint32_t process = profile->catalog->threads.items[thread].process;
    return process && profile->processes.items[process].is_selected;
}

static inline struct lp_pauses lp_profile_pauses(const struct lp_profile *profile) {
    const struct lp_period *period = &profile->selection->period;
    return lp_pauses_between(profile->catalog, period->from.time, lp_period_end(period, profile->catalog));
}

struct lp_population {
    size_t processes, pids, threads;
};

struct lp_population lp_profile_population(const struct lp_profile *profile);
