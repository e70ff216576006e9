/* `limpet report --json`. Scripts depend on it: fields may be added, but none is renamed or given another meaning. */
#include <inttypes.h>

#include "base/json.h"
#include "profiler/report/parts.h"

static void set_null(struct json_object *object, const char *key) {
    json_object_object_add(object, key, NULL);
}

static void set_flag(struct json_object *object, const char *key, bool value) {
    json_object_object_add(object, key, json_object_new_boolean(value));
}

static void set_count_if(struct json_object *object, const char *key, bool is_known, uint64_t count) {
    if (is_known)
        lp_json_set_count(object, key, count);
    else
        set_null(object, key);
}

static void set_string(struct json_object *object, const char *key, const struct lp_catalog *catalog, uint32_t string) {
    lp_json_set_text(object, key, string ? lp_catalog_text(catalog, string) : NULL);
}

static void set_location(struct json_object *object, const struct lp_catalog *catalog,
                         const struct lp_location *location, uint32_t module) {
    set_string(object, "function", catalog, location->function);
    set_string(object, "file", catalog, location->file);
    set_count_if(object, "line", location->line, location->line);
    set_string(object, "module", catalog, catalog->modules.items[module].path);
}

static void set_heap_costs(struct json_object *object, const struct lp_costs *costs) {
    lp_json_set_count(object, "allocations", costs->of[LP_METRIC_ALLOCATIONS]);
    lp_json_set_count(object, "allocated_bytes", costs->of[LP_METRIC_ALLOCATED_BYTES]);
    lp_json_set_count(object, "temporary_allocations", costs->of[LP_METRIC_TEMPORARY]);
    lp_json_set_count(object, "peak_bytes", costs->of[LP_METRIC_PEAK_BYTES]);
    lp_json_set_count(object, "unfreed_allocations", costs->of[LP_METRIC_UNFREED_ALLOCATIONS]);
    lp_json_set_count(object, "unfreed_bytes", costs->of[LP_METRIC_UNFREED_BYTES]);
}

static void set_cpu_costs(struct json_object *object, const struct lp_costs *costs) {
    lp_json_set_count(object, "samples", costs->of[LP_METRIC_SAMPLES]);
    lp_json_set_seconds(object, "seconds", costs->of[LP_METRIC_CPU]);
}

static void add_ranking(struct lp_report *report, struct json_object *object, const char *key,
                        enum lp_grouping grouping, enum lp_metric metric) {
    const struct lp_catalog *catalog = report->catalog;
    struct json_object *list = lp_json_add_array(object, key);
    lp_ranking rows = lp_rank(&report->ranker, grouping, metric);
    for (size_t i = 0; i < LP_MIN(rows.count, report->top); i++) {
        const struct lp_row *row = &rows.items[i];
        struct json_object *entry = lp_json_append_object(list);
        set_location(entry, catalog, &row->location, row->module);
        (grouping == LP_BY_SITE ? set_heap_costs : set_cpu_costs)(entry, &row->costs);
    }
    LP_VECTOR_DEINIT(&rows);
}

static void add_heap(struct lp_report *report, struct json_object *heap) {
    const struct lp_profile *profile = report->profile;
    set_heap_costs(heap, &profile->total);
    set_null(heap, "leaked_allocations");
    set_null(heap, "leaked_bytes");
    set_count_if(heap, "peak_process_id", profile->peak_process, profile->peak_process);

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
    const struct lp_thread *thread = &catalog->threads.items[crash->thread];
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, crash->address);
    lp_json_set_count(entry, "process_id", thread->process);
    lp_json_set_count(entry, "signal", crash->signal);
    lp_json_set_text(entry, "address", crash->has_address ? address : NULL);
    lp_json_set_count(entry, "tid", thread->tid);
    set_string(entry, "thread_name", catalog, thread->name);

    struct json_object *frames = lp_json_add_array(entry, "stack");
    struct lp_stack_cursor cursor = lp_stack_cursor(catalog, crash->stack);
    for (const struct lp_location *location; (location = lp_stack_next(&cursor));) {
        struct json_object *frame = lp_json_append_object(frames);
        set_location(frame, catalog, location, cursor.module);
        set_flag(frame, "inlined", lp_stack_is_inlined(&cursor));
    }
}

