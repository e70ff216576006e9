#include "base/string_pool.h"

#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

uint32_t lp_strings_intern(struct lp_strings *strings, const char *text) {
    if (!text || !*text)
        return 0;

    /* Strings whose hashes collide take the keys that follow. */
    uint64_t key = XXH3_64bits(text, strlen(text));
    for (uint32_t id; (id = (uint32_t)lp_map_get(&strings->by_hash, key)); key++)
        if (strcmp(lp_strings_get(strings, id), text) == 0)
            return id;

    LP_VECTOR_PUSH(&strings->texts, lp_strdup(text));
    lp_map_put(&strings->by_hash, key, strings->texts.count);
    return (uint32_t)strings->texts.count;
}

void lp_strings_append(struct lp_strings *strings, const char *text) {
    size_t count = strings->texts.count;
    if (lp_strings_intern(strings, text) <= count)
        LP_VECTOR_PUSH(&strings->texts, lp_strdup(text));
}

void lp_strings_deinit(struct lp_strings *strings) {
    LP_VECTOR_EACH (text, &strings->texts)
        free(*text);
    LP_VECTOR_DEINIT(&strings->texts);
    lp_map_deinit(&strings->by_hash);
}
