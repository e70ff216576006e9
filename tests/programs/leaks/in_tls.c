// Keeps pointers only in thread-local variables and specific data, of two threads.
// lost: 0 0
#include "leaks.h"

static __thread void *volatile own;
static pthread_key_t key;

FRAME static void fill(void) {
    own = malloc(11);
    pthread_setspecific(key, malloc(22));
}

static void *run(void *unused) {
    fill();
    scrub();
    stay();
    return unused;
}

int main(void) {
    pthread_key_create(&key, NULL);
    fill();
    start_and_await(run, NULL);
    scrub();
    return 0;
}
