// Forks children that store their own blocks in inherited ones. The argument says how; each comment, what is lost.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <sys/wait.h>

#include "leaks/leaks.h"

struct fixture {
    long name[4];
    void *volatile body;
};

static struct fixture *volatile fixture, *volatile kept;
static volatile int is_over;

static void await(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static pid_t start(void (*test)(void)) {
    pid_t child = fork();
    if (child == 0) {
        test();
        scrub();
        exit(0);
    }
    return child;
}

// 500 bytes.
FRAME static void free_fixture(void) {
    kept->body = malloc(11);
    fixture->body = malloc(500);
    free(fixture);
    fixture = NULL;
}

// 500 bytes, indirectly.
FRAME static void drop_fixture(void) {
    kept->body = malloc(11);
    fixture->body = malloc(500);
    fixture = NULL;
}

// 500 bytes, at the address that the parent's freed array still has.
FRAME static void reuse_address(void) {
    keep(malloc(500));
}

FRAME static void leave_old_pointer(void) {
    void **array = keep(malloc(200));
    array[9] = malloc(500);
    free(keep(array[9]));
    free(keep(array));
}

// Nothing here, and 500 bytes in the grandchild.
FRAME static void fork_again(void) {
    pid_t child = start(free_fixture);
    free(fixture);
    await(child);
}

static int gate[2];

FRAME static void wait_and_free_fixture(void) {
    char byte;
    close(gate[1]);
    CHECK(read(gate[0], &byte, 1) == 0);
    free_fixture();
}

// The parent frees what the child still has, and makes other blocks in its place.
FRAME static void move_on(int rounds) {
    free(kept);
    free(fixture);
    for (int i = 0; i < rounds; i++)
        free(keep(malloc((size_t)i % 700)));
    kept = calloc(1, sizeof *kept);
    fixture = calloc(1, sizeof *fixture);
}

static struct fixture *volatile slots[64];
static pthread_mutex_t slot_lock = PTHREAD_MUTEX_INITIALIZER;

static void *replace_slots(void *unused) {
    for (unsigned i = 0; !is_over; i++) {
        pthread_mutex_lock(&slot_lock);
        struct fixture *old = slots[i % 64];
        slots[i % 64] = calloc(1, sizeof *old + i % 300);
        pthread_mutex_unlock(&slot_lock);
        free(old);
    }
    return unused;
}

// Nothing, whichever blocks the other thread had just made.
FRAME static void fill_slots(void) {
    for (int i = 0; i < 64; i++)
        if (slots[i])
            slots[i]->body = malloc(16 + (size_t)i * 5);
}

static void fork_beside_thread(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, replace_slots, NULL) == 0);
    for (int i = 0; i < 20; i++)
        await(start(fill_slots));
    is_over = 1;
    pthread_join(thread, NULL);
}

// Nothing. This fork runs no handlers.
static void fork_bare(void) {
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        kept->body = malloc(11);
        scrub();
        exit(0);
    }
    await(child);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && pipe(gate) == 0);
    const char *way = argv[1];
    fixture = calloc(1, sizeof *fixture);
    kept = calloc(1, sizeof *kept);
    leave_old_pointer();
    if (strncmp(way, "later", strlen("later")) == 0) {
        pid_t child = start(wait_and_free_fixture);
        move_on(strstr(way, "busy") ? 200000 : 100);
        if (strstr(way, "orphan"))
            return 0;
        close(gate[1]);
        await(child);
    } else if (strcmp(way, "threads") == 0) {
        fork_beside_thread();
    } else if (strcmp(way, "bare") == 0) {
        fork_bare();
    } else {
        await(start(strcmp(way, "free") == 0    ? free_fixture
                    : strcmp(way, "drop") == 0  ? drop_fixture
                    : strcmp(way, "reuse") == 0 ? reuse_address
                                                : fork_again));
    }
    return 0;
}