static void add_process(const struct lp_report *report, struct json_object *entry, uint32_t id) {
    const struct lp_process *process = &report->catalog->processes.items[id];
    const struct lp_costs *costs = &report->profile->processes.items[id].costs;
    lp_json_set_count(entry, "id", id);
    set_count_if(entry, "parent_id", process->parent, process->parent);
    lp_json_set_count(entry, "pid", process->pid);
    struct json_object *command = lp_json_add_array(entry, "command");
    LP_VECTOR_EACH (argument, &process->command)
        json_object_array_add(command, lp_json_text(lp_catalog_text(report->catalog, *argument)));
    set_count_if(entry, "exit_status", process->ending == LP_ENDING_EXIT, process->code);
    set_count_if(entry, "signal", process->ending == LP_ENDING_SIGNAL, process->code);
    set_count_if(entry, "peak_rss_bytes", process->peak_rss_is_final, process->peak_rss);
    if (process->has_heap)
        set_heap_costs(lp_json_add_object(entry, "heap"), costs);
    else
        set_null(entry, "heap");
    if (lp_profile_has_cpu(report->profile))
        set_cpu_costs(lp_json_add_object(entry, "cpu"), costs);
    else
        set_null(entry, "cpu");
}

static void add_thread(const struct lp_report *report, struct json_object *entry, uint32_t id) {
    const struct lp_thread *thread = &report->catalog->threads.items[id];
    const struct lp_thread_profile *costs = &report->profile->threads.items[id];
    lp_json_set_count(entry, "tid", thread->tid);
    set_string(entry, "name", report->catalog, thread->name);
    set_count_if(entry, "allocations", report->catalog->processes.items[thread->process].has_heap, costs->allocations);
    if (lp_profile_has_cpu(report->profile))
        lp_json_set_seconds(entry, "cpu_seconds", costs->cpu);
    else
        set_null(entry, "cpu_seconds");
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

void lp_report_json(struct lp_report *report) {
    const struct lp_recording *recording = &report->catalog->recording;
    struct json_object *document = json_object_new_object();
    lp_json_set_count(document, "schema", 1);
    set_flag(document, "complete", recording->state == LP_RECORDING_COMPLETE);
    lp_json_set_count(document, "lost_events", recording->lost_events);
    lp_json_set_count(document, "lost_samples", recording->lost_samples);
    lp_json_set_seconds(document, "seconds", recording->duration);
    if (lp_profile_has_heap(report->profile))
        add_heap(report, lp_json_add_object(document, "heap"));
    else
        set_null(document, "heap");
    if (lp_profile_has_cpu(report->profile))
        add_cpu(report, lp_json_add_object(document, "cpu"));
    else
        set_null(document, "cpu");
    set_null(document, "zones");
    set_null(document, "locks");
    set_null(document, "frames");
    add_processes(report, lp_json_add_array(document, "processes"));

    struct json_object *crashes = lp_json_add_array(document, "crashes");
    LP_VECTOR_EACH (crash, &report->catalog->crashes)
        if (lp_profile_has_crash(report->profile, crash))
            add_crash(report->catalog, lp_json_append_object(crashes), crash);

    struct json_object *warnings = lp_json_add_array(document, "warnings");
    LP_VECTOR_EACH (warning, &report->catalog->warnings) {
        struct json_object *entry = lp_json_append_object(warnings);
        lp_json_set_text(entry, "code", warning->code);
        lp_json_set_text(entry, "message", warning->message);
    }
    lp_json_print(document, report->page.out);
}
