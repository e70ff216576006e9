// Has something that an attach could take from it. It answers each line of its input, and checks once that ends.
// usage: undisturbed signals [handled] | dlerror | random | exec
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "testing.h"

static volatile bool has_ended;

static void answer_input(void) {
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1;)
        CHECK(byte != '\n' || write(STDOUT_FILENO, "done\n", 5) == 5);
    has_ended = true;
}

static bool can_wait(int number) {
    return number != SIGKILL && number != SIGSTOP && number != SIGCONT && (number < 32 || number >= SIGRTMIN);
}

static int copies_of(int number) {
    return number >= SIGRTMIN ? 2 : 1;
}

// Its value tells which one it is.
static void queue_each(bool is_for_thread) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        for (int copy = 0; can_wait(number) && copy < copies_of(number); copy++) {
            union sigval value = {.sival_int = (is_for_thread ? gettid() : 0) * 2 + copy};
            CHECK((is_for_thread ? pthread_sigqueue(pthread_self(), number, value)
                                 : sigqueue(getpid(), number, value)) == 0);
        }
    }
}

// Those of the thread come before those of the process.
static void take_each(bool is_for_thread) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        uint64_t wanted = (uint64_t)1 << (number - 1);
        for (int copy = 0; can_wait(number) && copy < copies_of(number); copy++) {
            siginfo_t info;
            if (syscall(SYS_rt_sigtimedwait, &wanted, &info, &(struct timespec){0}, sizeof wanted) != number ||
                info.si_code != SI_QUEUE || info.si_value.sival_int != (is_for_thread ? gettid() : 0) * 2 + copy)
                printf("signal %d of the %s is lost\n", number, is_for_thread ? "thread" : "process");
        }
    }
}

static void *keep_own_signals(void *barrier) {
    queue_each(true);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    take_each(true);
    return NULL;
}

static void never_called(int number) {
    _exit(number);
}

static void keep_signals(bool are_handled) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (are_handled) {
        signal(SIGURG, never_called);
        signal(SIGCHLD, never_called);
    }
    pthread_t other;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&other, NULL, keep_own_signals, &barrier) == 0);
    queue_each(true);
    queue_each(false);
    pthread_barrier_wait(&barrier);
    answer_input();
    pthread_barrier_wait(&barrier);
    pthread_join(other, NULL);
    take_each(true);
    take_each(false);
    sigpending(&all);
    CHECK(sigisemptyset(&all));
}

static void keep_dlerror(void) {
    CHECK(!dlopen("libmissing.so", RTLD_NOW));
    answer_input();
    const char *message = dlerror();
    CHECK(message && strstr(message, "libmissing.so") && !dlerror());
}

// It is nearly always in the kernel, and never asleep.
static void *fill(void *path) {
    enum {
        SIZE = 8 << 20
    };
    char *bytes = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int fd = path ? open(path, O_RDONLY) : -1; !has_ended;) {
        long count = path ? read(fd, bytes, SIZE) : syscall(SYS_getrandom, bytes, SIZE, 0);
        if (count != SIZE)
            printf("%s gave %ld bytes\n", path ? (char *)path : "getrandom", count);
    }
    return NULL;
}

static void fill_buffers(void) {
    char *paths[] = {NULL, "/dev/zero", "/dev/urandom"};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, fill, paths[i]) == 0);
    answer_input();
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void *sleep_for_ever(void *unused) {
    pause();
    return unused;
}

// As soon as the first thread is traced, while the tracer is still busy with the others.
static void *exec_once_traced(void *argv) {
    char status[4096] = "";
    for (int fd = open("/proc/self/status", O_RDONLY); !*status || strstr(status, "TracerPid:\t0");)
        CHECK(pread(fd, status, sizeof status - 1, 0) > 0);
    execl("/proc/self/exe", *(char **)argv, "answer", NULL);
    return NULL;
}

static void exec_when_traced(char **argv) {
    pthread_t thread;
    for (int i = 0; i < 200; i++)
        CHECK(pthread_create(&thread, NULL, sleep_for_ever, NULL) == 0);
    CHECK(pthread_create(&thread, NULL, exec_once_traced, argv) == 0);
    answer_input();
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (strcmp(argv[1], "signals") == 0)
        keep_signals(argc > 2);
    else if (strcmp(argv[1], "dlerror") == 0)
        keep_dlerror();
    else if (strcmp(argv[1], "random") == 0)
        fill_buffers();
    else if (strcmp(argv[1], "exec") == 0)
        exec_when_traced(argv);
    else
        answer_input();
    return 0;
}
