#include "profiler/analysis/profile.h"

#include "base/memory.h"
#include "profiler/event/estimates.h"

static struct lp_costs *costs_of(struct lp_profile *profile, uint32_t stack) {
    uint64_t place = lp_map_get(&profile->place_of_stack, stack);
    if (!place) {
        LP_VECTOR_PUSH(&profile->stacks, {.stack = stack});
        lp_map_put(&profile->place_of_stack, stack, place = profile->stacks.count);
    }
    return &profile->stacks.items[place - 1].costs;
}

static LP_ALWAYS_INLINE struct lp_tally *tally_to_change(struct lp_profile *profile, uint32_t process,
                                                         struct lp_heap_tally *heap, const struct lp_event *event) {
    struct lp_tally_hint *hint = &profile->hints.items[event->stack];
    if (LP_UNLIKELY(hint->process != process))
        *hint = (struct lp_tally_hint){process, lp_tally_place(heap, event->stack)};
    if (LP_UNLIKELY(heap->trend))
        lp_trend_note(heap->trend, hint->place, event->time);
    return lp_tally_to_change(heap, hint->place);
}

static inline size_t size_bucket_of(uint64_t size) {
    return size <= 1 ? 0 : 64 - (size_t)__builtin_clzll(size - 1);
}

static inline void count_allocation(struct lp_profile *profile, struct lp_heap_tally *heap, struct lp_tally *tally,
                                    const struct lp_event *event) {
    lp_tally_allocation(heap, tally, event);
    profile->sizes[size_bucket_of(event->amount)]++;
    struct lp_thread_profile *thread = &profile->threads.items[event->thread];
    thread->allocations++;
    thread->last_allocation = event->address;
}

static inline void count_free(struct lp_profile *profile, struct lp_heap_tally *heap, struct lp_tally *tally,
                              const struct lp_event *event) {
    lp_tally_free(heap, tally, event);
    struct lp_thread_profile *thread = &profile->threads.items[event->thread];
    bool is_temporary = thread->last_allocation == event->address;
    tally->temporary += is_temporary;
    thread->last_allocation = is_temporary ? 0 : thread->last_allocation;
}

/* It is tallied as one block of the size of all that it stands for, and then the counts are made up. */
static void count_sampled(struct lp_profile *profile, struct lp_heap_tally *heap, struct lp_tally *tally,
                          struct lp_event event) {
    uint64_t size = event.amount, weight = lp_heap_weight(lp_profile_heap_interval(profile), size);
    event.amount *= weight;
    if (event.kind == LP_EVENT_FREE) {
        lp_tally_free(heap, tally, &event);
        tally->live_count -= weight - 1;
        tally->live_variance -= lp_count_variance(weight);
        return;
    }
    (event.kind == LP_EVENT_ALLOCATION ? lp_tally_allocation : lp_tally_block)(heap, tally, &event);
    tally->live_count += weight - 1;
    tally->live_variance += lp_count_variance(weight);
    if (event.kind == LP_EVENT_ALLOCATION) {
        tally->allocations += weight - 1;
        tally->variance += lp_count_variance(weight);
        profile->sizes[size_bucket_of(size)] += weight;
        profile->threads.items[event.thread].allocations += weight;
    }
}

static void add(struct lp_profile *profile, uint32_t process, struct lp_costs *of_stack, enum lp_metric metric,
                uint64_t amount) {
    of_stack->of[metric] += amount;
    profile->processes.items[process].costs.of[metric] += amount;
    profile->total.of[metric] += amount;
}

static void count_cpu_time(struct lp_profile *profile, uint32_t process, const struct lp_event *event) {
    if (event->stack == LP_MARKER_LIMPET) {
        profile->limpet_time += event->amount;
        return;
    }
    struct lp_costs *costs = costs_of(profile, event->stack);
    add(profile, process, costs, LP_METRIC_CPU, event->amount);
    add(profile, process, costs, LP_METRIC_SAMPLES, event->kind == LP_EVENT_SAMPLE);
    profile->threads.items[event->thread].cpu += event->amount;
    if (profile->catalog->stacks.items[event->stack].frame == LP_MARKER_KERNEL)
        profile->kernel_time += event->amount;
}

