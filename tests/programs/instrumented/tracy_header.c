// Written against Tracy's own header, of 0.13 or 0.14, to be run with its client and with limpet.
// That client listens on every interface and broadcasts. The linters may run where it is not installed.
#if __has_include(<tracy/TracyC.h>)

#include <pthread.h>
#include <stdio.h>
#include <tracy/TracyC.h>

#include "../testing.h"

static const char *const arena = "arena", *const loading = "loading", *const ticks = "ticks";
static char blocks[50][16];

FRAME static void step(int i) {
    char text[32];
    TracyCZoneNC(zone, "step", 0x123456, 1);
    TracyCZoneText(zone, text, (size_t)snprintf(text, sizeof text, "step %d", i));
    TracyCZoneValue(zone, (uint64_t)-i);
    if (i % 10 == 0) {
        TracyCZoneName(zone, "tenth", 5);
        TracyCZoneColor(zone, 0xff0000);
    }
    TracyCZoneS(inner, 10, i % 2);
    TracyCAllocN(blocks[i], 16, arena);
    TracyCZoneEnd(inner);
    if (i % 4 != 0)
        TracyCFreeN(blocks[i], arena);
    TracyCPlot("half", i / 2.0);
    TracyCPlotF("float", (float)i / 4);
    TracyCPlotI("bytes", i * 1024);
    TracyCZoneEnd(zone);
}

static void *work(void *unused) {
    TracyCSetThreadName("worker");
    TracyCZone(zone, 1);
    for (int i = 0; i < 50; i++) {
        step(i);
        TracyCFrameMark;
        if (i % 5 == 0)
            TracyCFrameMarkNamed(ticks);
    }
    TracyCZoneEnd(zone);
    return unused;
}

static void use_lock(void) {
    struct __tracy_lockable_context_data *lock;
    TracyCLockAnnounce(lock);
    TracyCLockCustomName(lock, "the world", 9);
    for (int i = 0; i < 3; i++) {
        TracyCLockBeforeLock(lock);
        TracyCLockAfterLock(lock);
        TracyCLockAfterUnlock(lock);
    }
    TracyCLockTerminate(lock);
}

static void use_gpu(void) {
    static const struct ___tracy_source_location_data location = {"draw", "use_gpu", __FILE__, __LINE__, 0};
    ___tracy_emit_gpu_new_context_serial((struct ___tracy_gpu_new_context_data){1000, 2.0F, 0, 0, 2});
    ___tracy_emit_gpu_zone_begin_serial((struct ___tracy_gpu_zone_begin_data){(uintptr_t)&location, 1, 0});
    ___tracy_emit_gpu_zone_end_serial((struct ___tracy_gpu_zone_end_data){2, 0});
    ___tracy_emit_gpu_time_serial((struct ___tracy_gpu_time_data){1100, 1, 0});
    ___tracy_emit_gpu_time_serial((struct ___tracy_gpu_time_data){1600, 2, 0});
}

int main(void) {
    static const uint32_t pixels[8 * 8] = {0xffffffff};
    pthread_t thread;
    alarm(100); // the client waits for a viewer for ever
    TracyCAppInfo("about", 5);
    TracyCPlotConfig("bytes", TracyPlotFormatMemory, 1, 0, 0);
    TracyCFrameMarkStart(loading);
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    TracyCFrameMarkEnd(loading);
    TracyCFrameImage(pixels, 8, 8, 2, 0);
    TracyCZoneEnd(
        ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc_name(7, "a.lua", 5, "f", 1, "made", 4, 0xff), 1));
    use_lock();
    use_gpu();
    TracyCMessageL("literal");
    TracyCMessage("counted!", 7);
    TracyCMessageLC("red", 0xff0000);
    TracyCMessageCS("blue, with a stack", 18, 0x0000ff, 10);
    return 0;
}

#endif
