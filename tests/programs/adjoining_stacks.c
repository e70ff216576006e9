// Has two threads whose stacks lie in one mapping. For each line of its input, the lower takes a block of 100 bytes
// that only its stack points to.
#include <pthread.h>
#include <sys/mman.h>

#include "testing.h"

enum {
    STACK_SIZE = 1 << 20
};

static void *serve(void *unused) {
    void *volatile held[8] = {0};
    char line;
    for (size_t count = 0; count < 8 && read(STDIN_FILENO, &line, 1) == 1; count++) {
        held[count] = malloc(100);
        CHECK(held[count] && write(STDOUT_FILENO, "\n", 1) == 1);
    }
    exit(unused != NULL);
}

static void *rest(void *unused) {
    for (;;)
        pause();
    return unused;
}

static void start_on(char *stack, void *(*routine)(void *)) {
    pthread_t thread;
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, STACK_SIZE) == 0);
    CHECK(pthread_create(&thread, &attributes, routine, NULL) == 0);
}

int main(void) {
    char *stacks = mmap(NULL, (size_t)2 * STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    start_on(stacks + STACK_SIZE, rest);
    start_on(stacks, serve);
    rest(NULL);
}
