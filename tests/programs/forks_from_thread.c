// A forked child keeps its block on the stack of a thread that it does not have.
#include <sys/wait.h>

#include "leaks/leaks.h"

static void *fork_and_store(void *place) {
    if (fork() == 0) {
        *(void **)place = malloc(100);
        scrub();
        _exit(0);
    }
    wait(NULL);
    return NULL;
}

static void *lend_a_variable(void *unused) {
    void *variable = NULL;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fork_and_store, &variable) == 0 && pthread_join(thread, NULL) == 0);
    return unused;
}

int main(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, lend_a_variable, NULL) || pthread_join(thread, NULL);
}
