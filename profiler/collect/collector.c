#include "profiler/collect/collector.h"

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/collect/steering.h"
#include "profiler/event/estimates.h"
#include "symbolizer/cpu.h"

enum {
    /* A busy ring is visited often enough to stay in the cache. One that fills up while the collector is idle rings
     * the doorbell. */
    BUSY_RECORDS = 500,
    BUSY_SLEEP = LP_MILLISECOND,
    IDLE_SLEEP = 20 * LP_MILLISECOND,

    MEASURE_INTERVAL = 20 * LP_MILLISECOND,
    MEASURE_INTERVAL_PER_IMAGE = 200 * LP_MICROSECOND,
    FLUSH_INTERVAL = 500 * LP_MILLISECOND,
    WATCHED_FLUSH_INTERVAL = 50 * LP_MILLISECOND,
    IDLE_MEASURE_INTERVAL = 200 * LP_MILLISECOND, /* so that a viewer's timeline moves on */

    /* How long a process that is being started may take to announce itself. */
    NEWCOMER_GRACE = 250 * LP_MILLISECOND,
};

struct lp_collector {
    struct lp_collector_plan plan;
    struct lp_station *station;
    struct lp_catalog *catalog;
    struct lp_resolver *resolver;
    struct lp_writer *writer;
    struct lp_collection collection;
    struct lp_tree tree;
    bool root_has_ended, root_was_not_loaded, is_dismissed, has_told_watchers;
    _Atomic bool is_stopped;
    uint64_t measured_at, idle_measured_at, flushed_at, last_busy_at;
    struct lp_steering steering;
    _Atomic uint32_t pause_reasons; /* those that are in effect */
    _Atomic bool awaits_viewer;
};

static void warn_of_estimates(struct lp_catalog *catalog, uint64_t interval) {
    uint64_t small = 100 * interval, large = 10000 * interval;
    lp_catalog_warn(
        catalog, 0, "sampled-heap",
        "heap figures are estimates, from a sample per %s: 19 times in 20, %s is within %.0f%% and %s within %.0f%%",
        lp_show_bytes(interval).text, lp_show_bytes(small).text,
        100.0 * (double)lp_error_of_bytes(interval, small) / (double)small, lp_show_bytes(large).text,
        100.0 * (double)lp_error_of_bytes(interval, large) / (double)large);
}

static void describe_recording(struct lp_catalog *catalog, const struct lp_settings *settings,
                               const struct lp_collector_plan *plan) {
    catalog->recording = (struct lp_recording){
        .started_at = lp_os_calendar_time(),
        .root_pid = plan->root_pid,
        .records_heap = settings->records_heap,
        .heap_interval = settings->heap_interval,
        .sample_period = settings->sample_period,
        .waits_for_children = plan->waits_for_children,
        .locks = settings->locks,
        .scans_leaks = settings->scans_leaks,
        .is_attached = plan->detacher.detach != NULL,
        .records_zones = plan->records_zones,
        .records_waits = settings->records_waits,
        .records_frames = plan->records_frames,
        .has_zone_socket = plan->clients.inbox != NULL,
        .min_zone = plan->min_zone,
        .tick = lp_os_tick(),
        .machine = lp_cpu.elf_machine,
    };
    if (settings->heap_interval)
        warn_of_estimates(catalog, settings->heap_interval);
    LP_VECTOR_PUSH(&catalog->pools, lp_strings_intern(&catalog->strings, "heap"));
    LP_VECTOR_PUSH(&catalog->pools, lp_strings_intern(&catalog->strings, "mmap"));
    for (const char *const *name = plan->pools; *name; name++)
        LP_VECTOR_PUSH(&catalog->pools, lp_strings_intern(&catalog->strings, *name));
}

static void follow_switches(struct lp_collector *collector) {
    struct lp_error *error = lp_switches_init(&collector->tree.switches, collector->plan.root_pid);
    if (error)
        lp_catalog_warn(collector->catalog, 0, "no-switches", "%s", error->message);
    lp_error_destroy(error);
}

static bool is_watched(const struct lp_collector *collector) {
    return collector->plan.watchers.tell_of_capture;
}

