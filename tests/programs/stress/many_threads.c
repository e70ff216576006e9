// Starts 5,000 short threads, joined and detached, and expects no mappings to pile up behind them.
// Thread-per-connection servers and std::async do this.
// records: 5000
// samples: no
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_long sum;
static sem_t done;

static void *work(void *arg) {
    free(malloc(64));
    sum += (long)arg;
    sem_post(&done);
    return NULL;
}

int main(void) {
    sem_init(&done, 0, 0);
    for (long i = 0; i < 5000; i += 50) {
        pthread_t threads[50];
        for (int k = 0; k < 50; k++)
            if (pthread_create(&threads[k], NULL, work, (void *)(i + k + 1)) != 0)
                return 2;
        for (int k = 0; k < 50; k++)
            k % 2 ? pthread_detach(threads[k]) : pthread_join(threads[k], NULL);
        for (int k = 0; k < 50; k++)
            sem_wait(&done);
    }
    int mappings = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = fgetc(maps)) != EOF;)
        mappings += c == '\n';
    printf("sum %ld, fewer than 2000 mappings: %d\n", sum, mappings < 2000);
    return sum != 12502500 || mappings >= 2000;
}
