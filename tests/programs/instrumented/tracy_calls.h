// As much of Tracy's C API as the tests call, so that they need no Tracy. The macro OLD gives that of 0.13, and WIDE
// the zone context of 0.14 with TRACY_ON_DEMAND.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TRACY(name) ___tracy_##name

#ifdef OLD
#define SECURE(value) value,
#else
#define SECURE(value)
#endif

struct source {
    const char *name, *function, *file;
    uint32_t line, colour;
};

struct zone {
    uint32_t id;
    int32_t is_active;
#ifdef WIDE
    uint64_t connection;
#endif
};

struct gpu_context {
    int64_t ticks;
    float period;
    uint8_t context, flags, api;
};

struct gpu_name {
    uint8_t context;
    const char *name;
    uint16_t size;
};

struct gpu_begin {
    const struct source *source;
    uint16_t query;
    uint8_t context;
};

struct gpu_end {
    uint16_t query;
    uint8_t context;
};

struct gpu_time {
    int64_t ticks;
    uint16_t query;
    uint8_t context;
};

struct gpu_sync {
    int64_t ticks;
    uint8_t context;
};

struct gpu_calibration {
    int64_t ticks, cpu_time;
    uint8_t context;
};

void TRACY(startup_profiler)(void);
void TRACY(shutdown_profiler)(void);
int32_t TRACY(profiler_started)(void);
int32_t TRACY(connected)(void);
void TRACY(set_thread_name)(const char *name);
void TRACY(fiber_enter)(const char *name);
void TRACY(fiber_leave)(void);

const struct source *TRACY(alloc_srcloc_name)(uint32_t line, const char *file, size_t file_size, const char *function,
                                              size_t function_size, const char *name, size_t name_size,
                                              uint32_t colour);
struct zone TRACY(emit_zone_begin)(const struct source *source, int32_t is_active);
struct zone TRACY(emit_zone_begin_callstack)(const struct source *source, int32_t depth, int32_t is_active);
struct zone TRACY(emit_zone_begin_alloc)(const struct source *source, int32_t is_active);
void TRACY(emit_zone_end)(struct zone zone);
void TRACY(emit_zone_text)(struct zone zone, const char *text, size_t size);
void TRACY(emit_zone_text_fmt)(struct zone zone, const char *format, ...);
void TRACY(emit_zone_name)(struct zone zone, const char *text, size_t size);
void TRACY(emit_zone_color)(struct zone zone, uint32_t colour);
void TRACY(emit_zone_value)(struct zone zone, uint64_t value);

void TRACY(emit_memory_alloc)(const void *block, size_t size);
void TRACY(emit_memory_alloc_callstack_named)(const void *block, size_t size, int32_t depth,
                                              SECURE(int32_t) const char *);
void TRACY(emit_memory_alloc_named)(const void *block, size_t size, SECURE(int32_t) const char *pool);
void TRACY(emit_memory_free_named)(const void *block, SECURE(int32_t) const char *pool);
void TRACY(emit_memory_free_callstack_named)(const void *block, int32_t depth, SECURE(int32_t) const char *pool);
void TRACY(emit_memory_discard)(const char *pool);

void TRACY(emit_frame_mark)(const char *name);
void TRACY(emit_frame_mark_start)(const char *name);
void TRACY(emit_frame_mark_end)(const char *name);
void TRACY(emit_frame_image)(const void *pixels, uint16_t width, uint16_t height, uint8_t ago, int32_t is_flipped);
void TRACY(emit_plot)(const char *name, double value);
void TRACY(emit_plot_int)(const char *name, int64_t value);
void TRACY(emit_plot_config)(const char *name, int32_t format, int32_t has_steps, int32_t is_filled, uint32_t colour);
void TRACY(emit_message_appinfo)(const char *text, size_t size);
void TRACY(emit_logString)(int8_t severity, int32_t colour, int32_t depth, size_t size, const char *text);

void TRACY(emit_gpu_new_context)(struct gpu_context);
void TRACY(emit_gpu_context_name)(struct gpu_name);
void TRACY(emit_gpu_zone_begin)(struct gpu_begin);
void TRACY(emit_gpu_zone_end)(struct gpu_end);
void TRACY(emit_gpu_time)(struct gpu_time);
void TRACY(emit_gpu_time_sync)(struct gpu_sync);
void TRACY(emit_gpu_calibration)(struct gpu_calibration);

void *TRACY(announce_lockable_ctx)(const struct source *source);
void *TRACY(announce_shared_lockable_ctx)(const struct source *source);
void TRACY(custom_name_lockable_ctx)(void *lock, const char *name, size_t size);
int32_t TRACY(before_lock_lockable_ctx)(void *lock);
void TRACY(after_lock_lockable_ctx)(void *lock);
void TRACY(after_unlock_lockable_ctx)(void *lock);
void TRACY(mark_lockable_ctx)(void *lock, const struct source *source);
void TRACY(terminate_lockable_ctx)(void *lock);
void TRACY(after_try_lock_shared_shared_lockable_ctx)(void *lock, int32_t has_it);
void TRACY(after_unlock_shared_shared_lockable_ctx)(void *lock);