static void begin_trend(const struct lp_profile *profile, uint32_t process, struct lp_heap_tally *heap) {
    const struct lp_process *entry = &profile->catalog->processes.items[process];
    uint64_t start = LP_MAX(entry->start_time, profile->selection->period.from.time);
    if (profile->follows_growth)
        heap->trend = lp_trend_create(profile->catalog, entry->part, heap, start);
}

static void end_trend(struct lp_profile *profile, uint32_t id, struct lp_trend *trend) {
    const struct lp_process *process = &profile->catalog->processes.items[id];
    uint64_t end =
        LP_MIN(lp_period_limit(&profile->selection->period), lp_part_duration(profile->catalog, process->part));
    bool has_ended = process->end_time && process->end_time <= end;
    lp_trend_advance(trend, has_ended ? process->end_time : end);
    profile->growth.heap_interval = lp_profile_heap_interval(profile);
    lp_growth_add(&profile->growth, id, trend, has_ended && process->ending != LP_ENDING_STILL_RUNNING);
}

/* A process is chosen at its first event, by when its command is known. NULL if it is not selected. */
static struct lp_heap_tally *meet(struct lp_profile *profile, uint32_t id) {
    const struct lp_catalog *catalog = profile->catalog;
    LP_VECTOR_EXTEND(&profile->processes, LP_MAX(catalog->processes.count, (size_t)id + 1));
    LP_VECTOR_EXTEND(&profile->threads, catalog->threads.count);
    LP_VECTOR_EXTEND(&profile->hints, catalog->stacks.count);
    struct lp_process_profile *process = &profile->processes.items[id];
    if (!process->heap) {
        process->heap = LP_NEW(struct lp_heap_tally);
        process->is_selected = lp_selection_has(profile->selection, catalog, id);
        if (lp_period_is_all(&profile->selection->period))
            begin_trend(profile, id, process->heap);
    }
    return process->is_selected ? process->heap : NULL;
}

/* A program may name a pool at any time, so its profile catches up with the processes that the heap's has met. */
static struct lp_profile *create_pool_profile(const struct lp_profile *of_heap, uint32_t pool) {
    struct lp_profile *profile = LP_NEW(struct lp_profile);
    lp_profile_init(profile, of_heap->catalog, of_heap->selection);
    profile->pool = pool;
    profile->follows_growth = of_heap->follows_growth;
    profile->keeps_holdings = of_heap->keeps_holdings;
    LP_VECTOR_EXTEND(&profile->processes, of_heap->processes.count);
    for (uint32_t id = 1; id < of_heap->processes.count; id++) {
        const struct lp_process_profile *met = &of_heap->processes.items[id];
        profile->processes.items[id].is_selected = met->is_selected;
        if (met->heap && met->heap->trend && !lp_period_is_all(&profile->selection->period))
            lp_profile_begin_period(profile, id);
    }
    return profile;
}

static void meet_pools(struct lp_profile *profile) {
    for (uint32_t pool = LP_POOL_MMAP; profile->pool == LP_POOL_HEAP && pool < profile->catalog->pools.count; pool++)
        if (!profile->pools[pool])
            profile->pools[pool] = create_pool_profile(profile, pool);
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count);

static void take_rare(struct lp_profile *profile, uint32_t process, const struct lp_event *event) {
    lp_frame_profile_take(&profile->frames, process, event);
    lp_gpu_profile_take(&profile->gpu, event);
    lp_journal_take(&profile->journal, event);
}

