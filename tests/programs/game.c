// A little of all that a viewer shows: frames, zones, inlined code, a pool, a contended lock and two named threads.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "testing.h"

enum {
    FRAMES = 10
};

static pthread_mutex_t world_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int steps_begun, frames_drawn;

INLINED void *new_sprite(size_t size) {
    return keep(malloc(size));
}

FRAME static int draw(const char *layer, int frame) {
    keep((void *)layer);
    free(new_sprite(100));
    burn(15);
    return frame - 5;
}

FRAME static void present(void) {
    frames_drawn++;
}

FRAME static void *simulate(void *unused) {
    pthread_setname_np(pthread_self(), "physics");
    for (int i = 0; i < FRAMES; i++) {
        pthread_mutex_lock(&world_lock);
        steps_begun++;
        usleep(10000);
        pthread_mutex_unlock(&world_lock);
        while (frames_drawn <= i)
            usleep(100);
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    new_sprite(5000);
    munmap(mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192);
    pthread_create(&thread, NULL, simulate, NULL);
    for (int i = 0; i < FRAMES; i++) {
        while (steps_begun <= i)
            usleep(100);
        pthread_mutex_lock(&world_lock);
        pthread_mutex_unlock(&world_lock);
        draw("sky", i);
        present();
    }
    return pthread_join(thread, NULL);
}
