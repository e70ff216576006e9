// Prints its pid. Then, for each line of its input, makes that many allocations and prints "done"; a negative number
// makes it write garbage over limpet's shared memory first.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "testing.h"

FRAME static void step(long count) {
    for (long i = 0; i < count; i++)
        free(keep(malloc(8 + (size_t)i % 200)));
}

// Most of it lands near the start of the mapping and of its chunks, where the bookkeeping is.
static void scribble(uint64_t seed) {
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512], *end; fgets(line, sizeof line, maps);) {
        uintptr_t start = strtoul(line, &end, 16), size = strtoul(end + 1, NULL, 16) - start;
        for (int i = 0; strstr(line, "memfd:limpet") && (size > 2 << 20 || seed % 4 == 0) && i < 3000; i++) {
            uint64_t word = seed = seed * 6364136223846793005U + 1442695040888963407U;
            size_t offset = (word >> 40) % (size / 32768) * 32768 * (i % 3 != 0) + (word >> 20) % (i % 2 ? 512 : 32768);
            ((uint64_t *)start)[offset / 8] = word >> (word >> 58);
        }
    }
    fclose(maps);
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (char line[32]; fgets(line, sizeof line, stdin); puts("done")) {
        long count = strtol(line, NULL, 10);
        if (count < 0)
            scribble((uint64_t)-count);
        step(labs(count));
    }
    return 0;
}
