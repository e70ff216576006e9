#include "profiler/event/catalog.h"

#include "base/memory.h"
#include "base/text.h"

static void add_markers(struct lp_catalog *catalog) {
    static const char *const names[LP_MARKER_COUNT] = {"", "[truncated]", "[kernel]", "[unsampled]", "[limpet]"};
    for (uint32_t marker = 0; marker < LP_MARKER_COUNT; marker++) {
        LP_VECTOR_PUSH(&catalog->frames, {0});
        LP_VECTOR_PUSH(&catalog->stacks, {.frame = marker});
        lp_catalog_add_location(catalog, marker,
                                (struct lp_location){lp_strings_intern(&catalog->strings, names[marker])});
    }
    catalog->resolved_frames.count = 0;
}

void lp_catalog_init(struct lp_catalog *catalog) {
    *catalog = (struct lp_catalog){0};
    LP_VECTOR_PUSH(&catalog->modules, {0});
    LP_VECTOR_PUSH(&catalog->processes, {0});
    LP_VECTOR_PUSH(&catalog->threads, {0});
    LP_VECTOR_PUSH(&catalog->zones, {0});
    LP_VECTOR_PUSH(&catalog->locks, {0});
    add_markers(catalog);
}

void lp_catalog_deinit(struct lp_catalog *catalog) {
    LP_VECTOR_EACH (process, &catalog->processes)
        LP_VECTOR_DEINIT(&process->command);
    LP_VECTOR_EACH (warning, &catalog->warnings) {
        free(warning->code);
        free(warning->message);
    }
    lp_strings_deinit(&catalog->strings);
    LP_VECTOR_DEINIT(&catalog->modules);
    LP_VECTOR_DEINIT(&catalog->frames);
    LP_VECTOR_DEINIT(&catalog->locations);
    LP_VECTOR_DEINIT(&catalog->stacks);
    LP_VECTOR_DEINIT(&catalog->processes);
    LP_VECTOR_DEINIT(&catalog->threads);
    LP_VECTOR_DEINIT(&catalog->zones);
    LP_VECTOR_DEINIT(&catalog->locks);
    LP_VECTOR_DEINIT(&catalog->pools);
    LP_VECTOR_DEINIT(&catalog->unrecorded);
    LP_VECTOR_DEINIT(&catalog->inlined);
    lp_map_deinit(&catalog->inlined_names);
    LP_VECTOR_DEINIT(&catalog->deadlocks);
    LP_VECTOR_DEINIT(&catalog->warnings);
    LP_VECTOR_DEINIT(&catalog->crashes);
    LP_VECTOR_DEINIT(&catalog->leak_facts);
    LP_VECTOR_DEINIT(&catalog->marks);
    LP_VECTOR_DEINIT(&catalog->parts);
    LP_VECTOR_DEINIT(&catalog->resolved_frames);
    LP_VECTOR_DEINIT(&catalog->called_zones);
    LP_VECTOR_DEINIT(&catalog->changed_processes);
    LP_VECTOR_DEINIT(&catalog->changed_threads);
    lp_strings_deinit(&catalog->warning_messages);
}

struct lp_location lp_zone_location(const struct lp_catalog *catalog, const struct lp_zone *zone) {
    const struct lp_frame *entry = &catalog->frames.items[zone->entry];
    return entry->location_count ? catalog->locations.items[entry->first_location + entry->location_count - 1]
                                 : (struct lp_location){0};
}

void lp_catalog_add_inlined(struct lp_catalog *catalog, struct lp_inlined_function inlined) {
    LP_VECTOR_PUSH(&catalog->inlined, inlined);
    if (inlined.inlining != LP_INLINING_UNKNOWN)
        lp_map_put(&catalog->inlined_names, lp_pair(inlined.path, inlined.name), true);
}

struct lp_hook_count lp_count_hooks(const struct lp_catalog *catalog) {
    struct lp_hook_count count = {0};
    for (size_t id = 1; id < catalog->zones.count; id++)
        if (!catalog->zones.items[id].is_instrumented)
            *(catalog->zones.items[id].refusal ? &count.refused : &count.hooked) += 1;
    return count;
}

struct lp_process *lp_catalog_edit_process(struct lp_catalog *catalog, uint32_t id) {
    LP_VECTOR_EXTEND(&catalog->processes, (size_t)id + 1);
    LP_VECTOR_PUSH(&catalog->changed_processes, id);
    return &catalog->processes.items[id];
}

struct lp_thread *lp_catalog_edit_thread(struct lp_catalog *catalog, uint32_t id) {
    LP_VECTOR_EXTEND(&catalog->threads, (size_t)id + 1);
    LP_VECTOR_PUSH(&catalog->changed_threads, id);
    return &catalog->threads.items[id];
}