static void flush(struct lp_collector *collector) {
    lp_writer_flush(collector->writer);
    if (!lp_writer_has_stopped(collector->writer) || lp_station_arena(collector->station)->closed)
        collector->plan.after_flush.call(collector->plan.after_flush.context, collector->writer);
    if (is_watched(collector) && !collector->has_told_watchers)
        collector->plan.watchers.tell_of_capture(collector->plan.watchers.context);
    collector->has_told_watchers = true;
}

static void set_pause_reason(struct lp_collector *collector, enum lp_pause_reason reason, bool holds) {
    uint32_t reasons = (collector->pause_reasons & ~reason) | (holds ? reason : 0);
    if (holds && reason == LP_PAUSED_BY_USER)
        lp_catalog_warn(collector->catalog, 0, "paused",
                        "the figures leave out all that began while the recording was paused");
    lp_steering_pause(&collector->steering, reasons != 0);
    collector->pause_reasons = reasons;
}

struct lp_collector *lp_collector_create(struct lp_station *station, struct lp_catalog *catalog,
                                         const struct lp_collector_plan *plan) {
    const struct lp_settings *settings = lp_station_settings(station);
    struct lp_collector *collector = LP_NEW(struct lp_collector);
    struct lp_collection *collection = &collector->collection;
    collector->plan = *plan;
    collector->station = station;
    collector->catalog = collection->catalog = catalog;
    collector->tree = (struct lp_tree){.station = station, .collection = collection};
    lp_clock_init(&collection->clock, settings->uses_cycle_counter);
    describe_recording(catalog, settings, plan);
    collection->heap_seed = settings->heap_seed;
    collection->hooks.planner = plan->planner;
    collection->leaks.helper.symbols.debug_dirs = plan->symbols->debug_dirs;
    collector->resolver = lp_resolver_create(catalog, plan->symbols);
    lp_code_index_init(&collection->code, catalog, collector->resolver);
    if (!plan->root_pid)
        lp_zone_inbox_open(plan->clients.inbox, collection);
    else if (!catalog->recording.is_attached)
        lp_expected_add(&collection->expected, plan->root_pid, 0,
                        (struct lp_expected_program){.path = (char *)plan->root_program});
    collector->writer = lp_writer_create(plan->output, catalog, plan->max_size);
    lp_outlet_add_sink(&collection->outlet, lp_writer_sink(collector->writer));
    if (plan->extra_sink)
        lp_outlet_add_sink(&collection->outlet, plan->extra_sink);
    if (plan->root_pid && !catalog->recording.is_attached && settings->follows_children)
        lp_station_watch_execs(station, plan->root_pid);
    if (plan->records_switches)
        follow_switches(collector);
    collector->steering.tree = &collector->tree;
    collector->awaits_viewer = plan->pause_reasons & LP_PAUSED_FOR_VIEWER;
    set_pause_reason(collector, LP_PAUSED_FOR_VIEWER, collector->awaits_viewer);
    set_pause_reason(collector, LP_PAUSED_BY_USER, plan->pause_reasons & LP_PAUSED_BY_USER);
    if (plan->root_is_loaded)
        flush(collector);
    return collector;
}

void lp_collector_destroy(struct lp_collector *collector) {
    lp_writer_destroy(collector->writer);
    lp_hook_table_deinit(&collector->collection.hooks);
    lp_shared_leak_state_deinit(&collector->collection.leaks);
    lp_map_deinit(&collector->collection.lock_of_identity);
    lp_map_deinit(&collector->collection.sources.zone_of_identity);
    lp_code_index_deinit(&collector->collection.code);
    lp_resolver_destroy(collector->resolver);
    free(collector);
}

struct lp_writer *lp_collector_writer(const struct lp_collector *collector) {
    return collector->writer;
}

static uint64_t elapsed(const struct lp_collector *collector) {
    const struct lp_clock *clock = &collector->collection.clock;
    return lp_clock_time(clock, lp_clock_now(clock));
}

static bool is_due(uint64_t *done_at, uint64_t now, uint64_t interval) {
    if (now - *done_at < interval) /* it wraps if the clock has been restarted */
        return false;
    *done_at = now;
    return true;
}

static void take_end(struct lp_collector *collector, struct lp_process_end end) {
    enum {
        LOADER_FAILURE = 127
    };
    if (end.pid == 0) {
        collector->plan.waits_for_children = false;
        collector->is_dismissed = true;
        return;
    }
    lp_tree_end_process(&collector->tree, end);
    if (end.pid != collector->plan.root_pid || collector->root_has_ended)
        return;
    collector->root_has_ended = true;
    collector->root_was_not_loaded =
        collector->catalog->processes.count == 1 && end.how == LP_END_EXIT && end.code == LOADER_FAILURE;
}

