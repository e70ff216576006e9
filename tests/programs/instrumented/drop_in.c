// usage: drop_in WAY
// Calls Tracy's C API, on any system.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../frames.h"
#include "tracy_calls.h"

#define SOURCE(name) (&(const struct source){name, "a_function", "a_file.c", __LINE__, 0})

static const struct source *const STEP = &(const struct source){"step", "take_steps", "steps.c", 12, 0x102030};
static const struct source *const OUTER = SOURCE("outer"), *const INNER = SOURCE("inner"), *const MARK = SOURCE(NULL);
static char blocks[4][16];

static void once(const struct source *source) {
    TRACY(emit_zone_end)(TRACY(emit_zone_begin)(source, 1));
}

FRAME static void take_step(int i) {
    struct zone zone = TRACY(emit_zone_begin_callstack)(STEP, 10, 1);
    TRACY(emit_zone_text)(zone, "first and more", 5);
    TRACY(emit_zone_text_fmt)(zone, "%d of %s at %.1f", i, "three", 0.5);
    TRACY(emit_zone_value)(zone, UINT64_MAX - (uint64_t)i);
    TRACY(emit_zone_color)(zone, 0xff8000);
    TRACY(emit_zone_name)(zone, "renamed", 7);
    TRACY(emit_memory_alloc_callstack_named)(blocks[i], 16, 10, SECURE(1) "arena");
    TRACY(emit_zone_end)(zone);
}

FRAME static void show_frame(int i) {
    static uint8_t pixels[180][320][4];
    for (size_t at = 0; at < sizeof pixels; at++)
        ((uint8_t *)pixels)[at] = at % 4 == (size_t)i ? 255 : 0;
    TRACY(emit_frame_mark)(NULL);
    TRACY(emit_frame_image)(pixels, 320, 180, 0, 0);
    TRACY(emit_plot_int)("memory", 1024 << i);
}

static void all(void) {
    char name[] = "made up";
    TRACY(set_thread_name)("a name of more than 15 letters");
    TRACY(emit_message_appinfo)("about it", 5);
    TRACY(emit_plot_config)("memory", 1, 1, 0, 0xff);
    TRACY(emit_frame_mark_start)("loading");
    for (int i = 0; i < 3; i++) {
        take_step(i);
        show_frame(i);
        TRACY(emit_zone_end)(TRACY(emit_zone_begin)(OUTER, 0));
        const struct source *source = TRACY(alloc_srcloc_name)(7, "x.cs!", 4, "Main!", 4, name, 7, 0);
        memset(name, 'x', 4);
        TRACY(emit_zone_end)(TRACY(emit_zone_begin_alloc)(source, 1));
    }
    TRACY(emit_frame_mark_end)("loading");
    TRACY(emit_memory_alloc_named)(blocks[3], 4, SECURE(0) "arena");
    TRACY(emit_memory_free_named)(blocks[0], SECURE(0) "arena");
    TRACY(emit_memory_free_callstack_named)(blocks[1], 1, SECURE(1) "arena");
    TRACY(emit_memory_alloc)(blocks[0], 5);
    TRACY(emit_logString)(4, 0x00ff00, 10, 6, "failed badly");
    keep(blocks);
}

static void *finish_fiber(void *zone) {
    TRACY(fiber_enter)("job");
    once(INNER);
    TRACY(emit_zone_end)(*(struct zone *)zone);
    TRACY(fiber_leave)();
    return NULL;
}

