// Runs code that it made itself, with a frame pointer, and names it in a perf map if it is given an argument.
// With a second, it runs that code once for each line of its input, and echoes the line.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "machine.h"
#include "testing.h"

FRAME static void callback(void) {
    free(keep(malloc(1)));
}

FRAME int main(int argc, char **argv) {
    static const unsigned char code[] = {CALL_WITH_FRAME};
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, (char *)page + sizeof code);
    if (argc > 1) {
        char path[64];
        snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
        FILE *map = fopen(path, "w");
        CHECK(map);
        fprintf(map, "%lx %zx %s\n", (unsigned long)page, sizeof code, argv[1]);
        fclose(map);
    }
    void (*generated)(void (*)(void)) = (void (*)(void (*)(void)))page;
    generated(callback);
    for (char line[16]; argc > 2 && fgets(line, sizeof line, stdin); fflush(stdout)) {
        generated(callback);
        fputs(line, stdout);
    }
    return 0;
}
