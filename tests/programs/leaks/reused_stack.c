// Memory that was a thread's stack holds pointers afterwards.
// lost: 0 0
#include <sys/mman.h>

#include "leaks.h"

int main(void) {
    void **memory = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory, 1 << 20);
    CHECK(pthread_create(&thread, &attributes, keep, NULL) == 0 && pthread_join(thread, NULL) == 0);
    for (int i = 0; i < 10; i++)
        memory[1000 + i] = malloc(10);
    scrub();
    return 0;
}
