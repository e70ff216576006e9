/* A sheet as JSON. The long tables are flat lists of numbers, row after row; web/data.js names their columns. */
#include <stdio.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "profiler/event/wording.h"
#include "profiler/export/page/page.h"
#include "profiler/export/page/tree.h"
#include "profiler/report/order.h"
#include "profiler/report/report.h"

struct maker {
    const struct lp_sheet *sheet;
    const struct lp_catalog *catalog;
    struct lp_page_tree tree;
    struct lp_strings texts;
    struct lp_buffer numbers; /* of the table that is being made, as JSON */
    struct json_object *data;
};

static void put_numbers(struct maker *maker, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char text[32];
        const char *lead = maker->numbers.size ? "," : "[";
        if (numbers[i] >= 0 && numbers[i] < 1e9 && numbers[i] == (unsigned)numbers[i])
            snprintf(text, sizeof text, "%s%u", lead, (unsigned)numbers[i]);
        else
            snprintf(text, sizeof text, "%s%.17g", lead, numbers[i]);
        lp_buffer_put_text(&maker->numbers, text);
    }
}

#define PUT_ROW(maker, ...) put_numbers(maker, (const double[]){__VA_ARGS__}, LP_COUNT(((const double[]){__VA_ARGS__})))

/* json-c would take a hundred bytes for each number. */
static void end_table(struct maker *maker, struct json_object *object, const char *key) {
    struct json_object *table = json_object_new_array();
    lp_buffer_put_text(&maker->numbers, maker->numbers.size ? "]" : "[]");
    json_object_set_serializer(table, json_object_userdata_to_json_string, lp_buffer_take_text(&maker->numbers),
                               json_object_free_userdata);
    json_object_object_add(object, key, table);
}

static uint32_t text_of(struct maker *maker, uint32_t string) {
    return lp_strings_intern(&maker->texts, lp_catalog_text(maker->catalog, string));
}

static void add_cells(struct maker *maker) {
    LP_VECTOR_EACH (cell, &maker->sheet->breakdown->cells.list) {
        const uint64_t *of = cell->of;
        if (lp_profile_has_thread(maker->sheet->subject.whole, cell->thread))
            PUT_ROW(maker, (double)cell->start, cell->thread, lp_node_of_stack(&maker->tree, cell->stack),
                    (double)of[LP_CELL_ALLOCATIONS], (double)of[LP_CELL_ALLOCATED_BYTES],
                    (double)(int64_t)of[LP_CELL_LIVE_BYTES], (double)of[LP_CELL_CPU], (double)of[LP_CELL_LOCK_WAIT]);
    }
    end_table(maker, maker->data, "cells");
    LP_VECTOR_EACH (held, &maker->sheet->subject.memory->holdings)
        if (held->peak_bytes || held->leaked_bytes)
            PUT_ROW(maker, held->process, lp_node_of_stack(&maker->tree, held->stack), (double)held->peak_bytes,
                    (double)held->leaked_bytes);
    end_table(maker, maker->data, "holdings");
}

static uint32_t subject_of(struct maker *maker, const struct lp_span *span, const uint32_t *node_of_path,
                           uint32_t *text_of_lock) {
    if (span->kind == LP_SPAN_ZONE)
        return node_of_path[span->subject];
    if (span->kind != LP_SPAN_WAIT)
        return text_of(maker, span->subject);
    if (!text_of_lock[span->subject]) {
        char *name = lp_lock_name(&maker->tree.sites, span->subject);
        text_of_lock[span->subject] = lp_strings_intern(&maker->texts, name);
        free(name);
    }
    return text_of_lock[span->subject];
}

