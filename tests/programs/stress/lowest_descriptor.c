// Counts on getting the lowest free descriptor while its threads start and work, with 0 to 2 among them.
// Daemons that reopen their standard streams do this.
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "testing.h"

static atomic_int finished;

static void *work(void *milliseconds) {
    burn((long)milliseconds);
    finished++;
    return NULL;
}

int main(void) {
    int surprises = 0;
    close(0);
    for (long i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, (void *)(i % 50 == 0 ? 20L : 0L));
        while (finished == i) {
            int fd = open("/dev/null", O_RDONLY);
            surprises += fd != 0;
            close(fd);
        }
        pthread_join(thread, NULL);
    }
    printf("surprises: %d\n", surprises);
    return surprises != 0;
}
