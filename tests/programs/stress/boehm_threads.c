// Builds trees on several threads under the Boehm collector, which stops them by a signal for each collection.
// build: -lgc
// scanned: no
#define GC_THREADS
#include <gc.h>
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

static void *work(void *total) {
    struct node *kept = grow(12);
    for (int round = 0; round < 40; round++) {
        *(long *)total += sum(grow(10));
        if (round % 4 == 0)
            GC_gcollect();
    }
    *(long *)total += sum(kept);
    return NULL;
}

int main(void) {
    pthread_t threads[4];
    long totals[4] = {0};
    GC_INIT();
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, work, &totals[i]) == 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        printf("%ld\n", totals[i]);
    }
    return GC_get_gc_no() < 10;
}
