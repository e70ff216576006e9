/* Only the lines near a place go into a page, to keep it small and to give away no more than it needs. */
#include <string.h>

#include "base/memory.h"
#include "profiler/export/page/tree.h"
#include "profiler/symbols/source_file.h"

enum {
    LINES_AROUND = 4,
    LINE_SIZE_MAX = 300,
    FILE_SIZE_MAX = 16 << 20,
    TOTAL_SIZE_MAX = 3 << 20
};

static bool is_near_place(const struct lp_map *lines, uint32_t file, uint32_t line) {
    for (uint32_t other = line > LINES_AROUND ? line - LINES_AROUND : 1; other <= line + LINES_AROUND; other++)
        if (lp_map_get(lines, lp_pair(file, other)))
            return true;
    return false;
}

/* Returns how many bytes it has added. */
static size_t add_lines(struct json_object *object, const struct lp_buffer *source, const struct lp_map *lines,
                        uint32_t file) {
    const char *at = (const char *)source->bytes, *end = at + source->size;
    size_t added = 0;
    at += source->size >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (uint32_t line = 1; at < end; line++) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        size_t size = (size_t)((stop ? stop : end) - at);
        if (is_near_place(lines, file, line)) {
            char number[16], *text = lp_memdup(at, LP_MIN(size - (size && at[size - 1] == '\r'), LINE_SIZE_MAX));
            snprintf(number, sizeof number, "%u", line);
            lp_json_set_text(object, number, text);
            added += strlen(text);
            free(text);
        }
        at += size + (stop != NULL);
    }
    return added;
}

void lp_page_add_sources(const struct lp_page_tree *tree, struct json_object *files, struct lp_strings *embedded) {
    const struct lp_catalog *catalog = tree->sites.catalog;
    struct lp_map lines = {0}, tried = {0};
    struct lp_buffer source = {0};
    size_t total = 0;
    LP_VECTOR_EACH (place, &tree->places)
        lp_map_put(&lines, lp_pair(place->location.file, place->location.line), true);
    LP_VECTOR_EACH (place, &tree->places) {
        uint32_t file = place->location.file;
        if (!place->location.line || total > TOTAL_SIZE_MAX || lp_map_get(&tried, file))
            continue;
        lp_map_put(&tried, file, true);
        source.size = 0;
        if (!lp_read_source_file(lp_catalog_text(catalog, file), catalog->recording.started_at, FILE_SIZE_MAX, &source))
            continue;
        lp_strings_intern(embedded, lp_catalog_text(catalog, file));
        struct json_object *entry = lp_json_append_object(files);
        lp_json_set_text(entry, "file", lp_catalog_text(catalog, file));
        total += add_lines(lp_json_add_object(entry, "lines"), &source, &lines, file);
    }
    lp_buffer_deinit(&source);
    lp_map_deinit(&lines);
    lp_map_deinit(&tried);
}
