/* `limpet report --json`. Scripts depend on it: fields may be added, but none is renamed or given another meaning. */
#include <inttypes.h>

#include "profiler/report/json_parts.h"
#include "profiler/report/parts.h"

static void set_heap_costs(const struct lp_profile *profile, struct json_object *object, const struct lp_costs *costs) {
    static const char *const keys[] = {
        [LP_METRIC_ALLOCATIONS] = "allocations",
        [LP_METRIC_ALLOCATED_BYTES] = "allocated_bytes",
        [LP_METRIC_TEMPORARY] = "temporary_allocations",
        [LP_METRIC_PEAK_BYTES] = "peak_bytes",
        [LP_METRIC_UNFREED_ALLOCATIONS] = "unfreed_allocations",
        [LP_METRIC_UNFREED_BYTES] = "unfreed_bytes",
    };
    bool is_exact = !lp_profile_heap_interval(profile);
    for (enum lp_metric metric = 0; metric < LP_COUNT(keys); metric++)
        lp_json_set_count_if(object, keys[metric], is_exact || metric != LP_METRIC_TEMPORARY, costs->of[metric]);
    if (is_exact)
        return;
    struct json_object *errors = lp_json_add_object(object, "errors");
    for (enum lp_metric metric = 0; metric < LP_COUNT(keys); metric++) {
        uint64_t error = lp_profile_error(profile, costs, metric);
        if (metric != LP_METRIC_TEMPORARY) /* a count without a sample may be of any size */
            lp_json_set_count_if(errors, keys[metric], error || costs->of[metric], error);
    }
}

static void set_leaks(struct json_object *object, const struct lp_costs *costs, bool is_known) {
    lp_json_set_count_if(object, "leaked_allocations", is_known, costs->of[LP_METRIC_LEAKED_ALLOCATIONS]);
    lp_json_set_count_if(object, "leaked_bytes", is_known, costs->of[LP_METRIC_LEAKED_BYTES]);
    lp_json_set_count_if(object, "indirectly_leaked_bytes", is_known, costs->of[LP_METRIC_INDIRECT_BYTES]);
}

static void set_cpu_costs(struct json_object *object, const struct lp_costs *costs) {
    lp_json_set_count(object, "samples", costs->of[LP_METRIC_SAMPLES]);
    lp_json_set_seconds(object, "seconds", costs->of[LP_METRIC_CPU]);
}

/* A sole caller has all that the site has, so the split that tells something is further out. */
static void add_callers(struct lp_report *report, struct json_object *object, const lp_call_paths *paths,
                        enum lp_metric metric, int depth) {
    struct json_object *list = lp_json_add_array(object, "callers");
    lp_callers callers = lp_split_by_caller(&report->ranker.sites, paths);
    LP_VECTOR_EACH (caller, &callers) {
        if (!caller->site.location || json_object_array_length(list) == report->top)
            continue;
        struct json_object *entry = lp_json_append_object(list);
        struct lp_costs costs = {0};
        lp_add_costs_of_paths(&report->ranker, &caller->paths, &costs);
        lp_json_set_location(entry, report->catalog, caller->site.location, caller->site.callers.module);
        set_heap_costs(report->profile, entry, &costs);
        if (metric == LP_METRIC_LEAKED_BYTES)
            set_leaks(entry, &costs, true);
        if (callers.count == 1 && depth > 1)
            add_callers(report, entry, &caller->paths, metric, depth - 1);
    }
    lp_callers_deinit(&callers);
}

static void add_ranking(struct lp_report *report, struct json_object *object, const char *key,
                        enum lp_grouping grouping, enum lp_metric metric) {
    const struct lp_catalog *catalog = report->catalog;
    struct json_object *list = lp_json_add_array(object, key);
    lp_ranking rows = lp_rank(&report->ranker, grouping, metric);
    for (size_t i = 0; i < LP_MIN(rows.count, report->top); i++) {
        const struct lp_row *row = &rows.items[i];
        struct json_object *entry = lp_json_append_object(list);
        lp_json_set_location(entry, catalog, &row->location, row->module);
        if (grouping == LP_BY_SITE)
            set_heap_costs(report->profile, entry, &row->costs);
        else
            set_cpu_costs(entry, &row->costs);
        if (metric == LP_METRIC_LEAKED_BYTES)
            set_leaks(entry, &row->costs, true);
        if (grouping == LP_BY_SITE) {
            lp_call_paths paths = lp_paths_of_site(&report->ranker, row, metric);
            add_callers(report, entry, &paths, metric, LP_CALLER_DEPTH);
            LP_VECTOR_DEINIT(&paths);
        }
    }
    LP_VECTOR_DEINIT(&rows);
}

