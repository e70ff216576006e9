// Unwinds from a signal handler that has interrupted the first instructions of a function.
#include <csignal>
#include <cstdio>
#include <execinfo.h>
#include <pthread.h>

#include "testing.h"

static int destroyed;

struct Guard {
    ~Guard() {
        destroyed++;
    }
};

static void do_nothing() {
}

static volatile int *volatile nowhere;
static void (*volatile callee)() = do_nothing;

FRAME static int zone_load(const volatile int *from) {
    return *from + 1;
}

FRAME static void zone_call(void (*function)()) {
    function();
}

FRAME static void spin() {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr); // NOLINT(cert-pos47-c)
    for (;;)
        zone_call(callee);
}

static void *be_cancelled(void *) {
    Guard guard;
    void (*volatile may_throw)() = spin;
    may_throw();
    return nullptr;
}

static void zone_thrower(int) {
    void *frames[32];
    throw backtrace(frames, 32);
}

int main() {
    signal(SIGSEGV, zone_thrower);
    try {
        return zone_load(nowhere);
    } catch (int depth) {
        printf("%d frames\n", depth);
    }
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, be_cancelled, nullptr);
        usleep(300);
        pthread_cancel(thread);
        pthread_join(thread, nullptr);
    }
    printf("%d destroyed\n", destroyed);
}
