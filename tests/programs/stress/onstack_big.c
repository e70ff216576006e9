// Its handler asks for an alternate stack where there is none, and so runs on the thread's own. It needs a lot of that.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "testing.h"

static void use_stack(int number) {
    volatile char bytes[1 << 20];
    for (int i = sizeof bytes - 1; i >= 0; i -= 512)
        bytes[i] = (char)number;
    burn(20);
}

static void *take_signals(void *unused) {
    raise(SIGUSR1);
    raise(SIGABRT);
    raise(SIGVTALRM);
    return unused;
}

int main(void) {
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = use_stack, .sa_flags = SA_ONSTACK}, NULL);
    signal(SIGABRT, use_stack);
    signal(SIGPROF, use_stack);
    signal(SIGVTALRM, use_stack);
    take_signals(NULL);
    CHECK(pthread_create(&thread, NULL, take_signals, NULL) == 0);
    pthread_join(thread, NULL);
    puts("ok");
    return 0;
}
