#include "base/string_pool.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* Strings whose hashes collide take the keys that follow. Leaves `*key` where the text is, or would go. */
static uint32_t search(const struct lp_strings *strings, const char *text, uint64_t *key) {
    *key = lp_text_hash(text);
    for (uint32_t id; (id = (uint32_t)lp_map_get(&strings->by_hash, *key)); ++*key)
        if (strcmp(lp_strings_get(strings, id), text) == 0)
            return id;
    return 0;
}

uint32_t lp_strings_find(const struct lp_strings *strings, const char *text) {
    return search(strings, text, &(uint64_t){0});
}

uint32_t lp_strings_intern(struct lp_strings *strings, const char *text) {
    if (!text || !*text)
        return 0;
    uint64_t key;
    uint32_t id = search(strings, text, &key);
    if (id)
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
