// Wraps libc functions through dlsym(RTLD_NEXT), from the executable and from a library; the answer
// depends on who asks. Test shims, fakeroot and the sanitizers' interceptors do this.
// plugin: yes
// build: -Wl,--no-as-needed -l:rtld_next.so -Wl,-rpath,$ORIGIN
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PLUGIN
int atoi(const char *text) {
    return 100 + ((int (*)(const char *))dlsym(RTLD_NEXT, "atoi"))(text);
}
#else
static int wrapped;

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start)(void *), void *arg) {
    __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
    wrapped++;
    return next(thread, attr, start, arg);
}

static void *work(void *arg) {
    for (volatile int n = 0; n < 40000000; n++) {
    }
    return arg;
}

int main(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0)
        return 2;
    pthread_join(thread, NULL);
    int value = ((int (*)(const char *))dlsym(RTLD_NEXT, "atoi"))("5");
    printf("threads seen by the wrapper: %d, atoi through the library: %d\n", wrapped, value);
    return wrapped != 1 || value != 105;
}
#endif
