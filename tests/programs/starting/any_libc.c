// Uses much of what the agent hooks, with nothing that an old C library lacks, and prints what it finds.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "testing.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sigjmp_buf place;

static void *answer(void *argument) {
    CHECK(pthread_setname_np(pthread_self(), "worker") == 0);
    pthread_mutex_lock(&mutex);
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return strdup(argument);
}

static void use_a_thread(void) {
    pthread_t thread;
    void *result;
    pthread_mutex_lock(&mutex);
    CHECK(pthread_create(&thread, NULL, answer, "from a thread") == 0);
    pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    CHECK(pthread_join(thread, &result) == 0);
    puts(result);
}

static void jump(int number) {
    siglongjmp(place, number);
}

static void use_a_signal(void) {
    signal(SIGURG, jump);
    if (!sigsetjmp(place, 1))
        raise(SIGURG);
    else
        puts("from a handler");
}

static void use_a_child(void) {
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(5);
    CHECK(waitpid(child, &status, 0) == child);
    printf("the child gave %d\n", WEXITSTATUS(status));
}

int main(void) {
    use_a_thread();
    use_a_signal();
    use_a_child();
    const char *const recent[] = {"reallocarray", "thrd_create", "sem_clockwait", "_Fork", "execveat", "pidfd_spawn"};
    for (size_t i = 0; i < sizeof recent / sizeof *recent; i++)
        printf("%s is %s\n", recent[i], dlsym(RTLD_DEFAULT, recent[i]) ? "there" : "missing");
    printf("%s %s\n", getenv("LD_PRELOAD") ? "preloaded" : "alone", getenv("LIMPET_COLLECTOR") ? "watched" : "unseen");
    return 7;
}
