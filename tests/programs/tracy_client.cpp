// Uses Tracy's own client, which listens on every interface and broadcasts: run it only in a network of its own.
// The linters may run where that client is not installed.
#if __has_include(<tracy/Tracy.hpp>)

#include <mutex>
#include <shared_mutex>
#include <thread>
#include <tracy/Tracy.hpp>
#include <tracy/TracyC.h>

#include "testing.h"

static const char *const arena = "arena";
static const char *const loading = "loading";
static char blocks[100][16];

INLINED void allocate(int i) {
    TracyAllocS(blocks[i], 16, 20);
}

FRAME static void step(int i) {
    ZoneScopedNS("step", 20);
    ZoneText("text", 4);
    ZoneValue(i);
    allocate(i);
    if (i % 4 != 0)
        TracyFree(blocks[i]);
    TracyPlot("steps", int64_t{i});
}

FRAME static void work() {
    tracy::SetThreadName("worker");
    ZoneScoped;
    for (int i = 0; i < 100; i++)
        step(i);
}

FRAME static void use_locks() {
    TracyLockable(std::mutex, plain);
    TracySharedLockable(std::shared_mutex, table);
    LockableName(table, "the table", 9);
    for (int i = 0; i < 5; i++) {
        std::lock_guard<LockableBase(std::mutex)> guard(plain);
        LockMark(plain);
        std::shared_lock<SharedLockableBase(std::shared_mutex)> reader(table);
    }
}

FRAME static void use_gpu() {
    static const ___tracy_source_location_data location = {"draw", "use_gpu", __FILE__, __LINE__, 0};
    ___tracy_emit_gpu_new_context_serial({1000, 2.0F, 0, 0, 2});
    ___tracy_emit_gpu_zone_begin_serial({reinterpret_cast<uintptr_t>(&location), 1, 0});
    ___tracy_emit_gpu_zone_end_serial({2, 0});
    ___tracy_emit_gpu_time_serial({1100, 1, 0});
    ___tracy_emit_gpu_time_serial({1600, 2, 0});
}

int main() {
    alarm(100); // the client waits for a viewer for ever
    TracyAppInfo("about", 5);
    TracyPlotConfig("bytes", tracy::PlotFormatType::Memory, false, true, 0);
    TracyPlot("bytes", 2.5);
    FrameMarkStart(loading);
    std::thread(work).join();
    FrameMarkEnd(loading);
    for (int i = 0; i < 3; i++) {
        ZoneTransientN(zone, "transient", true);
        TracyAllocN(blocks[i], 7, arena);
        FrameMark;
    }
    TracyFreeN(blocks[0], arena);
    use_locks();
    use_gpu();
    TracyMessageL("literal");
    TracyMessageS("copied", 6, 20);
}

#endif