static void add_heap(struct lp_report *report, struct json_object *heap) {
    const struct lp_profile *profile = report->profile;
    lp_json_set_count_if(heap, "sample_bytes", lp_profile_heap_interval(profile), lp_profile_heap_interval(profile));
    set_heap_costs(profile, heap, &profile->total);
    bool has_leaks = lp_profile_tells_of_leaks(profile);
    set_leaks(heap, &profile->total, has_leaks);
    lp_json_set_count_if(heap, "unscanned_processes",
                         profile->pool == LP_POOL_HEAP && report->catalog->recording.scans_leaks,
                         lp_profile_count_unscanned(profile));
    lp_json_set_count_if(heap, "peak_process_id", profile->peak_process, profile->peak_process);
    if (profile->peak_process)
        lp_json_set_seconds(heap, "peak_seconds", lp_profile_peak_time(profile));
    else
        lp_json_set_null(heap, "peak_seconds");

    struct json_object *sizes = lp_json_add_array(heap, "sizes");
    for (size_t bucket = 0; bucket < LP_SIZE_BUCKETS; bucket++) {
        if (profile->sizes[bucket] == 0)
            continue;
        struct json_object *entry = lp_json_append_object(sizes);
        lp_json_set_count(entry, "up_to_bytes", lp_size_bucket_limit(bucket));
        lp_json_set_count(entry, "allocations", profile->sizes[bucket]);
    }
    add_ranking(report, heap, "by_allocations", LP_BY_SITE, LP_METRIC_ALLOCATIONS);
    add_ranking(report, heap, "by_allocated_bytes", LP_BY_SITE, LP_METRIC_ALLOCATED_BYTES);
    add_ranking(report, heap, "by_peak_bytes", LP_BY_SITE, LP_METRIC_PEAK_BYTES);
    add_ranking(report, heap, "by_unfreed_bytes", LP_BY_SITE, LP_METRIC_UNFREED_BYTES);
    lp_json_add_growth(report, heap);
    if (has_leaks)
        add_ranking(report, heap, "by_leaked_bytes", LP_BY_SITE, LP_METRIC_LEAKED_BYTES);
    else
        lp_json_set_null(heap, "by_leaked_bytes");
}

static void add_cpu(struct lp_report *report, struct json_object *cpu) {
    const struct lp_profile *profile = report->profile;
    const struct lp_recording *recording = &report->catalog->recording;
    set_cpu_costs(cpu, &profile->total);
    lp_json_set_seconds(cpu, "kernel_seconds", profile->kernel_time);
    lp_json_set_seconds(cpu, "limpet_seconds", profile->limpet_time);
    lp_json_set_count(cpu, "requested_hz", (LP_SECOND + recording->sample_period / 2) / recording->sample_period);
    lp_json_set_count(cpu, "achieved_hz", lp_achieved_rate(profile));
    lp_json_set_text(cpu, "timer", lp_timer_name(recording));
    add_ranking(report, cpu, "by_self", LP_BY_FUNCTION, LP_METRIC_CPU);
    add_ranking(report, cpu, "by_total", LP_BY_CALLER, LP_METRIC_CPU);
}

static void add_crash(const struct lp_catalog *catalog, struct json_object *entry, const struct lp_crash *crash) {
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, crash->address);
    lp_json_set_thread(entry, catalog, crash->thread);
    const struct lp_process *process = &catalog->processes.items[catalog->threads.items[crash->thread].process];
    lp_json_set_count_if(entry, "signal", process->ending != LP_ENDING_EXIT, crash->signal);
    lp_json_set_text(entry, "address", crash->has_address ? address : NULL);
    lp_json_set_stack(entry, catalog, crash->stack);
}

static void add_pools(const struct lp_report *report, struct json_object *list) {
    for (uint32_t pool = LP_POOL_MMAP; pool < LP_POOLS_MAX && report->profile->pools[pool]; pool++) {
        if (!lp_profile_has_heap(report->profile->pools[pool]))
            continue;
        struct json_object *entry = lp_json_append_object(list);
        struct lp_report of_pool;
        lp_report_init(&of_pool, report->profile->pools[pool], report->page.out, report->top);
        lp_json_set_string(entry, "name", report->catalog, report->catalog->pools.items[pool]);
        add_heap(&of_pool, entry);
        lp_report_deinit(&of_pool);
    }
}

static void add_unseen_memory(const struct lp_catalog *catalog, struct json_object *entry,
                              const struct lp_unseen_memory *unseen) {
    if (!unseen->cause) {
        lp_json_set_null(entry, "unseen_memory");
        return;
    }
    struct json_object *object = lp_json_add_object(entry, "unseen_memory");
    lp_json_set_count_if(object, "bytes", unseen->bytes, unseen->bytes);
    lp_json_set_count_if(object, "anonymous_bytes", unseen->anonymous_bytes, unseen->anonymous_bytes);
    lp_json_set_string(object, "cause", catalog, unseen->cause);
}

