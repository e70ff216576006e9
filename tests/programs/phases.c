// Prints its pid. Then it does what each line of its input says, and prints "done". Blocks are of 100 bytes.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "testing.h"

enum {
    SIZE = 100,
    HELD_MAX = 1 << 20
};

static void *held[HELD_MAX], **volatile holder;
static long held_count;
static _Atomic long laps, is_stopping;
static pthread_t threads[3];

FRAME static void hold(long count) {
    CHECK(held_count + count <= HELD_MAX);
    while (count-- > 0)
        held[held_count++] = malloc(SIZE);
}

FRAME static void drop(long count) {
    for (; count > 0; count--) {
        free(held[--held_count]);
        held[held_count] = NULL;
    }
}

FRAME static void resize(long count) {
    while (count-- > 0)
        held[count] = realloc(held[count], (size_t)10 * SIZE);
}

FRAME static void churn(long count) {
    while (count-- > 0)
        free(keep(malloc(SIZE)));
}

FRAME static void lose(long count) {
    while (count-- > 0)
        keep(calloc(1, SIZE));
    churn(1);
}

// Afterwards only a new block points to those that were held.
FRAME static void hand_over(long count) {
    holder = calloc((size_t)count, sizeof *holder);
    for (; count > 0; held[held_count] = NULL)
        holder[--count] = held[--held_count];
}

FRAME static void work(long milliseconds) {
    burn(milliseconds);
}

// Each round passes blocks on to the other threads.
FRAME static void *juggle(void *unused) {
    static _Atomic(void *) air[64];
    for (size_t i = 0; !is_stopping; i++, laps++)
        free(__atomic_exchange_n((void **)&air[i % 64], realloc(malloc(i % 300 + 1), i % 500 + 1), __ATOMIC_SEQ_CST));
    for (size_t i = 0; i < 64; i++)
        free(__atomic_exchange_n((void **)&air[i], NULL, __ATOMIC_SEQ_CST));
    return unused;
}

static void start_juggling(long count) {
    while (count-- > 0)
        CHECK(pthread_create(&threads[count], NULL, juggle, NULL) == 0);
}

static void await_laps(long count) {
    for (long end = laps + count; laps < end;)
        usleep(100);
}

static void stop_juggling(long count) {
    is_stopping = 1;
    while (count-- > 0)
        CHECK(pthread_join(threads[count], NULL) == 0);
}

static void obey(void);

// It lasts until the line "leave".
FRAME static void visit(long unused) {
    (void)unused;
    puts("done");
    obey();
}

// The child prints its pid and takes the orders, until the line "leave".
static void spawn(long unused) {
    if (fork() == 0) {
        printf("%d\n", getpid());
        visit(unused);
        _exit(0);
    }
    CHECK(wait(NULL) > 0);
}

static void obey(void) {
    static const struct {
        const char *name;
        void (*act)(long count);
    } acts[] = {{"hold", hold},       {"drop", drop},           {"resize", resize}, {"churn", churn},
                {"lose", lose},       {"hand-over", hand_over}, {"work", work},     {"juggle", start_juggling},
                {"laps", await_laps}, {"stop", stop_juggling},  {"visit", visit},   {"fork", spawn}};
    for (char line[64]; fgets(line, sizeof line, stdin) && strcmp(line, "leave\n") != 0; puts("done"))
        for (size_t i = 0; i < sizeof acts / sizeof *acts; i++)
            if (strncmp(line, acts[i].name, strlen(acts[i].name)) == 0)
                acts[i].act(strtol(line + strlen(acts[i].name), NULL, 10));
}

int main(void) {
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("%d\n", getpid());
    obey();
    return 0;
}