static void take_other(struct lp_profile *profile, uint32_t process, struct lp_heap_tally *heap,
                       const struct lp_event *event) {
    if (lp_event_is_of_block(event->kind) && event->subject != profile->pool)
        take(&profile->pools[event->subject]->sink, process, event, 1);
    else if (lp_event_is_of_block(event->kind) && lp_profile_heap_interval(profile))
        count_sampled(profile, heap, tally_to_change(profile, process, heap, event), *event);
    else if (event->kind == LP_EVENT_REMAINDER)
        lp_tally_block(heap, tally_to_change(profile, process, heap, event), event);
    else if (event->kind <= LP_EVENT_CPU_TIME)
        count_cpu_time(profile, process, event);
    else if (event->kind == LP_EVENT_LEAK)
        lp_leaks_add(&profile->leaks, process, event);
    else if (lp_event_is_of_lock(event->kind))
        lp_lock_profile_take(&profile->locks, event);
    else
        take_rare(profile, process, event);
    if (lp_event_is_contention(profile->catalog, event))
        add(profile, process, costs_of(profile, event->stack), LP_METRIC_LOCK_WAIT, event->amount);
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    struct lp_profile *profile = (struct lp_profile *)sink;
    struct lp_heap_tally *heap = meet(profile, process);
    if (!heap)
        return;
    meet_pools(profile);
    if (profile->listener)
        profile->listener->take(profile->listener, process, events, count);
    uint32_t exact_pool = lp_profile_heap_interval(profile) ? LP_POOLS_MAX : profile->pool;
    for (const struct lp_event *event = events; event < events + count; event++) {
        if (event->kind == LP_EVENT_ALLOCATION && event->subject == exact_pool)
            count_allocation(profile, heap, tally_to_change(profile, process, heap, event), event);
        else if (event->kind == LP_EVENT_FREE && event->subject == exact_pool)
            count_free(profile, heap, tally_to_change(profile, process, heap, event), event);
        else if (event->kind != LP_EVENT_ZONE_BEGIN && event->kind != LP_EVENT_ZONE_END)
            take_other(profile, process, heap, event);
    }
    if (profile->pool == LP_POOL_HEAP &&
        (profile->catalog->zones.count > 1 || profile->catalog->recording.records_zones))
        lp_zone_profile_take(&profile->zones, profile->catalog, process, events, count);
}

static void take_peak(struct lp_profile *profile, uint32_t process, const struct lp_heap_tally *heap) {
    LP_VECTOR_EACH (entry, &profile->stacks)
        entry->costs.of[LP_METRIC_PEAK_BYTES] = 0;
    LP_VECTOR_EACH (tally, &heap->tallies)
        costs_of(profile, tally->stack)->of[LP_METRIC_PEAK_BYTES] = lp_tally_bytes_at_peak(heap, tally);
    profile->total.of[LP_METRIC_PEAK_BYTES] = heap->peak_bytes;
    profile->peak_process = process;
}

static void drop_heap(struct lp_process_profile *process) {
    if (!process->heap)
        return;
    lp_trend_destroy(process->heap->trend);
    lp_heap_tally_deinit(process->heap);
    free(process->heap);
    process->heap = NULL;
}

static void fold_in(struct lp_profile *profile, uint32_t id, const struct lp_heap_tally *heap) {
    LP_VECTOR_EACH (tally, &heap->tallies) {
        struct lp_costs *costs = costs_of(profile, tally->stack);
        add(profile, id, costs, LP_METRIC_ALLOCATIONS, tally->allocations);
        add(profile, id, costs, LP_METRIC_ALLOCATED_BYTES, tally->bytes);
        add(profile, id, costs, LP_METRIC_TEMPORARY, tally->temporary);
        add(profile, id, costs, LP_METRIC_UNFREED_ALLOCATIONS, tally->live_count);
        add(profile, id, costs, LP_METRIC_UNFREED_BYTES, tally->live_bytes);
        add(profile, id, costs, LP_METRIC_ALLOCATIONS_VARIANCE, tally->variance);
        add(profile, id, costs, LP_METRIC_UNFREED_VARIANCE, tally->live_variance);
        uint64_t at_peak = lp_tally_bytes_at_peak(heap, tally);
        if (profile->keeps_holdings && (at_peak || tally->live_bytes))
            LP_VECTOR_PUSH(&profile->holdings, {id, tally->stack, at_peak, tally->live_bytes});
    }
    profile->processes.items[id].costs.of[LP_METRIC_PEAK_BYTES] = heap->peak_bytes;
    profile->processes.items[id].peak_time = heap->peak_time;
    if (heap->peak_bytes > profile->total.of[LP_METRIC_PEAK_BYTES])
        take_peak(profile, id, heap);
}

