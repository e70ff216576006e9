// Runs threads on PTHREAD_STACK_MIN bytes of stack, uses a good part of that, and allocates there.
// glibc's own POSIX AIO and many embedded daemons size their threads this way.
// build: -Wl,-z,now
// records: 8000
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *work(void *arg) {
    char buffer[6000];
    memset(buffer, 'x', sizeof buffer);
    for (int i = 0; i < 2000; i++) {
        free(malloc(100 + i));
        for (volatile int n = 0; n < 10000; n++) {
        }
    }
    return strnlen(buffer, sizeof buffer) == sizeof buffer ? arg : NULL;
}

int main(void) {
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
    int good = 0;
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        void *result = NULL;
        if (pthread_create(&thread, &attr, work, &good) == 0)
            pthread_join(thread, &result);
        good += result == &good;
    }
    printf("small threads finished: %d\n", good);
    return good != 4;
}