static void fibers(void) {
    pthread_t thread;
    TRACY(fiber_enter)("job");
    struct zone zone = TRACY(emit_zone_begin)(OUTER, 1);
    TRACY(emit_logString)(2, 0, 0, 2, "hi");
    TRACY(fiber_leave)();
    once(STEP);
    pthread_create(&thread, NULL, finish_fiber, &zone);
    pthread_join(thread, NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_wanted;

FRAME static void take(void *lock) {
    TRACY(before_lock_lockable_ctx)(lock);
    is_wanted++;
    pthread_mutex_lock(&mutex);
    TRACY(after_lock_lockable_ctx)(lock);
    TRACY(mark_lockable_ctx)(lock, MARK);
}

static void release(void *lock) {
    pthread_mutex_unlock(&mutex);
    TRACY(after_unlock_lockable_ctx)(lock);
}

FRAME static void *contend(void *lock) {
    take(lock);
    release(lock);
    return NULL;
}

static void locks(void) {
    pthread_t thread;
    void *lock = TRACY(announce_lockable_ctx)(MARK), *table = TRACY(announce_shared_lockable_ctx)(OUTER);
    TRACY(custom_name_lockable_ctx)(lock, "the world", 9);
    for (int i = 0; i < 3; i++)
        contend(lock);
    take(lock);
    pthread_create(&thread, NULL, contend, lock);
    while (is_wanted < 5)
        usleep(1000);
    usleep(100000);
    release(lock);
    pthread_join(thread, NULL);
    TRACY(terminate_lockable_ctx)(lock);
    for (int has_it = 0; has_it < 2; has_it++)
        TRACY(after_try_lock_shared_shared_lockable_ctx)(table, has_it);
    TRACY(after_unlock_shared_shared_lockable_ctx)(table);
}

static void gpu_zone(const struct source *source, uint8_t context, uint16_t query, int64_t start, int64_t end) {
    TRACY(emit_gpu_zone_begin)((struct gpu_begin){source, query, context});
    TRACY(emit_gpu_zone_end)((struct gpu_end){(uint16_t)(query + 1), context});
    TRACY(emit_gpu_time)((struct gpu_time){end, (uint16_t)(query + 1), context});
    TRACY(emit_gpu_time)((struct gpu_time){start, query, context});
}

// Ticks of 2 ns; four query ids, and answers that come a frame late.
static void gpu(void) {
    TRACY(emit_gpu_new_context)((struct gpu_context){1000, 2, 0, 1, 2});
    TRACY(emit_gpu_context_name)((struct gpu_name){0, "graphics!", 8});
    for (int frame = 0; frame <= 100; frame++) {
        uint16_t query = (uint16_t)(65530 + 4 * frame);
        for (int i = 0; frame > 0 && i < 4; i++)
            TRACY(emit_gpu_time)((struct gpu_time){1000 + 1000 * frame + 100 * i, (uint16_t)(query - 4 + i), 0});
        for (int i = 0; frame < 100 && i < 2; i++)
            TRACY(emit_gpu_zone_begin)((struct gpu_begin){i ? INNER : OUTER, (uint16_t)(query + i), 0});
        for (int i = 2; frame < 100 && i < 4; i++)
            TRACY(emit_gpu_zone_end)((struct gpu_end){(uint16_t)(query + i), 0});
    }
    // The GPU's clock proves to run at half the rate.
    TRACY(emit_gpu_calibration)((struct gpu_calibration){201000, 800000, 0});
    gpu_zone(SOURCE("calibrated"), 0, 7, 201000, 201100);

    // A counter of 36 bits, which is then set anew.
    int64_t wrap = (int64_t)1 << 36;
    TRACY(emit_gpu_new_context)((struct gpu_context){wrap - 500, 1, 9, 0, 1});
    gpu_zone(SOURCE("wrapped"), 9, 7, wrap - 100, 50);
    TRACY(emit_gpu_time_sync)((struct gpu_sync){5 * wrap, 9});
    gpu_zone(SOURCE("synchronised"), 9, 7, 5 * wrap + 1000, 5 * wrap + 1010);
}

static void faults(void) {
    static const uint8_t pixels[5][5][4];
    struct zone outer = TRACY(emit_zone_begin)(OUTER, 1), inner = TRACY(emit_zone_begin)(INNER, 1);
    TRACY(emit_zone_value)(outer, 1);
    TRACY(emit_zone_end)(outer);
    TRACY(emit_zone_end)(inner);
    TRACY(fiber_leave)();
    TRACY(emit_frame_image)(pixels, 5, 5, 0, 0);
    for (uint8_t ago = 0; ago < 4; ago++)
        TRACY(emit_frame_image)(pixels, 4, 4, ago / 2, 0);
    TRACY(emit_frame_mark)("both");
    TRACY(emit_frame_mark_start)("both");
    TRACY(emit_frame_mark_start)("both");
    TRACY(emit_frame_mark_end)("both");
    TRACY(emit_plot)("RSS", -1);
    TRACY(emit_memory_discard)("no such pool");
    TRACY(emit_gpu_zone_end)((struct gpu_end){1, 3});
    TRACY(emit_gpu_new_context)((struct gpu_context){0, 1, 0, 0, 99});
    TRACY(emit_gpu_time)((struct gpu_time){5, 5, 0});
    TRACY(emit_gpu_zone_begin)((struct gpu_begin){SOURCE("never answered"), 1, 0});
    gpu_zone(INNER, 0, 3, 10, 20);
    TRACY(emit_gpu_zone_end)((struct gpu_end){2, 0});
    gpu_zone(SOURCE("backwards"), 0, 1, 40, 30);
    gpu_zone(STEP, 0, 1, 50, 55);
    TRACY(emit_gpu_zone_begin)((struct gpu_begin){SOURCE("never ended"), 1, 0});
}

static void lifetime(void) {
    printf("%d", TRACY(profiler_started)());
    for (int round = 0; round < 2; round++) {
        TRACY(startup_profiler)();
        printf("%d", TRACY(profiler_started)());
        once(OUTER);
        TRACY(shutdown_profiler)();
        printf("%d", TRACY(profiler_started)());
        once(INNER);
    }
}

static void await_viewer(void) {
    printf("%d\n", TRACY(connected)());
    fflush(stdout);
    while (!TRACY(connected)())
        usleep(1000);
    all();
}

static void many_sources(void) {
    for (int i = 0; i < 70000; i++) {
        char name[16];
        size_t size = (size_t)snprintf(name, sizeof name, "z%d", i);
        TRACY(emit_zone_end)(TRACY(emit_zone_begin_alloc)(TRACY(alloc_srcloc_name)(1, "", 0, "", 0, name, size, 0), 1));
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"all", all},       {"fibers", fibers},     {"locks", locks},        {"gpu", gpu},
                {"faults", faults}, {"lifetime", lifetime}, {"await", await_viewer}, {"many", many_sources}};
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return 0;
}
