// Gives up its alternate signal stack without disabling it, and uses that memory for data. No signal ever comes.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "testing.h"

enum {
    SIZE = 1 << 16
};

static void install(void *memory) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIZE}, NULL) == 0);
}

static int count_changes(unsigned char *data) {
    memset(data, 7, SIZE);
    burn(40);
    int changed = 0;
    for (size_t i = 0; i < SIZE; i++)
        changed += ((volatile unsigned char *)data)[i] != 7;
    return changed;
}

static void *free_and_reuse(void *changed) {
    void *stack = malloc(SIZE);
    install(stack);
    free(stack);
    unsigned char *data = malloc(SIZE);
    *(int *)changed += count_changes(data);
    free(data);
    return NULL;
}

static void unmap(void) {
    void *stack = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    install(stack);
    munmap(stack, SIZE);
    burn(40);
}

int main(void) {
    int changed = 0;
    pthread_t thread;
    free_and_reuse(&changed);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = _exit, .sa_flags = SA_ONSTACK}, NULL);
    CHECK(pthread_create(&thread, NULL, free_and_reuse, &changed) == 0);
    pthread_join(thread, NULL);
    unmap();
    printf("%d bytes changed\n", changed);
    return changed != 0;
}
