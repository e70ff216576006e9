/* Frames, plots and messages. */
#include "agent/tracy/client.h"

static void send_named(enum lp_note_kind kind, const char *name, uint64_t value) {
    lp_tracy_send((struct lp_note){kind, {value}, name, LP_UP_TO_NUL});
}

static void mark_frame(const char *name) {
    send_named(LP_NOTE_FRAME, name, 0);
}

static void begin_frame(const char *name) {
    send_named(LP_NOTE_FRAME_BEGIN, name, 0);
}

static void end_frame(const char *name) {
    send_named(LP_NOTE_FRAME_END, name, 0);
}

/* One that cannot be used goes without its pixels, to be counted. */
static void send_image(const char *pixels, uint16_t width, uint16_t height, uint8_t frames_ago, int32_t is_flipped) {
    size_t size = pixels && lp_image_is_usable(width, height) ? (size_t)width * height * 4 : 0, sent = 0;
    do {
        size_t part = lp_least(size - sent, LP_NOTE_TEXT_SIZE_MAX);
        lp_tracy_send((struct lp_note){LP_NOTE_IMAGE,
                                       {(uint64_t)width << 16 | height, (uint64_t)frames_ago << 1 | !!is_flipped, sent},
                                       size ? pixels + sent : NULL,
                                       part});
        sent += part;
    } while (sent < size);
}

static void plot(const char *name, double value) {
    send_named(LP_NOTE_PLOT, name, lp_word_at((uintptr_t)&value));
}

static void plot_float(const char *name, float value) {
    plot(name, value);
}

static void plot_integer(const char *name, int64_t value) {
    plot(name, (double)value);
}

static void style_plot(const char *name, int32_t format, int32_t has_steps, int32_t is_filled, uint32_t colour) {
    uint64_t flags = (has_steps ? 1U : 0) | (is_filled ? 2U : 0);
    lp_tracy_send((struct lp_note){LP_NOTE_PLOT_STYLE, {(uint32_t)format, flags, colour}, name, LP_UP_TO_NUL});
}

static void send_app_info(const char *text, size_t size) {
    lp_tracy_send((struct lp_note){LP_NOTE_APP_INFO, .text = text, size});
}

static LP_ALWAYS_INLINE void send_message(int8_t severity, uint32_t colour, int32_t depth, size_t size,
                                          const char *text) {
    lp_tracy_send(
        (struct lp_note){LP_NOTE_MESSAGE, {(uint64_t)severity, colour}, text, size, NULL, LP_TRACY_FRAME_IF(depth)});
}

static void log_counted(int8_t severity, uint32_t colour, int32_t depth, size_t size, const char *text) {
    send_message(severity, colour, depth, size, text);
}

static void log_literal(int8_t severity, uint32_t colour, int32_t depth, const char *text) {
    send_message(severity, colour, depth, LP_UP_TO_NUL, text);
}

/* These four are those of 0.13 and before. */
static void say_counted(const char *text, size_t size, int32_t depth) {
    send_message(LIMPET_INFO, 0, depth, size, text);
}

static void say_literal(const char *text, int32_t depth) {
    send_message(LIMPET_INFO, 0, depth, LP_UP_TO_NUL, text);
}

static void say_counted_in_colour(const char *text, size_t size, uint32_t colour, int32_t depth) {
    send_message(LIMPET_INFO, colour, depth, size, text);
}

static void say_literal_in_colour(const char *text, uint32_t colour, int32_t depth) {
    send_message(LIMPET_INFO, colour, depth, LP_UP_TO_NUL, text);
}

#define FUNCTIONS(X)                                                                                                   \
    X(emit_frame_mark, mark_frame)                                                                                     \
    X(emit_frame_mark_start, begin_frame)                                                                              \
    X(emit_frame_mark_end, end_frame)                                                                                  \
    X(emit_frame_image, send_image)                                                                                    \
    X(emit_plot, plot)                                                                                                 \
    X(emit_plot_float, plot_float)                                                                                     \
    X(emit_plot_int, plot_integer)                                                                                     \
    X(emit_plot_config, style_plot)                                                                                    \
    X(emit_message_appinfo, send_app_info)                                                                             \
    X(emit_logString, log_counted)                                                                                     \
    X(emit_logStringL, log_literal)                                                                                    \
    X(emit_message, say_counted)                                                                                       \
    X(emit_messageL, say_literal)                                                                                      \
    X(emit_messageC, say_counted_in_colour)                                                                            \
    X(emit_messageLC, say_literal_in_colour)
LP_TRACY_OFFER(lp_tracy_notes, FUNCTIONS)
