/* A growable run of bytes, and the encodings that base/cursor.h reads back. A zeroed one is empty.
 * Ownership: the buffer owns its storage. Context: one thread at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

enum {
    LP_VARINT_MAX = 10
};

struct lp_buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

/* Makes room for `extra` more bytes, and returns where they go. The size stays as it is. */
uint8_t *lp_buffer_reserve(struct lp_buffer *buffer, size_t extra);

void lp_buffer_put(struct lp_buffer *buffer, const void *bytes, size_t size);
void lp_buffer_put_varint(struct lp_buffer *buffer, uint64_t value);

/* A varint length, then the bytes. */
void lp_buffer_put_sized(struct lp_buffer *buffer, const void *bytes, size_t size);

/* The low `size` bytes of `value`, least significant first. */
void lp_buffer_put_fixed(struct lp_buffer *buffer, uint64_t value, size_t size);

/* Appends text and keeps a NUL behind the contents, which the size does not count. */
void lp_buffer_put_text(struct lp_buffer *buffer, const char *text);

/* Hands over the contents as a string that the caller frees, and leaves the buffer empty. */
char *lp_buffer_take_text(struct lp_buffer *buffer);

/* Leaves the buffer empty and usable. */
void lp_buffer_deinit(struct lp_buffer *buffer);

/* Writes unsigned LEB128 and returns the end. pre: there is room for LP_VARINT_MAX bytes. */
static inline uint8_t *lp_write_varint(uint8_t *at, uint64_t value) {
    for (; LP_UNLIKELY(value >= 0x80); value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Folds a wrapped difference so that small ones of either sign make short varints. */
static inline uint64_t lp_zigzag(uint64_t difference) {
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t lp_unzigzag(uint64_t folded) {
    return folded >> 1 ^ -(folded & 1);
}
