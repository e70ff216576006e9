// usage: locks WAY
// One thread holds a lock while the main thread waits for it, and prints how many nanoseconds it waited in all.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>

#include "testing.h"

enum {
    ROUNDS = 5,
    HOLD_US = 40000
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER, *chosen = &queue_lock;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin_lock;
static pthread_barrier_t meeting;
static pthread_cond_t is_ready = PTHREAD_COND_INITIALIZER;
static mtx_t c_lock;
static sem_t tokens;
static struct {
    long count;
    pthread_mutex_t lock;
} state;

static const char *way;
static atomic_int rounds_held, rounds_done;

static int is(const char *name) {
    return strcmp(way, name) == 0;
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

INLINED void take(int is_holder) {
    struct timespec deadline = {time(NULL) + 100, 0};
    if (is("read") || is("write"))
        CHECK((is("read") == is_holder ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&table_lock) == 0);
    else if (is("spin"))
        CHECK(pthread_spin_lock(&spin_lock) == 0);
    else if (is("c11"))
        CHECK(mtx_lock(&c_lock) == thrd_success);
    else if (is("semaphore"))
        CHECK(sem_wait(&tokens) == 0);
    else if (is("barrier"))
        (void)(is_holder || pthread_barrier_wait(&meeting));
    else if (is("timed"))
        CHECK(pthread_mutex_timedlock(chosen, &deadline) == 0);
    else
        CHECK(pthread_mutex_lock(chosen) == 0);
}

static void give(int is_holder) {
    if (is("read") || is("write"))
        pthread_rwlock_unlock(&table_lock);
    else if (is("spin"))
        pthread_spin_unlock(&spin_lock);
    else if (is("c11"))
        mtx_unlock(&c_lock);
    else if (is("semaphore"))
        sem_post(&tokens);
    else if (is("barrier"))
        (void)(!is_holder || pthread_barrier_wait(&meeting));
    else
        pthread_mutex_unlock(chosen);
}

static void await(const atomic_int *counter, int value) {
    while (*counter < value)
        usleep(100);
}

FRAME static void *hog(void *unused) {
    pthread_setname_np(pthread_self(), "hog");
    for (int round = 0; round < ROUNDS; round++) {
        await(&rounds_done, round);
        take(1);
        rounds_held++;
        usleep(HOLD_US);
        give(1);
    }
    return unused;
}

FRAME static long victim(void) {
    long start = now();
    take(0);
    long waited = now() - start;
    give(0);
    return waited;
}

FRAME static pthread_mutex_t *make_account(void) {
    char *account = calloc(1, 20000);
    return (pthread_mutex_t *)(account + 12000);
}

static void contend(void) {
    pthread_t thread;
    long waited = 0;
    pthread_create(&thread, NULL, hog, NULL);
    for (int round = 1; round <= ROUNDS; round++) {
        await(&rounds_held, round);
        waited += victim();
        rounds_done++;
    }
    pthread_join(thread, NULL);
    printf("%ld\n", waited);
}

// Lets the waiter take the mutex back before anyone wants it.
static void *announce(void *unused) {
    usleep(100000);
    rounds_done = 1;
    pthread_cond_signal(&is_ready);
    return unused;
}

static void wait_for_condition(void) {
    pthread_t thread;
    pthread_mutex_lock(&queue_lock);
    pthread_create(&thread, NULL, announce, NULL);
    while (!rounds_done)
        pthread_cond_timedwait(&is_ready, &queue_lock, &(struct timespec){time(NULL) + 2, 0});
    pthread_mutex_unlock(&queue_lock);
    pthread_join(thread, NULL);
}

FRAME static void *cross(void *is_first) {
    pthread_mutex_lock(is_first ? &queue_lock : &state.lock);
    rounds_held++;
    await(&rounds_held, 2);
    pthread_mutex_lock(is_first ? &state.lock : &queue_lock);
    return NULL;
}

static void *take_queue(void *unused) {
    pthread_mutex_lock(&queue_lock);
    return unused;
}

static void deadlock(void) {
    pthread_t first, second;
    alarm(2);
    if (is("deadlock")) {
        pthread_create(&first, NULL, cross, "yes");
        pthread_create(&second, NULL, cross, NULL);
    } else {
        pthread_mutex_lock(&queue_lock);
        pthread_create(&first, NULL, take_queue, NULL);
    }
    if (is("stuck"))
        pause();
    pthread_join(first, NULL);
}

int main(int argc, char **argv) {
    pthread_mutexattr_t attributes;
    way = argv[argc - 1];
    pthread_spin_init(&spin_lock, 0);
    pthread_barrier_init(&meeting, NULL, 2);
    mtx_init(&c_lock, mtx_plain);
    sem_init(&tokens, 0, 1);
    chosen = is("heap") ? make_account() : is("member") ? &state.lock : chosen;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, is("robust") ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED);
    pthread_mutex_init(chosen, &attributes);
    if (is("condition"))
        wait_for_condition();
    else if (is("deadlock") || is("join") || is("stuck"))
        deadlock();
    else
        contend();
    return 0;
}
