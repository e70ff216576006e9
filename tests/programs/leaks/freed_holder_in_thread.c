// A thread with an arena of its own frees a struct without its member.
// lost: 30 0
#include "leaks.h"

static void *run(void *unused) {
    void **holder = keep(malloc(200));
    holder[9] = malloc(30);
    free(keep(holder));
    return unused;
}

int main(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
    scrub();
    return 0;
}
