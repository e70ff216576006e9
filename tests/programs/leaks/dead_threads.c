// Threads drop blocks and end. Their stacks, which libc keeps, still hold the pointers.
// lost: 400 0
#include "leaks.h"

// The last is at the very end of the static TLS on arm64.
static __thread void *volatile own[1024] __attribute__((aligned(512)));

static void *run(void *argument) {
    void *volatile on_stack = malloc(30);
    own[0] = malloc(8);
    own[1023] = malloc(12);
    (void)on_stack;
    return argument;
}

FRAME static void work(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, run, malloc(50));
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int main(void) {
    work();
    scrub();
    return 0;
}
