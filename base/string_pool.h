/* A pool that keeps each distinct string once and numbers them in order of arrival. A zeroed one holds only the empty
 * string, which is number 0.
 * Ownership: the pool owns its copies; their addresses stay valid until lp_strings_deinit().
 * Context: one thread at a time. */
#pragma once

#include <stdint.h>

#include "base/map.h"
#include "base/vector.h"

struct lp_strings {
    LP_VECTOR(char *) texts; /* string n is at n - 1 */
    struct lp_map by_hash;
};

/* NULL counts as the empty string. */
uint32_t lp_strings_intern(struct lp_strings *strings, const char *text);

/* 0 if it is not there. */
uint32_t lp_strings_find(const struct lp_strings *strings, const char *text);

/* Gives the string the next number, even if it has one already. */
void lp_strings_append(struct lp_strings *strings, const char *text);

/* pre: id < lp_strings_count(). */
static inline const char *lp_strings_get(const struct lp_strings *strings, uint32_t id) {
    return id ? strings->texts.items[id - 1] : "";
}

static inline size_t lp_strings_count(const struct lp_strings *strings) {
    return strings->texts.count + 1;
}

void lp_strings_deinit(struct lp_strings *strings);
