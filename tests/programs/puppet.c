// Does what each letter of its input says, and prints "done" after each line.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#include "testing.h"

enum {
    MEBIBYTE = 1 << 20
};

static pthread_mutex_t puppet_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t waiter;
static void *mapping;

FRAME static void frame(void) {
    usleep(1000);
}

static void *take_briefly(void *unused) {
    pthread_mutex_lock(&puppet_lock);
    pthread_mutex_unlock(&puppet_lock);
    return unused;
}

static void hold_against_waiter(void) {
    pthread_mutex_lock(&puppet_lock);
    pthread_create(&waiter, NULL, take_briefly, NULL);
    while (__atomic_load_n(&puppet_lock.__data.__lock, __ATOMIC_RELAXED) < 2)
        usleep(1000);
}

static void work_in_kernel(void) {
    static char noise[MEBIBYTE];
    int fd = open("/dev/urandom", O_RDONLY);
    for (long end = cpu_milliseconds() + 300; cpu_milliseconds() < end;)
        CHECK(read(fd, noise, sizeof noise) > 0);
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int letter; (letter = getchar()) != EOF;) {
        if (letter == 'f')
            frame();
        else if (letter == 'h')
            hold_against_waiter();
        else if (letter == 'r')
            CHECK(pthread_mutex_unlock(&puppet_lock) == 0 && pthread_join(waiter, NULL) == 0);
        else if (letter == 'm')
            mapping = mmap(NULL, MEBIBYTE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        else if (letter == 'g')
            mapping = mremap(mapping, MEBIBYTE, (size_t)8 * MEBIBYTE, MREMAP_MAYMOVE);
        else if (letter == 'k')
            work_in_kernel();
        else if (letter == 'b')
            burn(100);
        else if (letter == 'd')
            CHECK(daemon(1, 1) == 0);
        else if (letter == 'a')
            keep(malloc(4321));
        else if (letter == '\n')
            puts("done");
    }
    return 0;
}
