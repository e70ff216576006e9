// A sampled heap records each of the large blocks, and in most runs none of the small ones. With an argument, it holds
// 8 MiB in blocks that it replaces many times over.
#include "testing.h"

FRAME static void get(size_t size) {
    free(keep(malloc(size)));
}

FRAME static void replace(void) {
    static void *blocks[256];
    for (int i = 0; i < 100000; i++) {
        free(blocks[i % 256]);
        blocks[i % 256] = keep(malloc(32 << 10));
    }
}

int main(int argc, char **argv) {
    (void)argv;
    for (int i = 0; i < 1000 && argc == 1; i++) {
        get(1 << 20);
        for (int j = 0; j < 10; j++)
            get(16);
    }
    if (argc > 1)
        replace();
    return 0;
}
