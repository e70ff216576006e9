// Cancels threads. A pending request must wait for a real cancellation point: malloc, mutexes and
// plain computing are not ones. VLC and rsyslog stop their workers with pthread_cancel.
// records: 12000
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static atomic_int requested, steps, cleanups;

static void clean_up(void *mutex) {
    cleanups++;
    pthread_mutex_unlock(mutex);
}

static void *work(void *arg) {
    while (!requested) {
    }
    for (int i = 0; i < 3000; i++) {
        pthread_mutex_lock(&lock);
        free(malloc(100 + i));
        pthread_mutex_unlock(&lock);
        for (volatile int n = 0; n < 5000; n++) {
        }
        steps++;
    }
    pthread_mutex_lock(&lock);
    pthread_cleanup_push(clean_up, &lock);
    for (;;)
        pthread_cond_wait(&never, &lock);
    pthread_cleanup_pop(0);
    return arg;
}

int main(void) {
    pthread_t threads[4];
    int cancelled = 0;
    for (int i = 0; i < 4; i++) {
        pthread_create(&threads[i], NULL, work, NULL);
        pthread_cancel(threads[i]);
    }
    requested = 1;
    for (int i = 0; i < 4; i++) {
        void *result;
        pthread_join(threads[i], &result);
        cancelled += result == PTHREAD_CANCELED;
    }
    printf("cancelled %d, steps %d, cleanups %d\n", cancelled, steps, cleanups);
    return cancelled != 4 || steps != 12000 || cleanups != 4;
}
