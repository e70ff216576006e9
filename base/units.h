/* Numbers as people write and read them. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    LP_MICROSECOND = 1000,
    LP_MILLISECOND = 1000 * LP_MICROSECOND,
    LP_SECOND = 1000 * LP_MILLISECOND
};

/* Returned by value, so that `lp_show_bytes(n).text` can be an argument of printf. */
struct lp_shown {
    char text[32];
};

struct lp_shown lp_show_count(uint64_t count);                /* 7,312,004 */
struct lp_shown lp_show_bytes(uint64_t bytes);                /* 1.50 MiB */
struct lp_shown lp_show_time(uint64_t nanoseconds);           /* 250 ms */
struct lp_shown lp_show_share(uint64_t part, uint64_t whole); /* 12.5% */

static inline const char *lp_plural(uint64_t count, const char *ending) {
    return count == 1 ? "" : ending;
}

/* Decimal digits and nothing else. */
bool lp_parse_count(const char *text, uint64_t *ret);

/* 250ms, 10s, 1.5 us or 2min, into nanoseconds. */
bool lp_parse_time(const char *text, uint64_t *ret);

/* 512, 512k, 512KiB or 1.5 MB, all in powers of 1024. */
bool lp_parse_size(const char *text, uint64_t *ret);