static void measure_if_due(struct lp_collector *collector) {
    uint64_t now = elapsed(collector);
    if (is_due(&collector->measured_at, now,
               MEASURE_INTERVAL + collector->tree.images.count * MEASURE_INTERVAL_PER_IMAGE))
        lp_tree_measure(&collector->tree,
                        is_watched(collector) && is_due(&collector->idle_measured_at, now, IDLE_MEASURE_INTERVAL));
}

static enum lp_relation relation_to(struct lp_collector *collector, const struct lp_control_order *order) {
    if (!order->is_from_inside && lp_station_is_run_by(collector->station, order->pid))
        return LP_IS_RECORDER;
    lp_tree_adopt(&collector->tree);
    LP_VECTOR_EACH (image, &collector->tree.images)
        if (order->pid == (order->is_from_inside ? (*image)->identity.inner_pid : (*image)->identity.pid))
            return LP_IS_RECORDED;
    return LP_UNRELATED;
}

static void obey(struct lp_collector *collector, const struct lp_control_order *order) {
    enum lp_relation relation = relation_to(collector, order);
    if (relation != LP_UNRELATED && order->kind != LP_ORDER_NONE) {
        if (order->kind == LP_ORDER_MARK)
            lp_steering_mark(&collector->steering, order->text);
        else
            set_pause_reason(collector, LP_PAUSED_BY_USER, order->kind == LP_ORDER_PAUSE);
        if (collector->catalog->processes.count > 1)
            flush(collector); /* the caller's next step may be to read it */
    }
    lp_station_answer(collector->station, order, relation, collector->pause_reasons);
}

/* Returns how many records it read. */
static uint64_t make_round(struct lp_collector *collector) {
    struct lp_clock *clock = &collector->collection.clock;
    lp_clock_adjust(clock);
    measure_if_due(collector);
    /* The clock first: whatever led to a record older than this was published before, and is seen below. */
    uint64_t watermark = lp_clock_now(clock);
    uint64_t origin = clock->first_ticks;
    lp_tree_adopt(&collector->tree);
    uint64_t records = lp_tree_drain(&collector->tree, clock->first_ticks == origin ? watermark : 0);
    if (collector->plan.clients.inbox)
        records += lp_zone_inbox_drain(collector->plan.clients.inbox, &collector->collection);
    lp_steering_keep_up(&collector->steering, records);
    set_pause_reason(collector, LP_PAUSED_FOR_VIEWER, collector->awaits_viewer);
    for (struct lp_control_order order; lp_station_next_order(collector->station, &order);)
        obey(collector, &order);

    for (struct lp_process_end end; lp_station_next_end(collector->station, &end);)
        take_end(collector, end);
    lp_resolver_exchange(collector->resolver);

    uint64_t now = collector->catalog->recording.duration = elapsed(collector);
    if (collector->tree.images.count > 0)
        collector->last_busy_at = now;
    uint64_t interval = is_watched(collector) ? WATCHED_FLUSH_INTERVAL : FLUSH_INTERVAL;
    /* An old capture stays until there is something to put in its place. */
    if (collector->catalog->processes.count > 1 &&
        (!lp_writer_size(collector->writer) || is_due(&collector->flushed_at, now, interval)))
        flush(collector);
    return records;
}

static bool is_over(const struct lp_collector *collector) {
    if (lp_writer_has_stopped(collector->writer) || collector->is_stopped)
        return true;
    return collector->root_has_ended &&
           (!collector->plan.waits_for_children || elapsed(collector) > collector->last_busy_at + NEWCOMER_GRACE);
}

static void warn_of_survivors(struct lp_catalog *catalog) {
    uint32_t first = 0, count = 0;
    for (uint32_t id = 1; id < catalog->processes.count; id++)
        if (catalog->processes.items[id].ending == LP_ENDING_STILL_RUNNING && count++ == 0)
            first = id;
    if (count == 1)
        lp_catalog_warn(catalog, first, "still-running",
                        "%s outlived the program, and was recorded only until then; --wait-children waits for it",
                        lp_process_name(catalog, first));
    else if (count > 1)
        lp_catalog_warn(
            catalog, first, "still-running",
            "%s and %u more outlived the program, and were recorded only until then; --wait-children waits for them",
            lp_process_name(catalog, first), count - 1);
}

