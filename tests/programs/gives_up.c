// A thread waits for a lock in vain, and then a brief function calls itself.
#include <pthread.h>
#include <time.h>

#include "testing.h"

static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;

FRAME static int zone_descend(int depth) {
    return depth ? zone_descend(depth - 1) + 1 : 0;
}

static void *knock(void *nothing) {
    CHECK(pthread_mutex_timedlock(&door, &(struct timespec){time(NULL) + 2, 0}) != 0);
    return nothing;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_mutex_lock(&door);
    pthread_create(&thread, NULL, knock, argv);
    pthread_join(thread, NULL);
    pthread_mutex_unlock(&door);
    return zone_descend(argc + 2) != argc + 2;
}
