// Threads meet at locks in a fixed order. Each way that hangs is ended by an alarm.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "machine.h"
#include "testing.h"

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER, again;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t is_ready = PTHREAD_COND_INITIALIZER;
static _Atomic long newest;

static void *begin(void *work) {
    newest = syscall(SYS_gettid);
    ((void (*)(void))work)();
    return NULL;
}

// Returns once the thread sleeps in a futex or a pause, or has ended.
static pthread_t start(void (*work)(void)) {
    pthread_t thread;
    newest = 0;
    pthread_create(&thread, NULL, begin, work);
    for (int call = -1; call != SYS_futex && call != CALL_OF_PAUSE; usleep(1000)) {
        char text[64];
        snprintf(text, sizeof text, "/proc/self/task/%ld/syscall", (long)newest);
        FILE *file = newest ? fopen(text, "r") : NULL;
        if (file && fgets(text, sizeof text, file))
            call = (int)strtol(text, NULL, 10);
        if (file)
            fclose(file);
    }
    return thread;
}

FRAME static void hold_for_long(void) {
    pthread_mutex_lock(&first);
    usleep(300000);
    pthread_mutex_unlock(&first);
}

FRAME static void convoy(void) {
    pthread_mutex_lock(&first);
    pthread_t one = start(hold_for_long), other = start(hold_for_long);
    pthread_mutex_unlock(&first);
    pthread_join(one, NULL);
    pthread_join(other, NULL);
}

FRAME static void visit(void) {
    pthread_mutex_lock(&again);
    pthread_mutex_unlock(&again);
}

FRAME static void recursive(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&again, &attributes);
    pthread_mutex_lock(&again);
    visit();
    pthread_t thread = start(visit);
    pthread_mutex_unlock(&again);
    pthread_join(thread, NULL);
}

static void keep_second(void) {
    pthread_mutex_lock(&second);
    pause();
}

static void read_then_take_first(void) {
    pthread_rwlock_rdlock(&table);
    pthread_mutex_lock(&first);
}

static void read_then_take_second(void) {
    pthread_rwlock_rdlock(&table);
    pthread_mutex_lock(&second);
}

static void readers(void) {
    pthread_mutex_lock(&first);
    start(keep_second);
    start(read_then_take_second);
    start(read_then_take_first);
    start(read_then_take_second);
    alarm(1);
    pthread_rwlock_wrlock(&table);
}

static void wait_holding_first(void) {
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&second);
    for (;;)
        pthread_cond_wait(&is_ready, &second);
}

static void condition(void) {
    start(wait_holding_first);
    pthread_mutex_lock(&second);
    pthread_cond_signal(&is_ready);
    alarm(1);
    pthread_mutex_lock(&first);
}

static void take_second_over(void) {
    pthread_mutex_unlock(&second);
    keep_second();
}

static void handed_over(void) {
    pthread_mutex_lock(&second);
    start(take_second_over);
    alarm(1);
    pthread_mutex_lock(&second);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"convoy", convoy},
                {"recursive", recursive},
                {"readers", readers},
                {"condition", condition},
                {"handed_over", handed_over}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[argc - 1], ways[i].name) == 0)
            ways[i].run();
    return 0;
}
