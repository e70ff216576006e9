/* Writes Tracy's events, in compressed frames. An event is begun, and then its fields are put.
 * Ownership: borrows the connection. Context: the connection's thread. */
#pragma once

#include <string.h>

#include "profiler/feed/connection.h"
#include "profiler/feed/tracy/protocol.h"

enum {
    LP_TRACY_FRAME_SIZE = 256 * 1024,
    LP_TRACY_FIELDS_SIZE_MAX = 48,
    LP_TRACY_PAYLOAD_SIZE_MAX = LP_TRACY_FRAME_SIZE - LP_TRACY_FIELDS_SIZE_MAX,
    LP_TRACY_TEXT_SIZE_MAX = UINT16_MAX,

    /* The tick of time 0, which must be positive. */
    LP_TRACY_FIRST_TICK = 1000,
};

/* Tracy's times end at 2^47 ns, which is 39 hours. */
static const uint64_t LP_TRACY_SPAN_MAX = ((uint64_t)1 << 47) - ((uint64_t)1 << 32);

/* Most times are sent as the difference from the last one of their kind. */
enum lp_tracy_clock {
    LP_TRACY_THREAD_CLOCK,
    LP_TRACY_SERIAL_CLOCK,
    LP_TRACY_CPU_CLOCK,
    LP_TRACY_GPU_CLOCK,
    LP_TRACY_CLOCK_COUNT
};

struct lp_tracy_output {
    struct lp_connection *connection;
    struct lp_tracy_protocol protocol;
    uint64_t origin; /* the recording's time that is shown as 0 */
    uint64_t last_ticks[LP_TRACY_CLOCK_COUNT];
    uint32_t thread;
    size_t size;
    uint8_t frame[LP_TRACY_FRAME_SIZE];
    char packed[LP_TRACY_FRAME_SIZE + LP_TRACY_FRAME_SIZE / 128];
};

void lp_tracy_flush(struct lp_tracy_output *out);

/* Makes a viewer look at its queries and at whether it has everything, which it does only after a frame. */
void lp_tracy_keep_alive(struct lp_tracy_output *out);

/* The low `size` bytes, for up to 8. */
static inline void lp_tracy_put(struct lp_tracy_output *out, uint64_t value, size_t size) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the wire is little-endian");
    memcpy(out->frame + out->size, &value, sizeof value);
    out->size += size;
}

/* An event must lie in one frame. `payload_size` is what it has besides its few fields. */
static inline void lp_tracy_begin(struct lp_tracy_output *out, enum lp_tracy_row event, size_t payload_size) {
    if (LP_UNLIKELY(out->size + payload_size > LP_TRACY_PAYLOAD_SIZE_MAX))
        lp_tracy_flush(out);
    lp_tracy_put(out, out->protocol.of[event], 1);
}

static inline uint64_t lp_tracy_tick(const struct lp_tracy_output *out, uint64_t time) {
    return time - LP_MIN(time, out->origin) + LP_TRACY_FIRST_TICK;
}

static inline int64_t lp_tracy_advance(struct lp_tracy_output *out, enum lp_tracy_clock clock, uint64_t time) {
    uint64_t last = out->last_ticks[clock];
    return (int64_t)((out->last_ticks[clock] = lp_tracy_tick(out, time)) - last);
}

static inline void lp_tracy_put_time(struct lp_tracy_output *out, enum lp_tracy_clock clock, uint64_t time) {
    lp_tracy_put(out, (uint64_t)lp_tracy_advance(out, clock, time), 8);
}

/* Zones and messages belong to the thread that was selected last. */
static inline void lp_tracy_select_thread(struct lp_tracy_output *out, uint32_t thread) {
    if (LP_LIKELY(out->thread == thread))
        return;
    lp_tracy_begin(out, LP_TRACY_THREAD_CONTEXT, 0);
    lp_tracy_put(out, out->thread = thread, 4);
    out->last_ticks[LP_TRACY_THREAD_CLOCK] = 0;
}

/* Begins a zone's start or end, and puts its time. */
void lp_tracy_begin_zone_event(struct lp_tracy_output *out, enum lp_tracy_row event, uint64_t time);

void lp_tracy_send_sample(struct lp_tracy_output *out, uint32_t thread, uint64_t time);

/* LP_TRACY_FIRST_STRING or LP_TRACY_SECOND_STRING, for the event that follows. A text is cut to what Tracy can take. */
void lp_tracy_send_string(struct lp_tracy_output *out, enum lp_tracy_row which, const char *text);

void lp_tracy_send_keyed_text(struct lp_tracy_output *out, enum lp_tracy_row event, uint64_t key, const char *text);

/* `width` is that of the length. pre: the bytes fit that and LP_TRACY_PAYLOAD_SIZE_MAX. */
void lp_tracy_send_keyed(struct lp_tracy_output *out, enum lp_tracy_row event, uint64_t key, struct lp_cursor bytes,
                         size_t width);

/* Like lp_tracy_begin(), for an event whose number is `variant` above that of `event`. */
void lp_tracy_begin_variant(struct lp_tracy_output *out, enum lp_tracy_row event, uint8_t variant, size_t payload_size);
