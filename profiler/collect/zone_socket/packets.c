#include "profiler/collect/zone_socket/packets.h"

#include "base/buffer.h"
#include "base/memory.h"

enum type {
    ZONE_END = 0,
    ZONE_BEGIN = 1,
    FRAME = 3
};

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_MASK = 0xfc00,
    REPLACEMENT = 0xfffd
};

static void put_character(struct lp_buffer *out, uint32_t character) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    lp_buffer_put_fixed(out, leads[more] | character >> 6 * more, 1);
    while (more-- > 0)
        lp_buffer_put_fixed(out, 0x80 | (character >> 6 * more & 0x3f), 1);
}

/* A lone surrogate or a NUL becomes U+FFFD. */
static char *utf8_of(struct lp_cursor units) {
    struct lp_buffer text = {0};
    while (lp_cursor_left(&units) > 0) {
        uint32_t character = (uint32_t)lp_take_fixed(&units, 2);
        struct lp_cursor ahead = units;
        uint32_t next = (uint32_t)lp_take_fixed(&ahead, 2);
        if ((character & SURROGATE_MASK) == HIGH_SURROGATE && (next & SURROGATE_MASK) == LOW_SURROGATE) {
            character = 0x10000 + ((character - HIGH_SURROGATE) << 10) + (next - LOW_SURROGATE);
            units = ahead;
        } else if (character == 0 || character - HIGH_SURROGATE < 0x800) {
            character = REPLACEMENT;
        }
        put_character(&text, character);
    }
    lp_buffer_put_text(&text, "");
    return lp_buffer_take_text(&text);
}

static enum lp_packet_kind refuse(struct lp_packet *ret, char *reason) {
    ret->name = reason;
    return ret->kind = LP_PACKET_FAULTY;
}

/* What follows the name tells how wide the thread's id is. */
static enum lp_packet_kind read_payload(struct lp_cursor in, struct lp_packet *ret) {
    size_t size = lp_cursor_left(&in);
    uint64_t type = lp_take_fixed(&in, 1);
    if (size > 0 && type != ZONE_END && type != ZONE_BEGIN && type != FRAME)
        return refuse(ret, lp_format("a packet of the unknown type %u", (unsigned)type));
    struct lp_cursor name = lp_take_bytes(&in, type == FRAME && size == 1 ? 0 : 2 * lp_take_fixed(&in, 4));
    size_t width = lp_cursor_left(&in);
    if (in.failed || (width < 4 && (type != FRAME || width > 0)))
        return refuse(ret, lp_format("a packet that is too short for what it holds (%zu bytes)", size));
    if (width != 0 && width != 4 && width != 8)
        return refuse(ret, lp_format("a packet with a thread id of %zu bytes, and not of 4 or 8", width));
    uint64_t thread = lp_take_fixed(&in, width);
    ret->thread = width == 4 ? (int32_t)thread : (int64_t)thread;
    ret->name = type == ZONE_END ? NULL : utf8_of(name);
    return ret->kind = type == FRAME ? LP_PACKET_FRAME : type == ZONE_BEGIN ? LP_PACKET_BEGIN : LP_PACKET_END;
}

enum lp_packet_kind lp_take_packet(struct lp_cursor *in, struct lp_packet *ret) {
    struct lp_cursor rest = *in;
    uint32_t size = __builtin_bswap32((uint32_t)lp_take_fixed(&rest, LP_PACKET_HEADER_SIZE));
    if (size > LP_PACKET_SIZE_MAX)
        return refuse(ret, lp_format("a packet of %u bytes, where the most is %d; the length must be big-endian", size,
                                     LP_PACKET_SIZE_MAX));
    struct lp_cursor payload = lp_take_bytes(&rest, size);
    if (rest.failed)
        return LP_PACKET_INCOMPLETE;
    *in = rest;
    return read_payload(payload, ret);
}
