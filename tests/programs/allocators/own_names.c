// Mixes an allocator's own names, given as -DGET and -DPUT, with the standard ones. Its argument chooses what it does.
// With -DOWN_ONLY the allocator is not malloc, and the two kinds of block stay apart.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "frames.h"
#include "testing.h"

void *mallocx(size_t, int), *tc_malloc(size_t), *mi_malloc(size_t), *scalable_malloc(size_t), *g_slice_alloc(size_t);
void sdallocx(void *, size_t, int), tc_free(void *), mi_free(void *), scalable_free(void *),
    g_slice_free1(size_t, void *), free_sized(void *, size_t), free_aligned_sized(void *, size_t, size_t);

#ifndef GET
#define GET malloc
#define PUT free_sized
#endif

#ifdef OWN_ONLY
#define OTHER_GET GET
#define OTHER_PUT PUT
#else
#define OTHER_GET(size) malloc(size)
#define OTHER_PUT(block, size) free(block)
#endif

enum {
    COUNT = 1000,
    ROUNDS = 50
};

static void *volatile blocks[COUNT];
static void **volatile table;

FRAME static void get(void) {
    for (int i = 0; i < COUNT; i++)
        OTHER_PUT(keep(GET(1 << 20)), 1 << 20);
}

FRAME static void put(void) {
    for (int i = 0; i < COUNT; i++)
        blocks[i] = OTHER_GET(1000);
    for (int i = 0; i < COUNT; i++) {
        PUT(blocks[i], 1000);
        blocks[i] = NULL;
    }
}

FRAME static void hold(void) {
    table = GET(100 * sizeof *table);
    for (int i = 0; i < 100; i++)
        table[i] = malloc(64);
}

FRAME static void copy(void) {
    for (int i = 0; i < 100; i++)
        keep(strdup("nine char"));
}

// The freed block still points to the lost ones, and so do the allocator's caches.
FRAME static void lose(void) {
    void **list = GET(100 * sizeof *list);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 100; i++)
            list[i] = GET(48);
        for (int i = 0; i < 100 && round == 0; i++)
            PUT(list[i], 48);
    }
    PUT(keep(list), 100 * sizeof *list);
}

// Each thread frees what another has allocated, and one block more as it ends.
static pthread_key_t key;

static void put_last(void *block) {
    PUT(block, 64);
}

FRAME static void *trade(void *unused) {
    pthread_setspecific(key, GET(64));
    for (int i = 0; i < ROUNDS * COUNT; i++) {
        void *other = __atomic_exchange_n(&blocks[i % 16], GET(64), __ATOMIC_ACQ_REL);
        if (other)
            PUT(other, 64);
    }
    return unused;
}

static void trade_in_threads(void) {
    pthread_t threads[3];
    CHECK(pthread_key_create(&key, put_last) == 0);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, trade, NULL) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 16; i++)
        PUT(__atomic_exchange_n(&blocks[i], NULL, __ATOMIC_RELAXED), 64);
}

FRAME static void spin(void) {
    for (long start = cpu_milliseconds(); cpu_milliseconds() - start < 200;)
        for (int i = 0; i < COUNT; i++)
            PUT(keep(GET(64)), 64);
}

// The child goes on with the other arguments.
static void go_on_in_child(void) {
    int status;
    if (fork() != 0)
        _exit(wait(&status) < 0 || status != 0);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } acts[] = {{"get", get},   {"put", put},
                {"hold", hold}, {"copy", copy},
                {"lose", lose}, {"trade", trade_in_threads},
                {"spin", spin}, {"fork", go_on_in_child}};
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof acts / sizeof *acts; k++)
            if (strcmp(argv[i], acts[k].name) == 0)
                acts[k].run();
}
