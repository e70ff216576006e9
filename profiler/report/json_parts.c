#include "profiler/report/json_parts.h"

void lp_json_set_null(struct json_object *object, const char *key) {
    json_object_object_add(object, key, NULL);
}

void lp_json_set_count_if(struct json_object *object, const char *key, bool is_known, uint64_t count) {
    if (is_known)
        lp_json_set_count(object, key, count);
    else
        lp_json_set_null(object, key);
}

void lp_json_set_string(struct json_object *object, const char *key, const struct lp_catalog *catalog,
                        uint32_t string) {
    lp_json_set_text(object, key, string ? lp_catalog_text(catalog, string) : NULL);
}

void lp_json_set_location(struct json_object *object, const struct lp_catalog *catalog,
                          const struct lp_location *location, uint32_t module) {
    lp_json_set_string(object, "function", catalog, location->function);
    lp_json_set_string(object, "file", catalog, location->file);
    lp_json_set_count_if(object, "line", location->line, location->line);
    lp_json_set_string(object, "module", catalog, catalog->modules.items[module].path);
}

void lp_json_set_thread(struct json_object *object, const struct lp_catalog *catalog, uint32_t thread) {
    const struct lp_thread *entry = &catalog->threads.items[thread];
    lp_json_set_count(object, "process_id", entry->process);
    lp_json_set_count(object, "tid", entry->tid);
    lp_json_set_string(object, "thread_name", catalog, entry->name);
}

void lp_json_set_stack(struct json_object *object, const struct lp_catalog *catalog, uint32_t stack) {
    struct json_object *frames = lp_json_add_array(object, "stack");
    struct lp_stack_cursor cursor = lp_stack_cursor(catalog, stack);
    for (const struct lp_location *location; (location = lp_stack_next(&cursor));) {
        struct json_object *frame = lp_json_append_object(frames);
        lp_json_set_location(frame, catalog, location, cursor.module);
        lp_json_set_flag(frame, "inlined", lp_stack_is_inlined(&cursor));
    }
}

void lp_json_set_place(struct lp_report *report, struct json_object *object, uint32_t stack) {
    struct lp_site site = lp_sites_find(&report->ranker.sites, stack);
    lp_json_set_location(object, report->catalog, site.location ? site.location : &(struct lp_location){0},
                         site.location ? site.callers.module : 0);
    lp_json_set_stack(object, report->catalog, stack);
}

void lp_json_add_command(struct json_object *object, const struct lp_catalog *catalog, uint32_t process) {
    struct json_object *command = lp_json_add_array(object, "command");
    lp_command_words words = lp_process_command(catalog, process);
    LP_VECTOR_EACH (word, &words)
        json_object_array_add(command, lp_json_text(*word));
    lp_command_words_deinit(&words);
}

void lp_json_add_warnings(struct json_object *object, const struct lp_catalog *catalog) {
    struct json_object *warnings = lp_json_add_array(object, "warnings");
    LP_VECTOR_EACH (warning, &catalog->warnings) {
        struct json_object *entry = lp_json_append_object(warnings);
        lp_json_set_text(entry, "code", warning->code);
        lp_json_set_text(entry, "message", warning->message);
    }
}

void lp_json_add_suppressions(struct json_object *document, const struct lp_suppressions *suppressions) {
    struct json_object *list = lp_json_add_array(document, "suppressions");
    for (size_t i = 0; suppressions && i < suppressions->list.count; i++) {
        const struct lp_suppression *each = &suppressions->list.items[i];
        struct json_object *entry = lp_json_append_object(list);
        lp_json_set_text(entry, "pattern", each->pattern);
        lp_json_set_text(entry, "place", each->place);
        lp_json_set_count(entry, "allocations", each->blocks);
        lp_json_set_count(entry, "bytes", each->bytes);
    }
}