static void add_process(const struct lp_report *report, struct json_object *entry, uint32_t id) {
    const struct lp_process *process = &report->catalog->processes.items[id];
    const struct lp_costs *costs = &report->profile->processes.items[id].costs;
    lp_json_set_count(entry, "id", id);
    lp_json_set_count_if(entry, "parent_id", process->parent, process->parent);
    lp_json_set_count(entry, "pid", process->pid);
    lp_json_set_text(entry, "capture", lp_part_name(report->catalog, process->part));
    lp_json_add_command(entry, report->catalog, id);
    lp_json_set_count_if(entry, "exit_status", process->ending == LP_ENDING_EXIT, process->code);
    lp_json_set_count_if(entry, "signal", process->ending == LP_ENDING_SIGNAL, process->code);
    lp_json_set_count_if(entry, "peak_rss_bytes", process->peak_rss_is_final, process->peak_rss);
    add_unseen_memory(report->catalog, entry, &process->unseen);
    if (process->has_heap) {
        struct json_object *heap = lp_json_add_object(entry, "heap");
        set_heap_costs(report->profile, heap, costs);
        bool is_whole = lp_profile_has_whole_scans(report->profile);
        set_leaks(heap, costs, costs->of[LP_METRIC_LEAKED_ALLOCATIONS] || (is_whole && process->scan == LP_SCAN_DONE));
    } else {
        lp_json_set_null(entry, "heap");
    }
    if (lp_profile_has_cpu(report->profile))
        set_cpu_costs(lp_json_add_object(entry, "cpu"), costs);
    else
        lp_json_set_null(entry, "cpu");
}

static void add_thread(const struct lp_report *report, struct json_object *entry, uint32_t id) {
    const struct lp_thread *thread = &report->catalog->threads.items[id];
    const struct lp_thread_profile *costs = &report->profile->threads.items[id];
    lp_json_set_count(entry, "tid", thread->tid);
    lp_json_set_string(entry, "name", report->catalog, thread->name);
    lp_json_set_count_if(entry, "allocations", report->catalog->processes.items[thread->process].has_heap,
                         costs->allocations);
    if (lp_profile_has_cpu(report->profile))
        lp_json_set_seconds(entry, "cpu_seconds", costs->cpu);
    else
        lp_json_set_null(entry, "cpu_seconds");
}

static void add_processes(const struct lp_report *report, struct json_object *list) {
    const struct lp_profile *profile = report->profile;
    struct lp_map threads_of_process = {0};
    for (uint32_t id = 1; id < profile->processes.count; id++) {
        if (!profile->processes.items[id].is_selected)
            continue;
        struct json_object *entry = lp_json_append_object(list);
        add_process(report, entry, id);
        lp_map_put_pointer(&threads_of_process, id, lp_json_add_array(entry, "threads"));
    }
    for (uint32_t id = 1; id < profile->threads.count; id++) {
        const struct lp_thread *thread = &report->catalog->threads.items[id];
        struct json_object *threads = lp_map_get_pointer(&threads_of_process, thread->process);
        if (threads && thread->tid)
            add_thread(report, lp_json_append_object(threads), id);
    }
    lp_map_deinit(&threads_of_process);
}

struct json_object *lp_report_document(struct lp_report *report) {
    const struct lp_recording *recording = &report->catalog->recording;
    struct json_object *document = json_object_new_object();
    lp_json_set_count(document, "schema", 1);
    lp_json_set_flag(document, "complete", recording->state == LP_RECORDING_COMPLETE);
    lp_json_set_flag(document, "attached", recording->is_attached);
    lp_json_set_count(document, "lost_events", recording->lost_events);
    lp_json_set_count(document, "lost_samples", recording->lost_samples);
    lp_json_set_seconds(document, "seconds", recording->duration);
    lp_json_set_period(document, report->profile);
    lp_json_add_marks(report, document);
    if (lp_profile_has_heap(report->profile))
        add_heap(report, lp_json_add_object(document, "heap"));
    else
        lp_json_set_null(document, "heap");
    if (lp_profile_has_cpu(report->profile))
        add_cpu(report, lp_json_add_object(document, "cpu"));
    else
        lp_json_set_null(document, "cpu");
    add_pools(report, lp_json_add_array(document, "pools"));
    lp_json_add_timeline(report, document);
    lp_json_add_journal(report, document);
    lp_json_add_suppressions(document, report->profile->suppressions);
    add_processes(report, lp_json_add_array(document, "processes"));

    struct json_object *crashes = lp_json_add_array(document, "crashes");
    LP_VECTOR_EACH (crash, &report->catalog->crashes)
        if (lp_profile_has_thread(report->profile, crash->thread))
            add_crash(report->catalog, lp_json_append_object(crashes), crash);

    lp_json_add_warnings(document, report->catalog);
    return document;
}

void lp_report_json(struct lp_report *report) {
    lp_json_print(lp_report_document(report), report->page.out);
}
