// Allocates in every way that Windows has, each in a function of its own.
#include "testing.h"

#include <malloc.h>

static void *from(const char *library, const char *name) {
    return (void *)GetProcAddress(LoadLibraryA(library), name);
}

INLINED void *make_node(void) {
    return keep(malloc(24));
}

FRAME static void by_malloc(void) {
    for (int i = 0; i < 1000; i++)
        free(make_node());
}

FRAME static void by_resizing(void) {
    void *block = keep(calloc(5, 2));
    for (size_t size = 20; size <= 100; size += 10)
        block = keep(realloc(block, size));
    CHECK(!realloc(block, (size_t)keep((void *)-4096)));
}

FRAME static void aligned(void) {
    _aligned_free(keep(_aligned_realloc(keep(_aligned_malloc(100, 64)), 200, 64)));
}

FRAME static void by_ucrt(void *(*allocate)(size_t), void (*release)(void *)) {
    for (int i = 0; i < 300; i++)
        release(keep(allocate(10)));
    keep(allocate(7));
}

FRAME static void by_system(void) {
    HANDLE heap = GetProcessHeap();
    for (int i = 0; i < 200; i++)
        HeapFree(heap, 0, keep(HeapReAlloc(heap, 0, keep(HeapAlloc(heap, 0, 8)), 32)));
    LocalFree(keep(LocalAlloc(LMEM_FIXED, 5)));
}

FRAME static void in_own_heap(HANDLE heap) {
    for (int i = 0; i < 50; i++)
        keep(HeapAlloc(heap, 0, 16));
    CHECK(HeapDestroy(heap));
}

FRAME static void keeps_last_error(void) {
    SetLastError(4711);
    for (int i = 0; i < 100000; i++)
        free(keep(malloc(1)));
    CHECK(GetLastError() == 4711);
}

FRAME static void with_large_frame(size_t size) {
    keep(alloca(size));
    free(keep(malloc(3)));
}

FRAME static void in_thread(void) {
    for (int i = 0; i < 2000; i++)
        free(keep(malloc(2)));
}

static DWORD WINAPI run_thread(void *unused) {
    in_thread();
    return unused != NULL;
}

FRAME static void WINAPI in_fiber(void *home) {
    free(keep(malloc(9)));
    SwitchToFiber(home);
}

FRAME int main(void) {
    by_malloc();
    by_resizing();
    aligned();
    by_ucrt(from("ucrtbase", "malloc"), from("ucrtbase", "free"));
    by_system();
    in_own_heap(HeapCreate(0, 0, 0));
    keeps_last_error();
    with_large_frame(100000);
    for (int round = 0; round < 5; round++) {
        HANDLE threads[] = {start_thread(run_thread, NULL), start_thread(run_thread, NULL)};
        join(threads[0]);
        join(threads[1]);
    }
    SwitchToFiber(CreateFiber(0, in_fiber, ConvertThreadToFiber(NULL)));
    say("done\n");
    return 0;
}