static void warn_of_gaps(struct lp_collector *collector) {
    struct lp_catalog *catalog = collector->catalog;
    const struct lp_arena *arena = lp_station_arena(collector->station);
    lp_expected_finish(&collector->collection.expected, catalog,
                       collector->root_has_ended || collector->is_stopped ? collector->plan.find_obstacle : NULL);
    if (collector->root_has_ended && !collector->is_stopped)
        warn_of_survivors(catalog);
    if (catalog->processes.count > 1)
        collector->plan.note_unhooked(collector->plan.planner.context, catalog);
    if (arena->missed_threads || arena->missed_processes)
        lp_catalog_warn(
            catalog, 0, "no-room",
            "%u threads and %u processes were not recorded: they had no memory to spare, were forked from a signal handler, or more than %u threads ran at once",
            arena->missed_threads, arena->missed_processes, lp_station_settings(collector->station)->slot_count);
}

static void finish_clients(struct lp_collector *collector) {
    struct lp_zone_inbox *inbox = collector->plan.clients.inbox;
    if (!inbox)
        return;
    inbox->is_closing = true;
    collector->plan.clients.dismiss(collector->plan.clients.context);
    lp_zone_inbox_finish(inbox, &collector->collection);
}

static void finish(struct lp_collector *collector) {
    struct lp_recording *recording = &collector->catalog->recording;
    if (lp_station_arena(collector->station)->closed)
        lp_catalog_warn(collector->catalog, 0, "overwritten",
                        "a process wrote over limpet's buffers, and the recording stopped there");
    lp_station_close(collector->station);
    lp_tree_finish(&collector->tree);
    finish_clients(collector);
    warn_of_gaps(collector);
    if (recording->is_attached) {
        collector->plan.detacher.detach(collector->plan.detacher.context, collector->catalog);
        collector->root_was_not_loaded = collector->catalog->processes.count == 1;
    }
    if (collector->root_was_not_loaded) {
        lp_capture_output_abandon(collector->plan.output);
        return;
    }
    flush(collector); /* the events are safe even if the wait for symbols is cut short */

    lp_resolver_finish(collector->resolver, collector->plan.progress);
    recording->collector_cpu_time = lp_os_cpu_usage(0).total;
    if (!lp_writer_has_stopped(collector->writer))
        recording->state = LP_RECORDING_COMPLETE;
    flush(collector);
}

void lp_collector_run(struct lp_collector *collector) {
    const struct lp_arena *arena = lp_station_arena(collector->station);
    for (;;) {
        uint32_t doorbell = arena->doorbell;
        uint64_t records = make_round(collector);
        if (is_over(collector))
            break;
        lp_station_sleep(collector->station, doorbell, records >= BUSY_RECORDS ? BUSY_SLEEP : IDLE_SLEEP);
    }
    finish(collector);
}

void lp_collector_stop(struct lp_collector *collector) {
    collector->is_stopped = true;
    lp_station_ring_doorbell(collector->station);
}

void lp_collector_await_viewer(struct lp_collector *collector, bool awaits) {
    collector->awaits_viewer = awaits;
    lp_station_ring_doorbell(collector->station);
    while (awaits != (bool)(collector->pause_reasons & LP_PAUSED_FOR_VIEWER) &&
           !lp_station_arena(collector->station)->closed)
        lp_os_sleep(LP_MILLISECOND);
}

static void await_an_end(struct lp_collector *collector, uint64_t timeout) {
    uint32_t doorbell = lp_station_arena(collector->station)->doorbell;
    struct lp_process_end end;
    if (!lp_station_next_end(collector->station, &end)) {
        lp_station_sleep(collector->station, doorbell, timeout);
        return;
    }
    collector->root_has_ended |= end.pid == collector->plan.root_pid;
    collector->is_dismissed |= end.pid == 0;
}

bool lp_collector_is_dismissed(struct lp_collector *collector) {
    if (!collector->is_dismissed)
        await_an_end(collector, IDLE_SLEEP);
    return collector->is_dismissed;
}

void lp_collector_await_root(struct lp_collector *collector) {
    while (!collector->root_has_ended)
        await_an_end(collector, LP_SECOND);
}
