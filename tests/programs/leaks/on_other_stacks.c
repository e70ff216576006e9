// Keeps pointers only on the stacks of sleeping threads, one of which blocks every signal.
// lost: 0 0
#include <signal.h>

#include "leaks.h"

static void *run(void *blocks_signals) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(blocks_signals ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
    struct node *volatile own = new_node(new_node(NULL));
    scrub();
    stay();
    return own;
}

int main(void) {
    start_and_await(run, NULL);
    start_and_await(run, "yes");
    return 0;
}
