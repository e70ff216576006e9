/* The checked reader that bytes from outside pass through. A read past the end gives zeros and sets `failed`, which
 * stays set, so a parser checks once after a group of reads.
 * Ownership: borrows the bytes. Context: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

struct lp_cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct lp_cursor lp_cursor_over(const void *bytes, size_t size) {
    const uint8_t *start = bytes;
    return (struct lp_cursor){.at = start, .end = size ? start + size : start};
}

static inline size_t lp_cursor_left(const struct lp_cursor *in) {
    return (size_t)(in->end - in->at);
}

static inline void lp_cursor_fail(struct lp_cursor *in) {
    in->at = in->end;
    in->failed = true;
}

uint64_t lp_take_long_varint(struct lp_cursor *in);

/* Unsigned LEB128. */
static inline uint64_t lp_take_varint(struct lp_cursor *in) {
    if (LP_LIKELY(in->at < in->end && *in->at < 0x80))
        return *in->at++;
    return lp_take_long_varint(in);
}

/* A varint that must be less than `bound`, such as an index. */
uint64_t lp_take_below(struct lp_cursor *in, uint64_t bound);

/* An integer of up to 8 bytes, least significant first. */
uint64_t lp_take_fixed(struct lp_cursor *in, size_t size);

/* The next `size` bytes as a cursor of their own; an empty one if they are not there. */
struct lp_cursor lp_take_bytes(struct lp_cursor *in, uint64_t size);

/* A varint length, then that many bytes. */
struct lp_cursor lp_take_sized(struct lp_cursor *in);
