#include "base/cursor.h"

uint64_t lp_take_long_varint(struct lp_cursor *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    lp_cursor_fail(in);
    return 0;
}

uint64_t lp_take_below(struct lp_cursor *in, uint64_t bound) {
    uint64_t value = lp_take_varint(in);
    if (value < bound)
        return value;
    lp_cursor_fail(in);
    return 0;
}

uint64_t lp_take_fixed(struct lp_cursor *in, size_t size) {
    struct lp_cursor bytes = lp_take_bytes(in, size);
    uint64_t value = 0;
    for (size_t i = 0; i < lp_cursor_left(&bytes); i++)
        value |= (uint64_t)bytes.at[i] << (8 * i);
    return value;
}

struct lp_cursor lp_take_bytes(struct lp_cursor *in, uint64_t size) {
    if (size > lp_cursor_left(in)) {
        lp_cursor_fail(in);
        return *in;
    }
    struct lp_cursor part = lp_cursor_over(in->at, size);
    in->at = part.end;
    return part;
}

struct lp_cursor lp_take_sized(struct lp_cursor *in) {
    return lp_take_bytes(in, lp_take_varint(in));
}
