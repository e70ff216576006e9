// Keeps pointers only in pages of large shared mappings that are not mapped in: of memory, and of a file.
// lost: 7 0
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/mman.h>

#include "leaks.h"

enum {
    SIZE = 20 << 20
};

static void hide(int fd, size_t size) {
    CHECK(ftruncate(fd, SIZE) == 0);
    void **shared = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    shared[SIZE / 16] = malloc(size);
    CHECK(msync(shared, SIZE, MS_SYNC) == 0 && madvise(shared, SIZE, MADV_DONTNEED) == 0);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

FRAME static void work(void) {
    hide(memfd_create("table", 0), 11);
    hide(open("table", O_RDWR | O_CREAT | O_TRUNC, 0600), 22);
    keep(malloc(7));
}

int main(void) {
    work();
    scrub();
    return 0;
}
