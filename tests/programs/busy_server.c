// Replaces blocks at random, which makes a capture grow fast, and writes a log as it goes. It fails if a write does.
// Arguments: the number of replacements, and the log.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>

#include "testing.h"

int main(int argc, char **argv) {
    static void *blocks[20000];
    static const char line[4096];
    int log = argc == 3 ? open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0644) : -1;
    uint64_t random = 1;
    for (long i = 0, count = strtol(argv[1], NULL, 10); i < count; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        void **block = &blocks[(random >> 40) % 20000];
        free(*block);
        *block = keep(malloc(16 + (random >> 20) % 500));
        if (i % 100000 == 0 && write(log, line, sizeof line) != sizeof line) {
            perror("log");
            return 1;
        }
    }
    return 0;
}
