/* A checked reader for unwind tables, which a damaged binary could make point anywhere. A read outside the bounds
 * gives zero and sets `failed`, which stays set. Context: signal-safe. */
#pragma once

#include "agent/guest.h"

struct lp_reader {
    uintptr_t at, end;
    bool failed;
};

static inline void lp_reader_fail(struct lp_reader *in) {
    in->at = in->end;
    in->failed = true;
}

/* Reads from `at` to the end of `bounds`. */
static inline struct lp_reader lp_reader_at(struct lp_range bounds, uintptr_t at) {
    return lp_range_has(bounds, at) ? (struct lp_reader){at, bounds.end, false} : (struct lp_reader){.failed = true};
}

/* The next `size` bytes as a reader of their own. */
static inline struct lp_reader lp_read_part(struct lp_reader *in, uint64_t size) {
    if (size > in->end - in->at) {
        lp_reader_fail(in);
        return *in;
    }
    in->at += size;
    return (struct lp_reader){in->at - size, in->at, in->failed};
}

/* Little-endian, of up to 8 bytes. */
static inline uint64_t lp_read_fixed(struct lp_reader *in, size_t size) {
    uint64_t value = 0;
    struct lp_reader part = lp_read_part(in, size);
    if (!part.failed && part.at)
        __builtin_memcpy(&value, (const void *)part.at, size);
    return value;
}

static inline uint8_t lp_read_byte(struct lp_reader *in) {
    return (uint8_t)lp_read_fixed(in, 1);
}

static inline uint64_t lp_read_leb(struct lp_reader *in, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = lp_read_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && (byte & 0x40) ? value | UINT64_MAX << shift << 7 : value;
    }
    lp_reader_fail(in);
    return 0;
}

static inline uint64_t lp_read_uleb(struct lp_reader *in) {
    return lp_read_leb(in, false);
}

/* In two's complement, so that arithmetic on nonsense wraps and is never undefined. */
static inline uint64_t lp_read_sleb(struct lp_reader *in) {
    return lp_read_leb(in, true);
}
