// Calls malloc from generated code and from code without unwind tables, with junk in the frame pointer
// register. LuaJIT and PCRE2 generate such code; BusyBox is built without the tables.
// build: -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer -g0
// records: 2400
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine.h"

static const unsigned char code[] = {CALL_WITH_JUNK_FRAME};

int main(void) {
    size_t page = (size_t)getpagesize();
    char *area = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *entry = area + page - sizeof code; // Nothing readable follows the code.
    const void *cycle[2] = {cycle, entry};
    const void *junk[] = {NULL, (void *)1, area + page, cycle, (char *)cycle + 3, (void *)-8L};
    int blocks = 0;
    for (int i = 0; i < 2400; i++) {
        if (i % 100 == 0) {
            mprotect(area, page, PROT_READ | PROT_WRITE);
            memcpy(entry, code, sizeof code);
            __builtin___clear_cache(entry, entry + sizeof code);
            mprotect(area, page, PROT_READ | PROT_EXEC);
        }
        void *block = ((void *(*)(size_t, void *(*)(size_t), const void *))entry)(64, malloc, junk[i % 6]);
        blocks += block != NULL;
        for (volatile int n = 0; n < 10000; n++) {
        }
        free(block);
    }
    munmap(area, 2 * page);
    printf("blocks from generated code: %d\n", blocks);
    return blocks != 2400;
}
