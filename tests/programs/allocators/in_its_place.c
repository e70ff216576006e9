// Unloads the library that its argument names, and keeps its only pointer to a block where that was.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "frames.h"
#include "testing.h"

FRAME static void hold(void *volatile *place) {
    *place = malloc(100);
}

int main(int argc, char **argv) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    Dl_info found;
    CHECK(library && dladdr(dlsym(library, "mi_malloc"), &found) && dlclose(library) == 0);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    CHECK(mmap(found.dli_fbase, 4096, PROT_READ | PROT_WRITE, flags, -1, 0) == found.dli_fbase);
    hold(found.dli_fbase);
}
