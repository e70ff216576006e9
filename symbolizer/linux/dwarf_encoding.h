/* DWARF's own encodings, for the tables that limpet reads without libdw. Context: as for base/cursor.h. */
#pragma once

#include <string.h>

#include "base/cursor.h"

/* Signed LEB128, wrapped so that adding it does the right thing. */
static inline uint64_t lp_take_signed_varint(struct lp_cursor *in) {
    const uint8_t *start = in->at;
    uint64_t value = lp_take_varint(in);
    size_t bits = 7 * (size_t)(in->at - start);
    return !in->failed && bits < 64 && in->at[-1] & 0x40 ? value | UINT64_MAX << bits : value;
}

/* A string with its NUL. Borrowed from the cursor's bytes; empty if it has no end. */
static inline const char *lp_take_string(struct lp_cursor *in) {
    const char *text = (const char *)in->at;
    size_t left = lp_cursor_left(in);
    lp_take_bytes(in, (left ? strnlen(text, left) : 0) + 1);
    return in->failed ? "" : text;
}

/* A length, then that many bytes. The length's form tells whether offsets in them have 4 bytes or 8. */
static inline struct lp_cursor lp_take_dwarf_unit(struct lp_cursor *in, size_t *offset_size) {
    uint64_t length = lp_take_fixed(in, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return lp_take_bytes(in, length == UINT32_MAX ? lp_take_fixed(in, 8) : length);
}
