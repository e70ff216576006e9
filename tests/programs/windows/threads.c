// Starts threads one after another, which end in the way that the argument names.
#include "testing.h"

static HANDLE ready;
static volatile LONG starts;

// The loader calls it for each new thread. Wine would do so even for one that asks to be spared that.
static void NTAPI count_start(void *module, DWORD reason, void *unused) {
    if (module != unused && reason == DLL_THREAD_ATTACH)
        starts++;
}

__attribute__((section(".CRT$XLF"), used)) static const PIMAGE_TLS_CALLBACK callback = count_start;

FRAME static DWORD WINAPI work(void *stays) {
    free(keep(malloc(3)));
    if (stays)
        SignalObjectAndWait(ready, GetCurrentThread(), INFINITE, FALSE);
    return 0;
}

static long long shared_megabytes(void) {
    MEMORY_BASIC_INFORMATION region;
    size_t sum = 0;
    for (char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
        sum += region.State == MEM_COMMIT && region.Type == MEM_MAPPED ? region.RegionSize : 0;
    return (long long)(sum >> 20);
}

// Prints by how much the shared memory has grown.
static void terminate_threads(void) {
    long long before = shared_megabytes();
    ready = CreateEventA(NULL, FALSE, FALSE, NULL);
    for (int i = 0; i < 50; i++) {
        HANDLE thread = start_thread(work, ready);
        WaitForSingleObject(ready, INFINITE);
        CHECK(TerminateThread(thread, 0));
        join(thread);
    }
    say_number(shared_megabytes() - before);
}

int main(int argc, char **argv) {
    const char *way = argv[argc - 1];
    for (int i = 0; strcmp(way, "return") == 0 && i < 600; i++)
        join(start_thread(work, NULL));
    if (strcmp(way, "terminate") == 0)
        terminate_threads();
    if (strcmp(way, "one") == 0) {
        join(start_thread(work, NULL));
        say_number(starts);
    }
    return 0;
}
