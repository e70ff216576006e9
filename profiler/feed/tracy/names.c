/* The texts, source locations and source files that Tracy asks for by key. */
#include <xxhash.h>

#include "base/memory.h"
#include "profiler/feed/tracy/replay.h"
#include "profiler/symbols/source_file.h"

enum {
    KIND_BITS = 2
};

uint64_t lp_tracy_key(struct lp_tracy_names *names, enum lp_tracy_key_kind kind, const char *text) {
    return (uint64_t)lp_strings_intern(&names->texts, text) << KIND_BITS | kind;
}

uint64_t lp_tracy_new_key(struct lp_tracy_names *names, const char *text) {
    lp_strings_append(&names->texts, text);
    return (lp_strings_count(&names->texts) - 1) << KIND_BITS | LP_TRACY_KEY_OF_ONE_THING;
}

const char *lp_tracy_text(const struct lp_tracy_names *names, uint64_t key) {
    uint64_t id = key >> KIND_BITS;
    return id < lp_strings_count(&names->texts) ? lp_strings_get(&names->texts, (uint32_t)id) : "unknown";
}

uint32_t lp_tracy_location_key(struct lp_tracy_names *names, struct lp_tracy_location location) {
    uint64_t identity = XXH3_64bits(&location, sizeof location), key = lp_map_get(&names->key_of_location, identity);
    if (!key) {
        LP_VECTOR_PUSH(&names->locations, location);
        lp_map_put(&names->key_of_location, identity, key = names->locations.count);
    }
    return (uint32_t)key;
}

void lp_tracy_answer_location(struct lp_tracy_replay *replay, uint64_t key) {
    struct lp_tracy_names *names = &replay->names;
    struct lp_tracy_output *out = &replay->out;
    struct lp_tracy_location location =
        key - 1 < names->locations.count ? names->locations.items[key - 1] : (struct lp_tracy_location){"unknown"};
    lp_tracy_begin(out, LP_TRACY_SOURCE_LOCATION, 0);
    lp_tracy_put(out, location.name ? lp_tracy_key(names, LP_TRACY_KEY_OF_STRING, location.name) : 0, 8);
    lp_tracy_put(out, lp_tracy_key(names, LP_TRACY_KEY_OF_STRING, location.function), 8);
    lp_tracy_put(out, lp_tracy_key(names, LP_TRACY_KEY_OF_STRING, lp_tracy_name_source(names, location.file)), 8);
    lp_tracy_put(out, location.line, 4);
    lp_tracy_put(out, location.colour, 3);
}

const char *lp_tracy_name_source(struct lp_tracy_names *names, const char *file) {
    return file && *file ? lp_strings_get(&names->sources, lp_strings_intern(&names->sources, file)) : "[unknown]";
}

void lp_tracy_answer_source(struct lp_tracy_replay *replay, uint64_t id) {
    struct lp_tracy_names *names = &replay->names;
    struct lp_buffer text = {0};
    char *path = lp_buffer_take_text(&names->wanted_source);
    if (!replay->options->withholds_source && lp_strings_find(&names->sources, path) &&
        lp_read_source_file(path, replay->catalog.recording.started_at, LP_TRACY_PAYLOAD_SIZE_MAX, &text)) {
        lp_tracy_send_keyed(&replay->out, LP_TRACY_SOURCE, id, lp_cursor_over(text.bytes, text.size), 4);
    } else {
        lp_tracy_begin(&replay->out, LP_TRACY_NO_SOURCE, 0);
        lp_tracy_put(&replay->out, id, 4);
    }
    lp_buffer_deinit(&text);
    free(path);
}

void lp_tracy_names_deinit(struct lp_tracy_names *names) {
    lp_strings_deinit(&names->texts);
    lp_strings_deinit(&names->sources);
    LP_VECTOR_DEINIT(&names->locations);
    lp_map_deinit(&names->key_of_location);
    lp_buffer_deinit(&names->wanted_source);
}
