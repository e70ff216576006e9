// A detached thread returns a block, which nobody can fetch. That of a thread that is yet to be joined is no leak.
// lost: 30 0
#include <dirent.h>

#include "leaks.h"

static pthread_t joinable;

static void *run(void *size) {
    return malloc((size_t)size);
}

static int count_threads(void) {
    DIR *threads = opendir("/proc/self/task");
    int count = 0;
    while (readdir(threads))
        count++;
    closedir(threads);
    return count;
}

int main(void) {
    int alone = count_threads();
    pthread_t detached;
    CHECK(pthread_create(&joinable, NULL, run, (void *)11) == 0);
    CHECK(pthread_create(&detached, NULL, run, (void *)30) == 0 && pthread_detach(detached) == 0);
    while (count_threads() > alone)
        usleep(1000);
    scrub();
    return 0;
}
