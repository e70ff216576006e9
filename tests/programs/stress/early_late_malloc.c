// Allocates at the edges of life: in a library's constructor (which starts a thread) and destructor,
// in the last round of TLS destructors and in atexit. libstdc++, OpenBLAS and OpenSSL do these.
// plugin: yes
// build: -l:early_late_malloc.so -Wl,-rpath,$ORIGIN
// records: 10
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern int destructor_rounds;
void note(const char *text);

#ifdef PLUGIN
int destructor_rounds;
static pthread_key_t key;
static char *kept;

void note(const char *text) {
    kept = strcpy(realloc(kept, 1000 * strlen(text)), text);
    for (volatile int n = 0; n < 10000000; n++) {
    }
    puts(kept);
}

static void on_thread_exit(void *value) {
    free(value);
    note("TLS destructor");
    if (++destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, calloc(1, 50));
}

static void *work(void *arg) {
    pthread_setspecific(key, malloc(50));
    return arg;
}

__attribute__((constructor)) static void load(void) {
    pthread_t thread;
    note("library constructor");
    pthread_key_create(&key, on_thread_exit);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

__attribute__((destructor)) static void unload(void) {
    note("library destructor");
    free(kept);
}
#else
static void on_process_exit(void) {
    note("atexit");
}

int main(void) {
    atexit(on_process_exit);
    note("main");
    return destructor_rounds != PTHREAD_DESTRUCTOR_ITERATIONS;
}
#endif