static void add_spans(struct maker *maker) {
    const struct lp_spans *spans = &maker->sheet->breakdown->spans;
    uint32_t *nodes = lp_allocate(spans->paths.count + 1, sizeof *nodes);
    uint32_t *locks = lp_allocate(maker->catalog->locks.count, sizeof *locks);
    for (size_t i = 1; i < spans->paths.count; i++)
        nodes[i] = lp_node_of_zone(&maker->tree, nodes[spans->paths.items[i].outer], spans->paths.items[i].zone);
    LP_VECTOR_EACH (span, &spans->list)
        PUT_ROW(maker, span->kind, span->owner, subject_of(maker, span, nodes, locks), (double)span->start,
                (double)(span->end - span->start), (double)span->count, (double)span->busy, span->least, span->most);
    end_table(maker, maker->data, "spans");
    LP_VECTOR_EACH (track, &spans->tracks.list)
        PUT_ROW(maker, (*track)->thread, (*track)->fiber, text_of(maker, (*track)->name));
    end_table(maker, maker->data, "tracks");
    free(nodes);
    free(locks);
}

/* These are of the whole selection, and unlike the spans they include calls that were only tallied. */
static void add_zone_times(struct maker *maker) {
    const struct lp_zone_profile *zones = &maker->sheet->subject.whole->zones;
    uint32_t *nodes = lp_allocate(zones->paths.count + 1, sizeof *nodes);
    for (size_t i = 1; i < zones->paths.count; i++) {
        nodes[i] = lp_node_of_zone(&maker->tree, nodes[zones->paths.items[i].outer], zones->paths.items[i].zone);
        PUT_ROW(maker, nodes[i], (double)zones->paths.items[i].self);
    }
    end_table(maker, maker->data, "zone_times");
    LP_VECTOR_EACH (wait, &zones->waits)
        PUT_ROW(maker, lp_node_of_zone(&maker->tree, lp_node_of_stack(&maker->tree, wait->stack), wait->zone),
                (double)wait->time);
    end_table(maker, maker->data, "wait_times");
    free(nodes);
}

static void add_histograms(struct maker *maker, struct json_object *zones) {
    const struct lp_profile *profile = maker->sheet->subject.whole;
    lp_order order = lp_order_zones(profile);
    for (size_t i = 0; zones && i < order.count; i++) {
        const struct lp_durations *durations = &profile->zones.zones.items[order.items[i].index]->calls.durations;
        for (unsigned class = 0; class < LP_OCTAVES * LP_CLASSES_PER_OCTAVE; class ++) {
            const uint64_t *octave = durations->octaves[class / LP_CLASSES_PER_OCTAVE];
            if (octave && octave[class % LP_CLASSES_PER_OCTAVE])
                PUT_ROW(maker, (double)lp_duration_class_middle(class), (double)octave[class % LP_CLASSES_PER_OCTAVE]);
        }
        end_table(maker, json_object_array_get_idx(zones, i), "histogram");
    }
    LP_VECTOR_DEINIT(&order);
}

static void add_process(struct maker *maker, struct json_object *entry) {
    uint32_t id = (uint32_t)json_object_get_int64(json_object_object_get(entry, "id"));
    const struct lp_process *process = &maker->catalog->processes.items[id];
    const struct lp_process_profile *memory = &maker->sheet->subject.memory->processes.items[id];
    char *command = lp_command_text(maker->catalog, id);
    lp_json_set_text(entry, "name", lp_process_name(maker->catalog, id));
    lp_json_set_text(entry, "line", command);
    lp_json_set_text(entry, "ending", lp_show_ending(process).text);
    lp_json_set_count(entry, "start_ns", process->start_time);
    lp_json_set_count(entry, "end_ns",
                      process->end_time ? process->end_time : lp_part_duration(maker->catalog, process->part));
    lp_json_set_count(entry, "peak_ns", memory->peak_time);
    lp_json_set_count(entry, "peak_bytes", memory->costs.of[LP_METRIC_PEAK_BYTES]);
    free(command);
}

