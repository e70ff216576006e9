#include "profiler/feed/tracy/output.h"

#include <lz4.h>

_Static_assert(sizeof((struct lp_tracy_output *)0)->packed >= 4 + LZ4_COMPRESSBOUND(LP_TRACY_FRAME_SIZE),
               "any frame must fit when it is packed");

static void send_frame(struct lp_tracy_output *out) {
    int32_t size = LZ4_compress_default((const char *)out->frame, out->packed + sizeof size, (int)out->size,
                                        (int)(sizeof out->packed - sizeof size));
    memcpy(out->packed, &size, sizeof size);
    lp_connection_send(out->connection, out->packed, sizeof size + (size_t)size);
}

void lp_tracy_flush(struct lp_tracy_output *out) {
    if (out->size > 0 && !out->connection->has_ended) {
        send_frame(out);
        lp_connection_note_progress(out->connection);
    }
    out->size = 0;
}

void lp_tracy_keep_alive(struct lp_tracy_output *out) {
    lp_tracy_flush(out);
    lp_tracy_begin(out, LP_TRACY_KEEP_ALIVE, 0);
    send_frame(out);
    out->size = 0;
}

/* The event's number goes up by one for 32 bits and by two for 16, and each form counts on from the
 * narrower one's end. */
struct form {
    uint64_t value;
    uint8_t size, variant;
};

static struct form form_of(const struct lp_tracy_output *out, int64_t delta) {
    const int64_t narrow = 1 << 16, wide = narrow + ((int64_t)1 << 32);
    if (!out->protocol.of[LP_TRACY_HAS_SHORT_FORMS] || delta < 0)
        return (struct form){(uint64_t)delta, 8};
    if (delta < narrow)
        return (struct form){(uint64_t)delta, 2, 2};
    return delta < wide ? (struct form){(uint64_t)(delta - narrow), 4, 1} : (struct form){(uint64_t)(delta - wide), 8};
}

void lp_tracy_begin_variant(struct lp_tracy_output *out, enum lp_tracy_row event, uint8_t variant,
                            size_t payload_size) {
    lp_tracy_begin(out, event, payload_size);
    out->frame[out->size - 1] += variant;
}

void lp_tracy_begin_zone_event(struct lp_tracy_output *out, enum lp_tracy_row event, uint64_t time) {
    struct form form = form_of(out, lp_tracy_advance(out, LP_TRACY_THREAD_CLOCK, time));
    lp_tracy_begin_variant(out, event, form.variant, 0);
    lp_tracy_put(out, form.value, form.size);
}

void lp_tracy_send_sample(struct lp_tracy_output *out, uint32_t thread, uint64_t time) {
    struct form form = form_of(out, lp_tracy_advance(out, LP_TRACY_CPU_CLOCK, time));
    bool is_thread_first = out->protocol.of[LP_TRACY_HAS_SHORT_FORMS];
    lp_tracy_begin_variant(out, LP_TRACY_SAMPLE, form.variant, 0);
    lp_tracy_put(out, thread, is_thread_first ? 4 : 0);
    lp_tracy_put(out, form.value, form.size);
    lp_tracy_put(out, thread, is_thread_first ? 0 : 4);
}

static void put_bytes(struct lp_tracy_output *out, const void *bytes, size_t size) {
    memcpy(out->frame + out->size, bytes, size);
    out->size += size;
}

void lp_tracy_send_string(struct lp_tracy_output *out, enum lp_tracy_row which, const char *text) {
    size_t length = strnlen(text, LP_TRACY_TEXT_SIZE_MAX),
           narrow = out->protocol.of[LP_TRACY_HAS_SHORT_FORMS] ? 256 : 0;
    lp_tracy_begin_variant(out, which, length < narrow ? 2 : 0, length);
    lp_tracy_put(out, length < narrow ? length : length - narrow, length < narrow ? 1 : 2);
    put_bytes(out, text, length);
}

void lp_tracy_send_keyed(struct lp_tracy_output *out, enum lp_tracy_row event, uint64_t key, struct lp_cursor bytes,
                         size_t width) {
    size_t size = lp_cursor_left(&bytes);
    lp_tracy_begin(out, event, size);
    lp_tracy_put(out, key, 8);
    lp_tracy_put(out, size, width);
    put_bytes(out, bytes.at, size);
}

void lp_tracy_send_keyed_text(struct lp_tracy_output *out, enum lp_tracy_row event, uint64_t key, const char *text) {
    lp_tracy_send_keyed(out, event, key, lp_cursor_over(text, strnlen(text, LP_TRACY_TEXT_SIZE_MAX)), 2);
}
