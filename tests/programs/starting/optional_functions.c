// Asks whether libc has some functions in the two usual ways. It is not linked with libpthread, and loads that later.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#include "testing.h"

#define OPTIONAL(X) X(pthread_create) X(sem_clockwait) X(pidfd_spawn) X(pidfd_spawnp)

#define DECLARE(name) extern char weak_##name[] __asm__(#name) __attribute__((weak));
OPTIONAL(DECLARE)

static void *answer(void *argument) {
    return argument;
}

int main(void) {
#define SHOW(name) printf("%s %d %d\n", #name, keep(weak_##name) != NULL, dlsym(RTLD_DEFAULT, #name) != NULL);
    OPTIONAL(SHOW)

    CHECK(dlopen("libpthread.so.0", RTLD_NOW | RTLD_GLOBAL));
    int (*create)(pthread_t *, void *, void *(*)(void *), void *) = dlsym(RTLD_DEFAULT, "pthread_create");
    int (*join)(pthread_t, void **) = dlsym(RTLD_DEFAULT, "pthread_join");
    pthread_t thread;
    void *result;
    CHECK(create(&thread, NULL, answer, "from a thread") == 0 && join(thread, &result) == 0);
    puts(result);
}
