// Relies on the corners of glibc's allocator, and on errno surviving free, malloc and plain computing.
// gnulib's tests check these; SQLite and systemd use malloc_usable_size.
// records: 5000
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failed;
static volatile size_t huge = SIZE_MAX / 2;

static void check(const char *what, int ok) {
    printf("%s: %s\n", what, ok ? "ok" : "WRONG");
    failed |= !ok;
}

static int aligned(void *block, size_t align) {
    int ok = block && (uintptr_t)block % align == 0;
    free(block);
    return ok;
}

int main(void) {
    check("errno starts at 0", errno == 0);
    int changed = 0;
    for (int i = 0; i < 5000; i++) {
        errno = EDOM;
        void *block = malloc(1 + i * 50);
        for (volatile int n = 0; n < 10000; n++) {
        }
        free(block);
        changed += *(volatile int *)&errno != EDOM;
    }
    check("errno is preserved", changed == 0);
    char *volatile text = strdup("kept");
    check("failing realloc", !realloc(text, huge) && errno == ENOMEM && strcmp(text, "kept") == 0);
    check("reallocarray overflow", !reallocarray(text, huge, 4) && errno == ENOMEM);
    check("realloc to 0 frees", realloc(text, 0) == NULL);
    check("calloc overflow", !calloc(huge, 4) && errno == ENOMEM);
    check("malloc(0)", aligned(malloc(0), 16));
    check("realloc(NULL, 0)", aligned(realloc(NULL, 0), 16));
    check("aligned_alloc", aligned(aligned_alloc(1 << 20, 1 << 20), 1 << 20));
    check("memalign, valloc", aligned(memalign(256, 1), 256) && aligned(valloc(1), 4096));
    void *out = &failed;
    check("bad posix_memalign", posix_memalign(&out, 24, 8) == EINVAL && out == &failed);
    check("posix_memalign", posix_memalign(&out, 64, 8) == 0 && aligned(out, 64));
    char *block = malloc(100);
    size_t usable = malloc_usable_size(block);
    memset(block, 'u', usable);
    block = realloc(block, 100000);
    check("slack is usable", usable >= 100 && block[usable - 1] == 'u');
    free(block);
    return failed;
}
