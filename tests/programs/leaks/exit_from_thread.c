// A second thread calls exit while the first has a pointer on its stack.
// lost: 99 0
#include "leaks.h"

FRAME static void work(void) {
    keep(malloc(99));
}

static void *run(void *unused) {
    work();
    scrub();
    exit(unused != NULL);
}

int main(void) {
    void *volatile own = malloc(11);
    start_and_await(run, NULL);
    return !own;
}