void lp_catalog_add_location(struct lp_catalog *catalog, uint32_t frame, struct lp_location location) {
    struct lp_frame *entry = &catalog->frames.items[frame];
    if (entry->location_count++ == 0) {
        entry->first_location = (uint32_t)catalog->locations.count;
        LP_VECTOR_PUSH(&catalog->resolved_frames, frame);
    }
    LP_VECTOR_PUSH(&catalog->locations, location);
}

size_t lp_catalog_count_named(const struct lp_catalog *catalog, size_t first, size_t limit) {
    for (; first < limit; first++) {
        const struct lp_frame *frame = &catalog->frames.items[first];
        if (frame->location_count == 0 && catalog->modules.items[frame->module].kind != LP_MODULE_GENERATED)
            break;
    }
    return first;
}

void lp_catalog_drop_inlined(struct lp_catalog *catalog) {
    LP_VECTOR_EACH (frame, &catalog->frames) {
        if (frame->location_count > 1) {
            frame->first_location += frame->location_count - 1;
            frame->location_count = 1;
        }
    }
}

void lp_catalog_warn(struct lp_catalog *catalog, uint32_t process, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = lp_vformat(format, arguments);
    va_end(arguments);
    if (lp_strings_intern(&catalog->warning_messages, text) > catalog->warnings.count)
        LP_VECTOR_PUSH(&catalog->warnings, {lp_strdup(code), text, process});
    else
        free(text);
}

static void add_pause(struct lp_pauses *pauses, uint64_t start, uint64_t end) {
    if (start < end)
        *pauses = (struct lp_pauses){pauses->count + 1, pauses->time + (end - start)};
}

/* UINT64_MAX if its capture never resumes. */
static uint64_t end_of_pause(const struct lp_catalog *catalog, const struct lp_mark *pause) {
    for (const struct lp_mark *mark = pause; mark < catalog->marks.items + catalog->marks.count; mark++)
        if (mark->kind == LP_MARK_RESUME && mark->part == pause->part)
            return mark->time;
    return UINT64_MAX;
}

struct lp_pauses lp_pauses_between(const struct lp_catalog *catalog, uint64_t from, uint64_t to) {
    struct lp_pauses pauses = {0};
    uint64_t start = 0, end = 0;
    LP_VECTOR_EACH (mark, &catalog->marks) {
        if (mark->kind != LP_MARK_PAUSE)
            continue;
        if (mark->time >= end) {
            add_pause(&pauses, LP_MAX(start, from), LP_MIN(end, to));
            start = mark->time;
        }
        uint64_t own_end = end_of_pause(catalog, mark);
        /* In a capture that was cut short, the pause may come after all of the events. */
        if (own_end == UINT64_MAX && catalog->parts.count > 1)
            own_end = LP_MAX(lp_part_duration(catalog, mark->part), mark->time + 1);
        end = LP_MAX(end, own_end);
    }
    add_pause(&pauses, LP_MAX(start, from), LP_MIN(end, to));
    return pauses;
}

struct lp_pauses lp_pauses_of_part(const struct lp_catalog *catalog, uint32_t part, uint64_t from, uint64_t to) {
    struct lp_pauses pauses = {0};
    LP_VECTOR_EACH (mark, &catalog->marks) {
        if (mark->part != part || mark->kind != LP_MARK_PAUSE)
            continue;
        uint64_t end = end_of_pause(catalog, mark);
        add_pause(&pauses, LP_MAX(mark->time, from), LP_MIN(end, to));
    }
    return pauses;
}

lp_command_words lp_process_command(const struct lp_catalog *catalog, uint32_t process) {
    LP_VECTOR(const char *) words = {0};
    LP_VECTOR_EACH (word, &catalog->processes.items[process].command)
        LP_VECTOR_PUSH(&words, lp_catalog_text(catalog, *word));
    lp_command_words masked = lp_mask_command(words.items, words.count);
    LP_VECTOR_DEINIT(&words);
    return masked;
}

const char *lp_process_name(const struct lp_catalog *catalog, uint32_t process) {
    const struct lp_process *entry = &catalog->processes.items[process];
    const char *first = entry->command.count ? lp_catalog_text(catalog, entry->command.items[0]) : "?";
    const char *path = lp_catalog_text(catalog, entry->path);
    /* A server may have made its first word a title, or its whole command. */
    bool is_title = *path && strchr(first, ' ');
    return lp_path_name(is_title || (strpbrk(first, " =") && lp_text_has_secret(first)) ? path : first);
}

const struct lp_location *lp_stack_next(struct lp_stack_cursor *cursor) {
    const struct lp_catalog *catalog = cursor->catalog;
    while (cursor->stack) {
        struct lp_stack stack = catalog->stacks.items[cursor->stack];
        const struct lp_frame *frame = &catalog->frames.items[stack.frame];
        cursor->module = frame->module;
        if (cursor->next_location < frame->location_count)
            return &catalog->locations.items[frame->first_location + cursor->next_location++];
        cursor->stack = stack.caller;
        cursor->next_location = 0;
    }
    return NULL;
}
