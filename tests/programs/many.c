// usage: many allocations|threads|processes|live-processes|ordered-blocks|shuffled-blocks COUNT
// The threads, and the live processes, all exist at once.
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "testing.h"

static pthread_barrier_t all_started;

FRAME static void churn(long count) {
    static _Thread_local void *live[1024];
    for (long i = 0; i < count; i++) {
        free(live[i % 1024]);
        live[i % 1024] = malloc(16 + (size_t)i % 200);
    }
}

static void *in_thread(void *argument) {
    churn(100);
    pthread_barrier_wait(&all_started);
    burn(10);
    return argument;
}

static void run_threads(long count) {
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    pthread_barrier_init(&all_started, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, in_thread, NULL) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

// Every other child runs a program.
static void run_processes(char *program, long count, int all_at_once) {
    int gate[2];
    CHECK(pipe(gate) == 0);
    for (long i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0) {
            close(gate[1]);
            CHECK(!all_at_once || read(gate[0], &(char){0}, 1) == 0);
            if (i % 2)
                execl(program, program, "allocations", "100", NULL);
            churn(100);
            _exit(0);
        }
        CHECK(child > 0 && (all_at_once || wait(NULL) == child));
    }
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
}

// They stay live as one list, which follows their addresses or jumps about.
static void keep_blocks(long count, int is_shuffled) {
    static void *volatile list;
    void ***blocks = calloc((size_t)count, sizeof *blocks);
    for (long i = 0; i < count; i++) {
        long place = is_shuffled ? random() % (i + 1) : i;
        blocks[i] = blocks[place];
        blocks[place] = calloc(1, 24);
    }
    for (long i = 0; i < count; i++) {
        *blocks[i] = list;
        list = blocks[i];
    }
    free(blocks);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "allocations") == 0)
        churn(count);
    else if (strcmp(argv[1], "threads") == 0)
        run_threads(count);
    else if (strstr(argv[1], "blocks"))
        keep_blocks(count, argv[1][0] == 's');
    else
        run_processes(argv[0], count, argv[1][0] == 'l');
    return 0;
}
