// Builds trees on several threads under the Boehm collector, which stops them by a signal for each collection.
// Some grow in a handler that asks for an alternate stack. There is none, so the collector finds them on the thread's.
// build: -lgc
// scanned: no
#define GC_THREADS
#include <gc.h>
#include <signal.h>
#include <stdio.h>

#include "testing.h"

struct node {
    struct node *left, *right;
    long value;
};

static struct node *grow(int depth) {
    struct node *node = GC_NEW(struct node);
    *node = depth ? (struct node){grow(depth - 1), grow(depth - 1), depth} : (struct node){.value = 1};
    return node;
}

static long sum(const struct node *node) {
    return node ? node->value + sum(node->left) + sum(node->right) : 0;
}

static __thread long grown_in_handlers;

static void grow_in_handler(int number) {
    grown_in_handlers += sum(grow(number));
}

static void *work(void *total) {
    struct node *kept = grow(12);
    for (int round = 0; round < 40; round++) {
        *(long *)total += sum(grow(9));
        raise(SIGUSR1);
        if (round % 4 == 0)
            GC_gcollect();
    }
    *(long *)total += sum(kept) + grown_in_handlers;
    return NULL;
}

int main(void) {
    pthread_t threads[4];
    long totals[4] = {0};
    GC_INIT();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = grow_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, work, &totals[i]) == 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        printf("%ld\n", totals[i]);
    }
    return GC_get_gc_no() < 10;
}