static void add_report(struct maker *maker) {
    struct lp_report report;
    lp_report_init(&report, maker->sheet->subject.whole, stdout, LP_VIEW_TOP);
    struct json_object *document = lp_report_document(&report);
    struct json_object *processes = json_object_object_get(document, "processes");
    json_object_object_add(maker->data, "report", document);
    add_histograms(maker, json_object_object_get(document, "zones"));
    for (size_t i = 0; i < json_object_array_length(processes); i++)
        add_process(maker, json_object_array_get_idx(processes, i));
    for (uint32_t id = 0; id < maker->catalog->threads.count; id++) {
        const struct lp_thread *thread = &maker->catalog->threads.items[id];
        bool is_shown = lp_profile_has_thread(report.profile, id);
        PUT_ROW(maker, is_shown * thread->process, is_shown * thread->tid, text_of(maker, is_shown * thread->name));
    }
    end_table(maker, maker->data, "threads");
    lp_report_deinit(&report);
}

static void add_tree(struct maker *maker) {
    LP_VECTOR_EACH (node, &maker->tree.nodes)
        PUT_ROW(maker, node->parent, node->place, node->site);
    end_table(maker, maker->data, "nodes");
    LP_VECTOR_EACH (place, &maker->tree.places)
        PUT_ROW(maker, text_of(maker, place->location.function), text_of(maker, place->location.file),
                place->location.line, text_of(maker, maker->catalog->modules.items[place->module].path),
                place->is_inlined, place->is_caller);
    end_table(maker, maker->data, "places");
    struct json_object *texts = lp_json_add_array(maker->data, "texts");
    for (uint32_t id = 0; id < lp_strings_count(&maker->texts); id++)
        json_object_array_add(texts, lp_json_text(lp_strings_get(&maker->texts, id)));
    if (maker->sheet->sources)
        lp_page_add_sources(&maker->tree, lp_json_add_array(maker->data, "sources"), maker->sheet->sources);
}

static void add_facts(struct maker *maker) {
    const struct lp_breakdown *breakdown = maker->sheet->breakdown;
    const struct lp_profile *memory = maker->sheet->subject.memory;
    const struct lp_recording *recording = &maker->catalog->recording;
    struct json_object *facts = lp_json_add_object(maker->data, "facts");
    lp_json_set_text(facts, "name", maker->sheet->name);
    lp_json_set_text(facts, "pool", memory->pool ? breakdown->pool : NULL);
    lp_json_set_count(facts, "from", memory->selection->period.from.time);
    lp_json_set_count(facts, "to", lp_period_end(&memory->selection->period, maker->catalog));
    lp_json_set_count(facts, "step", breakdown->cells.step);
    lp_json_set_count(facts, "resolution", breakdown->spans.resolution);
    lp_json_set_count(facts, "min_zone", recording->min_zone);
    lp_json_set_count(
        facts, "sample_period",
        LP_MAX(recording->sample_period, recording->timers_used & LP_TIMER_USED_PERF ? 0 : recording->tick));
    lp_json_set_count(facts, "peak_process", memory->peak_process);
    lp_json_set_flag(facts, "cuts_at_frames", breakdown->cells.cuts_at_frames);
    lp_json_set_flag(facts, "has_deeper_zones", breakdown->spans.has_deeper_zones);
    lp_json_set_flag(facts, "is_estimate", lp_profile_heap_interval(memory));
    struct json_object *metrics = lp_json_add_array(facts, "metrics");
    for (enum lp_measure measure = 0; measure < LP_MEASURE_COUNT; measure++)
        if (!lp_measure_lack(maker->sheet->subject, measure))
            json_object_array_add(metrics, lp_json_text(lp_measure_names[measure]));
}

struct json_object *lp_sheet_data(const struct lp_sheet *sheet) {
    struct maker maker = {sheet, sheet->subject.whole->catalog, .data = json_object_new_object()};
    lp_page_tree_init(&maker.tree, maker.catalog);
    add_facts(&maker);
    add_report(&maker);
    add_cells(&maker);
    add_spans(&maker);
    add_zone_times(&maker);
    add_tree(&maker);
    lp_page_tree_deinit(&maker.tree);
    lp_strings_deinit(&maker.texts);
    return maker.data;
}
