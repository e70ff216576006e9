// Waits for a timeout in each kind of call, one thread for each, and then prints how many milliseconds each took.
// usage: timeouts MILLISECONDS [CALL]
#define _GNU_SOURCE
#include <errno.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "testing.h"
#include "watched_call.h"

static int milliseconds;
static struct timespec timeout;

static bool in_epoll_wait(void) {
    return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, milliseconds) == 0;
}

static bool in_bare_epoll_pwait(void) {
    struct epoll_event event;
    return enter_kernel_watching_registers(SYS_epoll_pwait, epoll_create1(0), (long)&event, 1, milliseconds) == 0;
}

static bool in_epoll_pwait2(void) {
    sigset_t none;
    sigemptyset(&none);
    int result = epoll_pwait2(epoll_create1(0), &(struct epoll_event){0}, 1, &timeout, &none);
    return result == 0 || (errno == ENOSYS && in_epoll_wait());
}

static bool in_sigtimedwait(void) {
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    return sigtimedwait(&never, NULL, &timeout) < 0 && errno == EAGAIN;
}

static bool in_semtimedop(void) {
    int set = semget(IPC_PRIVATE, 1, 0600);
    bool has_timed_out = semtimedop(set, &(struct sembuf){.sem_op = -1}, 1, &timeout) < 0 && errno == EAGAIN;
    semctl(set, 0, IPC_RMID);
    return has_timed_out;
}

static bool in_io_uring_enter(void) {
    struct io_uring_params parameters = {0};
    long ring = syscall(SYS_io_uring_setup, 1, &parameters);
    if (ring < 0 || !(parameters.features & IORING_FEAT_EXT_ARG)) // many containers forbid it
        return in_epoll_wait();
    struct io_uring_getevents_arg extra = {.ts = (uintptr_t)&timeout};
    unsigned flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
    return syscall(SYS_io_uring_enter, ring, 0, 1, flags, &extra, sizeof extra) < 0 && errno == ETIME;
}

static int with_timeout(int fd) {
    struct timeval time = {timeout.tv_sec, timeout.tv_nsec / 1000};
    CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time) == 0);
    return fd;
}

static bool in_recv(void) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    return recv(with_timeout(ends[0]), &(char){0}, 1, 0) < 0 && errno == EAGAIN;
}

static bool in_partial_recv(void) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "ab", 2) == 2);
    return recv(with_timeout(ends[0]), (char[4]){0}, 4, MSG_WAITALL) == 2;
}

static bool in_accept(void) {
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(fd, (void *)&(struct sockaddr_un){AF_UNIX}, sizeof(sa_family_t)) == 0 && listen(fd, 1) == 0);
    return accept(with_timeout(fd), NULL, NULL) < 0 && errno == EAGAIN;
}

static bool in_nanosleep(void) {
    return nanosleep(&timeout, NULL) == 0;
}

static bool in_poll(void) {
    return poll(NULL, 0, milliseconds) == 0;
}

static struct call {
    const char *name;
    bool (*times_out)(void);
    pthread_t thread;
} CALLS[] = {
    {"epoll_wait", in_epoll_wait},
    {"bare-epoll_pwait", in_bare_epoll_pwait},
    {"epoll_pwait2", in_epoll_pwait2},
    {"sigtimedwait", in_sigtimedwait},
    {"semtimedop", in_semtimedop},
    {"io_uring_enter", in_io_uring_enter},
    {"recv", in_recv},
    {"partial-recv", in_partial_recv},
    {"accept", in_accept},
    {"nanosleep", in_nanosleep},
    {"poll", in_poll},
};

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void *make_call(void *argument) {
    struct call *call = argument;
    long start = now();
    bool has_timed_out = call->times_out();
    dprintf(STDOUT_FILENO, "%s %ld\n", call->name, has_timed_out ? now() - start : -1);
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    milliseconds = (int)strtol(argv[1], NULL, 10);
    timeout = (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L};
    for (struct call *call = CALLS; call < CALLS + sizeof CALLS / sizeof *CALLS; call++) {
        if (argc == 2)
            CHECK(pthread_create(&call->thread, NULL, make_call, call) == 0);
        else if (strcmp(argv[2], call->name) == 0)
            make_call(call);
    }
    for (struct call *call = CALLS; argc == 2 && call < CALLS + sizeof CALLS / sizeof *CALLS; call++)
        pthread_join(call->thread, NULL);
    return 0;
}
