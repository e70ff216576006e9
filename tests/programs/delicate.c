// usage: delicate WAY
// Answers a line of its input, and then waits for the end of that in a place where an attach could do harm.
#define _GNU_SOURCE
#include <link.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "testing.h"

static void answer(void) {
    char line;
    CHECK(read(0, &line, 1) == 1 && write(1, "\n", 1) == 1);
}

static void await_end(void) {
    answer();
    CHECK(poll(&(struct pollfd){0, POLLIN}, 1, 1000000) == 1);
}

static void *close_at_end(void *fd) {
    await_end();
    close(*(int *)fd);
    return NULL;
}

static void read_with_timeout(void) {
    int ends[2];
    pthread_t other;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pthread_create(&other, NULL, close_at_end, ends + 1) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1000}, sizeof(struct timeval)) == 0);
    CHECK(preadv2(ends[0], &(struct iovec){&other, 1}, 1, -1, 0) == 0);
}

static void end_in_handler(int number) {
    await_end();
    _exit(number != SIGABRT);
}

static void *free_twice(void *block) {
    void *volatile same = block;
    free(block);
    free(same); // NOLINT(clang-analyzer-unix.Malloc)
    return NULL;
}

// libc aborts with the first thread's arena locked.
static void crash_in_allocator(void) {
    pthread_t other;
    void *block = malloc(5000);
    keep(malloc(5000));
    signal(SIGABRT, end_in_handler);
    CHECK(pthread_create(&other, NULL, free_twice, block) == 0);
    pause();
}

static int stay_in_callback(struct dl_phdr_info *module, size_t size, void *unused) {
    await_end();
    _exit(!module || !size || unused);
}

static void *walk_modules(void *unused) {
    dl_iterate_phdr(stay_in_callback, unused);
    return NULL;
}

static void hold_list_of_modules(void) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, walk_modules, NULL) == 0);
    pause();
}

// The second line comes once limpet is there, and the end once it has left.
static void run_command(void) {
    sigset_t all, after;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGPROF, SIG_IGN);
    signal(SIGVTALRM, SIG_IGN);
    answer();
    answer();
    CHECK(system("read line; echo; cat") == 0);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &after) == 0 && sigismember(&after, SIGVTALRM) &&
          signal(SIGVTALRM, SIG_IGN) == SIG_IGN);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*wait)(void);
    } ways[] = {{"poll", await_end},
                {"socket", read_with_timeout},
                {"allocator", crash_in_allocator},
                {"modules", hold_list_of_modules},
                {"command", run_command}};
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (argc == 2 && strcmp(argv[1], ways[i].name) == 0)
            ways[i].wait();
    return 0;
}