static void end_process(struct lp_sink *sink, uint32_t process) {
    struct lp_profile *profile = (struct lp_profile *)sink;
    const struct lp_heap_tally *heap = meet(profile, process);
    if (heap)
        fold_in(profile, process, heap);
    if (heap && heap->trend)
        end_trend(profile, process, heap->trend);
    drop_heap(&profile->processes.items[process]);
    lp_zone_profile_end_process(&profile->zones, process);
    lp_frame_profile_end_process(&profile->frames, process);
    meet_pools(profile);
    for (size_t pool = 0; pool < LP_POOLS_MAX; pool++)
        if (profile->pools[pool])
            end_process(&profile->pools[pool]->sink, process);
}

void lp_profile_init(struct lp_profile *profile, const struct lp_catalog *catalog,
                     const struct lp_selection *selection) {
    *profile = (struct lp_profile){.sink = {take, end_process}, .catalog = catalog, .selection = selection};
}

void lp_profile_deinit(struct lp_profile *profile) {
    LP_VECTOR_EACH (process, &profile->processes)
        drop_heap(process);
    for (size_t pool = 0; pool < LP_POOLS_MAX; pool++) {
        if (profile->pools[pool])
            lp_profile_deinit(profile->pools[pool]);
        free(profile->pools[pool]);
    }
    lp_zone_profile_deinit(&profile->zones);
    lp_lock_profile_deinit(&profile->locks);
    lp_frame_profile_deinit(&profile->frames);
    lp_gpu_profile_deinit(&profile->gpu);
    lp_journal_deinit(&profile->journal);
    lp_leaks_deinit(&profile->leaks);
    lp_growth_deinit(&profile->growth);
    LP_VECTOR_DEINIT(&profile->processes);
    LP_VECTOR_DEINIT(&profile->threads);
    LP_VECTOR_DEINIT(&profile->stacks);
    LP_VECTOR_DEINIT(&profile->hints);
    LP_VECTOR_DEINIT(&profile->holdings);
    lp_map_deinit(&profile->place_of_stack);
}

void lp_profile_begin_period(struct lp_profile *profile, uint32_t process) {
    struct lp_heap_tally *heap = meet(profile, process);
    if (!heap)
        return;
    meet_pools(profile);
    lp_tally_note_peak(heap, profile->selection->period.from.time);
    begin_trend(profile, process, heap);
    for (size_t pool = 0; pool < LP_POOLS_MAX; pool++)
        if (profile->pools[pool])
            lp_profile_begin_period(profile->pools[pool], process);
}

void lp_profile_leave_out(struct lp_profile *profile, uint32_t process) {
    meet(profile, process);
    meet_pools(profile);
    profile->processes.items[process].is_selected = false;
    for (size_t pool = 0; pool < LP_POOLS_MAX; pool++)
        if (profile->pools[pool])
            lp_profile_leave_out(profile->pools[pool], process);
}

void lp_profile_count_leaks(struct lp_profile *profile, struct lp_suppressions *suppressions) {
    struct lp_suppressions none = {0}; /* the programs may have some of their own */
    profile->suppressions = suppressions;
    LP_VECTOR_EACH (leak, &profile->leaks.list) {
        if (lp_suppressions_excuse(suppressions ? suppressions : &none, profile->catalog, leak))
            continue;
        struct lp_costs *costs = costs_of(profile, leak->stack);
        add(profile, leak->owner, costs, LP_METRIC_LEAKED_ALLOCATIONS, leak->blocks);
        add(profile, leak->owner, costs, LP_METRIC_LEAKED_BYTES, leak->bytes);
        add(profile, leak->owner, costs, LP_METRIC_INDIRECT_BYTES, leak->leader ? leak->bytes : 0);
        if (profile->keeps_holdings)
            LP_VECTOR_PUSH(&profile->holdings, {leak->owner, leak->stack, .leaked_bytes = leak->bytes});
    }
    lp_suppressions_deinit(&none);
}

void lp_profile_find_growth(struct lp_profile *profile) {
    lp_growth_finish(&profile->growth);
    for (size_t pool = 0; pool < LP_POOLS_MAX; pool++)
        if (profile->pools[pool])
            lp_growth_finish(&profile->pools[pool]->growth);
}

