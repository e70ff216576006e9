// Threads are blocked at exit in calls that a signal would end with no EINTR. A slow stream gives them time to show it.
// lost: 0 0
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "leaks.h"

static int ends[2];

static void *receive_the_rest(void *unused) {
    char message[8];
    threads_ready++;
    recv(ends[0], message, sizeof message, MSG_WAITALL);
    abort();
    return unused;
}

static void *await_any_signal(void *unused) {
    sigset_t all;
    int number;
    memset(&all, 0xff, sizeof all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    threads_ready++;
    sigwait(&all, &number);
    abort();
    return unused;
}

static ssize_t write_slowly(void *cookie, const char *bytes, size_t size) {
    (void)cookie, (void)bytes;
    usleep(50000);
    return (ssize_t)size;
}

int main(void) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "abc", 3) == 3);
    start_and_await(receive_the_rest, NULL);
    start_and_await(await_any_signal, NULL);
    fputs("last", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly}));
    usleep(20000);
    return 0;
}
