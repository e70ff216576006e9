/* odd_capture SEED EVENTS ZONES THREADS FIBERS START writes a made-up capture to stdout. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/profiler/odd_run.h"

int main(int argc, char **argv) {
    uint64_t numbers[6] = {0};
    for (int i = 1; i < argc && i <= 6; i++)
        numbers[i - 1] = strtoull(argv[i], NULL, 10);
    write_odd_run((struct odd_run){numbers[0], numbers[1], (uint32_t)numbers[2], (uint32_t)numbers[3],
                                   (uint32_t)numbers[4], numbers[5]},
                  STDOUT_FILENO);
    return 0;
}