size_t lp_profile_count_unscanned(const struct lp_profile *profile) {
    size_t count = 0;
    for (size_t id = 1; id < profile->processes.count; id++)
        count +=
            profile->processes.items[id].is_selected && lp_process_lacks_scan(&profile->catalog->processes.items[id]);
    LP_VECTOR_EACH (program, &profile->catalog->unrecorded)
        count += lp_selection_has_unrecorded(profile->selection, profile->catalog, program);
    return count;
}

bool lp_profile_has_whole_scans(const struct lp_profile *profile) {
    const struct lp_recording *recording = &profile->catalog->recording;
    return recording->state == LP_RECORDING_COMPLETE && !lp_catalog_has_pause(profile->catalog) &&
           lp_period_limit(&profile->selection->period) >= recording->duration;
}

bool lp_profile_has_all_leaks(const struct lp_profile *profile) {
    return profile->pool == LP_POOL_HEAP && profile->catalog->recording.scans_leaks &&
           lp_profile_has_whole_scans(profile) && lp_profile_count_unscanned(profile) == 0;
}

double lp_profile_peak_variance_factor(const struct lp_profile *profile) {
    return lp_peak_variance_factor(profile->total.of[LP_METRIC_ALLOCATED_BYTES],
                                   profile->total.of[LP_METRIC_PEAK_BYTES]);
}

uint64_t lp_profile_error(const struct lp_profile *profile, const struct lp_costs *costs, enum lp_metric metric) {
    uint64_t interval = lp_profile_heap_interval(profile), value = costs->of[metric];
    if (metric == LP_METRIC_ALLOCATIONS || metric == LP_METRIC_UNFREED_ALLOCATIONS) {
        uint64_t variance =
            costs->of[metric == LP_METRIC_ALLOCATIONS ? LP_METRIC_ALLOCATIONS_VARIANCE : LP_METRIC_UNFREED_VARIANCE];
        return value ? lp_error_of_variance(lp_variance_of_count(interval, value, variance)) : 0;
    }
    double factor = metric == LP_METRIC_PEAK_BYTES && value ? lp_profile_peak_variance_factor(profile) : 1;
    return lp_error_of_variance(factor * lp_variance_of_bytes(interval, value));
}

bool lp_profile_has_heap(const struct lp_profile *profile) {
    for (size_t id = 1; id < profile->processes.count; id++)
        if (profile->processes.items[id].is_selected &&
            (profile->pool > LP_POOL_MMAP || profile->catalog->processes.items[id].has_heap))
            return true;
    return false;
}

/* What the programs that one process has run by exec share. The pid will not do, as Windows soon gives it out again. */
static uint32_t first_image_of(const struct lp_catalog *catalog, uint32_t id) {
    while (lp_process_came_by_exec(catalog, id))
        id = catalog->processes.items[id].parent;
    return id;
}

/* A thread that goes through exec has an entry in each image. Within one image, an id that comes again is another's. */
static size_t count_threads(const struct lp_profile *profile) {
    struct lp_map image_of_tid = {0};
    size_t count = 0;
    LP_VECTOR_EACH (thread, &profile->catalog->threads) {
        if (!thread->tid || !profile->processes.items[thread->process].is_selected)
            continue;
        uint64_t key = lp_pair(first_image_of(profile->catalog, thread->process), thread->tid);
        uint64_t earlier = lp_map_get(&image_of_tid, key);
        count += !earlier || earlier == thread->process;
        lp_map_put(&image_of_tid, key, thread->process);
    }
    lp_map_deinit(&image_of_tid);
    return count;
}

struct lp_population lp_profile_population(const struct lp_profile *profile) {
    struct lp_population population = {.threads = count_threads(profile)};
    struct lp_map pids = {0};
    for (size_t id = 1; id < profile->processes.count; id++) {
        if (profile->processes.items[id].is_selected) {
            population.processes++;
            lp_map_put(&pids, first_image_of(profile->catalog, (uint32_t)id), true);
        }
    }
    population.pids = pids.count;
    lp_map_deinit(&pids);
    return population;
}
