// Calls malloc from generated code and from code without unwind tables, with junk in the frame pointer
// register. LuaJIT and PCRE2 generate such code; BusyBox is built without the tables.
// build: -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer -g0
// records: 2400
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// void *code(size_t size, void *(*allocate)(size_t), const void *junk)
static const unsigned char code[] = {
    0x55,                         // push %rbp
    0x48, 0x89, 0xd5,             // mov %rdx, %rbp
    0xb9, 0x00, 0x00, 0x01, 0x00, // mov $65536, %ecx
    0xff, 0xc9,                   // 1: dec %ecx
    0x75, 0xfc,                   // jnz 1b
    0xff, 0xd6,                   // call *%rsi
    0x5d,                         // pop %rbp
    0xc3,                         // ret
};

int main(void) {
#ifndef __x86_64__
    puts("x86-64 only");
    return 77;
#endif
    char *area = mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *entry = area + 4096 - sizeof code; // Nothing readable follows the code.
    const void *cycle[2] = {cycle, entry};
    const void *junk[] = {NULL, (void *)1, area + 4096, cycle, (char *)cycle + 3, (void *)-8L};
    int blocks = 0;
    for (int i = 0; i < 2400; i++) {
        if (i % 100 == 0) {
            mprotect(area, 4096, PROT_READ | PROT_WRITE);
            memcpy(entry, code, sizeof code);
            mprotect(area, 4096, PROT_READ | PROT_EXEC);
        }
        void *block = ((void *(*)(size_t, void *(*)(size_t), const void *))entry)(64, malloc, junk[i % 6]);
        blocks += block != NULL;
        for (volatile int n = 0; n < 10000; n++) {
        }
        free(block);
    }
    munmap(area, 8192);
    printf("blocks from generated code: %d\n", blocks);
    return blocks != 2400;
}
