// Threads drop blocks and end. Their stacks, which libc keeps, still hold the pointers.
// lost: 400 0
#include "leaks.h"

static __thread void *volatile own;

static void *run(void *argument) {
    void *volatile on_stack = malloc(30);
    own = malloc(20);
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
