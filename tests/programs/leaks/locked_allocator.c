// Exits while a thread waits in malloc for a lock that another holds outside it.
// lost: 45 0
#define _GNU_SOURCE
#include <fcntl.h>
#include <malloc.h>

#include "leaks.h"

static void fill_stderr(void) {
    static char page[4096];
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) == STDERR_FILENO);
    for (int left = fcntl(ends[1], F_SETPIPE_SZ, sizeof page); left > 0; left -= (int)sizeof page)
        CHECK(write(ends[1], page, sizeof page) == sizeof page);
}

static void *hold(void *unused) {
    threads_ready++;
    malloc_stats();
    return unused;
}

static void *volatile kept;

static void *allocate(void *unused) {
    threads_ready++;
    for (;;) {
        kept = realloc(kept, 5000);
        usleep(1000);
    }
    return unused;
}

FRAME static void work(void) {
    keep(malloc(45));
}

int main(void) {
    mallopt(M_ARENA_MAX, 1);
    work();
    scrub();
    fill_stderr();
    kept = malloc(11);
    start_and_await(allocate, NULL);
    start_and_await(hold, NULL);
    usleep(20000);
    _exit(0);
}
