#include <stdarg.h>

#include "agent/tracy/kept_sources.h"
#include "zone_context.h"

/* Tracy's handle is for one use, which frees it. This one is a lasting source, so the two kinds of zone are alike. */
static const struct limpet_source *keep_named_source(uint32_t line, const char *file, size_t file_size,
                                                     const char *function, size_t function_size, const char *name,
                                                     size_t name_size, uint32_t colour) {
    const struct lp_counted_text texts[] = {{name, name_size}, {function, function_size}, {file, file_size}};
    return lp_kept_source(lp_keep_source(texts, line, colour));
}

static const struct limpet_source *keep_source(uint32_t line, const char *file, size_t file_size, const char *function,
                                               size_t function_size, uint32_t colour) {
    return keep_named_source(line, file, file_size, function, function_size, NULL, 0, colour);
}

static LP_ALWAYS_INLINE struct lp_zone_context begin_from(const struct limpet_source *source, int32_t is_active,
                                                          uintptr_t frame) {
    const struct lp_instrumentation *agent = lp_tracy_agent();
    bool is_wanted = LP_LIKELY(agent) && LP_LIKELY(is_active) && LP_LIKELY(source) && agent->common->is_on;
    return lp_zone_context(is_wanted ? agent->begin(source, frame) : 0);
}

static struct lp_zone_context begin(const struct limpet_source *source, int32_t is_active) {
    return begin_from(source, is_active, 0);
}

static struct lp_zone_context begin_with_stack(const struct limpet_source *source, int32_t depth, int32_t is_active) {
    return begin_from(source, is_active, LP_TRACY_FRAME_IF(depth));
}

/* The first word of a context: the token, below whether it is active. */
static uint32_t token_of(uint64_t context) {
    return context >> 32 ? (uint32_t)context : 0;
}

static void end(uint64_t context) {
    const struct lp_instrumentation *agent = atomic_load_explicit(&lp_tracy_found_agent, memory_order_acquire);
    if (LP_LIKELY(agent && token_of(context)))
        agent->end(token_of(context));
}

static void describe(enum lp_note_kind kind, uint64_t context, uint64_t value, uint64_t text, size_t size) {
    if (token_of(context))
        lp_tracy_send((struct lp_note){kind, {token_of(context), value, true}, (const char *)text, size});
}

/* In these, `a` is the second word of a wide context, or else the first argument after the context. */
static void describe_by_text(enum lp_note_kind kind, uint64_t context, uint64_t a, uint64_t b, uint64_t c) {
    describe(kind, context, 0, a == LP_WIDE_CONTEXT ? b : a, a == LP_WIDE_CONTEXT ? c : b);
}

static void give_text(uint64_t context, uint64_t a, uint64_t b, uint64_t c) {
    describe_by_text(LP_NOTE_ZONE_TEXT, context, a, b, c);
}

static void give_name(uint64_t context, uint64_t a, uint64_t b, uint64_t c) {
    describe_by_text(LP_NOTE_ZONE_NAME, context, a, b, c);
}

static void give_colour(uint64_t context, uint64_t a, uint64_t b) {
    describe(LP_NOTE_ZONE_COLOUR, context, (uint32_t)(a == LP_WIDE_CONTEXT ? b : a), 0, 0);
}

static void give_value(uint64_t context, uint64_t a, uint64_t b) {
    describe(LP_NOTE_ZONE_VALUE, context, a == LP_WIDE_CONTEXT ? b : a, 0, 0);
}

__attribute__((format(LP_PRINTF_STYLE, 3, 0))) static void describe_by_format(enum lp_note_kind kind, uint64_t context,
                                                                              const char *format, va_list arguments) {
    if (!token_of(context))
        return;
    if ((uintptr_t)format == LP_WIDE_CONTEXT)
        format = va_arg(arguments, const char *);
    char text[2048];
    if (vsnprintf(text, sizeof text, format, arguments) >= 0)
        describe(kind, context, 0, (uintptr_t)text, LP_UP_TO_NUL);
}

__attribute__((format(LP_PRINTF_STYLE, 2, 3))) static void format_text(uint64_t context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe_by_format(LP_NOTE_ZONE_TEXT, context, format, arguments);
    va_end(arguments);
}

__attribute__((format(LP_PRINTF_STYLE, 2, 3))) static void format_name(uint64_t context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe_by_format(LP_NOTE_ZONE_NAME, context, format, arguments);
    va_end(arguments);
}

static void enter_fiber(const char *name) {
    lp_tracy_send((struct lp_note){LP_NOTE_FIBER, {(uintptr_t)name}, name, LP_UP_TO_NUL});
}

static void leave_fiber(void) {
    enter_fiber(NULL);
}

#define FUNCTIONS(X)                                                                                                   \
    X(alloc_srcloc, keep_source)                                                                                       \
    X(alloc_srcloc_name, keep_named_source)                                                                            \
    X(emit_zone_begin, begin)                                                                                          \
    X(emit_zone_begin_alloc, begin)                                                                                    \
    X(emit_zone_begin_callstack, begin_with_stack)                                                                     \
    X(emit_zone_begin_alloc_callstack, begin_with_stack)                                                               \
    X(emit_zone_end, end)                                                                                              \
    X(emit_zone_text, give_text)                                                                                       \
    X(emit_zone_text_fmt, format_text)                                                                                 \
    X(emit_zone_name, give_name)                                                                                       \
    X(emit_zone_name_fmt, format_name)                                                                                 \
    X(emit_zone_color, give_colour)                                                                                    \
    X(emit_zone_value, give_value)                                                                                     \
    X(fiber_enter, enter_fiber)                                                                                        \
    X(fiber_leave, leave_fiber)
LP_TRACY_OFFER(lp_tracy_zones, FUNCTIONS)
