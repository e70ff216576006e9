// What the programs of this folder share. Each says in its header how many bytes it loses, directly and indirectly.
#pragma once

#include <pthread.h>
#include <string.h>

#include "../testing.h"

struct node {
    struct node *next;
    char payload[24];
};

FRAME static struct node *new_node(struct node *next) {
    struct node *node = (struct node *)keep(calloc(1, sizeof *node));
    node->next = next;
    return node;
}

// Overwrites what earlier calls have left on the stack and in the scratch registers.
FRAME static void scrub(void) {
    char dead[8192];
    memset(keep(dead), 0, sizeof dead);
    free(keep(malloc(1000)));
}

static volatile int threads_ready;

INLINED void stay(void) {
    __atomic_add_fetch(&threads_ready, 1, __ATOMIC_SEQ_CST);
    for (;;)
        pause();
}

INLINED void start_and_await(void *(*routine)(void *), void *argument) {
    pthread_t thread;
    int before = threads_ready;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    while (threads_ready == before)
        usleep(1000);
}
