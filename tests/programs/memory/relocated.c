// A library with 32 MiB of pages that the loader writes to, and as much of zeroed data.
#include <string.h>

static char zeros[32 << 20];

struct page {
    void *pointer;
    char rest[4096 - sizeof(void *)];
} pages[8192] = {[0 ... 8191] = {zeros, {0}}};

__attribute__((constructor)) static void fill(void) {
    memset(zeros, 1, sizeof zeros);
}
