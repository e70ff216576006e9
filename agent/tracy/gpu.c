/* GPU contexts and zones. The structs are passed by value. */
#include "agent/tracy/client.h"

struct new_context {
    uint64_t ticks;
    uint32_t period; /* a float */
    uint8_t context, flags, api;
};

struct context_name {
    uint8_t context;
    const char *name;
    uint16_t size;
};

struct beginning {
    const struct limpet_source *source;
    uint16_t query;
    uint8_t context;
};

struct beginning_with_stack {
    const struct limpet_source *source;
    int32_t depth;
    uint16_t query;
    uint8_t context;
};

struct ending {
    uint16_t query;
    uint8_t context;
};

struct answer {
    uint64_t ticks;
    uint16_t query;
    uint8_t context;
};

struct synchronisation {
    uint64_t ticks;
    uint8_t context;
};

struct calibration {
    uint64_t ticks, cpu_time;
    uint8_t context;
};

static void add_context(struct new_context it) {
    lp_tracy_send((struct lp_note){LP_NOTE_GPU_CONTEXT, {it.context, it.ticks, (uint64_t)it.api << 32 | it.period}});
}

static void name_context(struct context_name it) {
    lp_tracy_send((struct lp_note){LP_NOTE_GPU_NAME, {it.context}, it.name, it.size});
}

static void begin(struct beginning it) {
    lp_tracy_send((struct lp_note){LP_NOTE_GPU_BEGIN, {it.context, it.query}, .source = it.source});
}

static void begin_with_stack(struct beginning_with_stack it) {
    lp_tracy_send(
        (struct lp_note){LP_NOTE_GPU_BEGIN, {it.context, it.query}, .source = it.source, LP_TRACY_FRAME_IF(it.depth)});
}

static void end(struct ending it) {
    lp_tracy_send((struct lp_note){LP_NOTE_GPU_END, {it.context, it.query}});
}

static void give_time(struct answer it) {
    lp_tracy_send((struct lp_note){LP_NOTE_GPU_TIME, {it.context, it.query, it.ticks}});
}

static void synchronise(struct synchronisation it) {
    lp_tracy_send((struct lp_note){LP_NOTE_GPU_SYNC, {it.context, it.ticks}});
}

static void calibrate(struct calibration it) {
    lp_tracy_send((struct lp_note){LP_NOTE_GPU_CALIBRATION, {it.context, it.ticks, it.cpu_time}});
}

/* All records are put in order between threads, so the serial forms are no different. */
#define BOTH(X, name, function) X(emit_gpu_##name, function) X(emit_gpu_##name##_serial, function)
#define FUNCTIONS(X)                                                                                                   \
    BOTH(X, new_context, add_context)                                                                                  \
    BOTH(X, context_name, name_context)                                                                                \
    BOTH(X, zone_begin, begin)                                                                                         \
    BOTH(X, zone_begin_alloc, begin)                                                                                   \
    BOTH(X, zone_begin_callstack, begin_with_stack)                                                                    \
    BOTH(X, zone_begin_alloc_callstack, begin_with_stack)                                                              \
    BOTH(X, zone_end, end)                                                                                             \
    BOTH(X, time, give_time)                                                                                           \
    BOTH(X, time_sync, synchronise)                                                                                    \
    BOTH(X, calibration, calibrate)
LP_TRACY_OFFER(lp_tracy_gpu, FUNCTIONS)
