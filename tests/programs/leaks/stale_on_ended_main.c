// The first thread drops a block and ends, and its stack stays. It has lent a variable to the second.
// lost: 21 0
// valgrind: 32, since it takes all that stack for dead
#include "leaks.h"

static pthread_t first;
static void *volatile *volatile lent;

FRAME static int drop(void) {
    void *volatile deep[2048];
    deep[0] = malloc(21);
    return !deep[0];
}

static void *run(void *unused) {
    pthread_join(first, NULL);
    return unused;
}

FRAME static void work(void) {
    void *volatile variables[2048];
    variables[0] = malloc(11);
    lent = variables;
    drop();
    pthread_exit(NULL);
}

int main(void) {
    pthread_t thread;
    first = pthread_self();
    pthread_create(&thread, NULL, run, NULL);
    work();
}
