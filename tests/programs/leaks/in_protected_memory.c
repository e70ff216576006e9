// Keeps pointers only in memory that it then protects: a mapping, a block's page, and a file mapped in both ways. The
// protection is still there after the scan.
// lost: 7 0
// valgrind: 4213, since it looks only at what can be written, and not even for the pointer to the protected block
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "leaks.h"

static void **volatile sealed, **volatile guarded;

static void *protect(void **page, size_t size, int protection) {
    page[1] = malloc(size);
    CHECK(mprotect(page, (size_t)getpagesize(), protection) == 0);
    return page;
}

static void **map_file(int flags) {
    int fd = memfd_create("table", 0);
    CHECK(ftruncate(fd, getpagesize()) == 0);
    return mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, flags, fd, 0);
}

FRAME static void work(void) {
    size_t page = (size_t)getpagesize();
    sealed = protect(mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 11, PROT_NONE);
    guarded = protect(aligned_alloc(page, page), 22, PROT_NONE);
    protect(map_file(MAP_PRIVATE), 33, PROT_READ);
    protect(map_file(MAP_SHARED), 44, PROT_READ);
    keep(malloc(7));
}

// Streams are flushed after all exit handlers.
static ssize_t check_protection(void *cookie, const char *bytes, size_t size) {
    (void)cookie, (void)bytes;
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], sealed, 1) < 0 && errno == EFAULT);
    return (ssize_t)size;
}

int main(void) {
    work();
    fputc('\n', fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_protection}));
    scrub();
    return 0;
}
