// Allocates, and burns CPU time, under frames of every kind that the unwinder treats specially.
#define _GNU_SOURCE
#include <alloca.h>
#include <signal.h>
#include <ucontext.h>

#include "machine.h"
#include "testing.h"

#ifndef BURN_MS
#define BURN_MS 60
#endif

static volatile int variable = 24;

FRAME void leaf(long milliseconds) {
    for (int i = 0; i < 10; i++)
        free(keep(malloc(1)));
    burn(milliseconds);
}

// The same stack pointer and return address, under different callers.
FRAME static void shared(void) {
    leaf(0);
}

FRAME static void left(void) {
    shared();
}

FRAME static void right(void) {
    shared();
}

// Frames of different sizes, so that the frame pointer alone tells where the caller is.
FRAME static void with_alloca(int size) {
    keep(alloca((size_t)size));
    leaf(0);
}

FRAME static void wide_caller(void) {
    char room[256];
    keep(room);
    with_alloca(variable);
}

FRAME static void narrow_caller(void) {
    with_alloca(variable + 256);
}

FRAME static void realigned(int size) {
    _Alignas(64) char aligned[64];
    char varying[size];
    keep(aligned);
    keep(varying);
    leaf(BURN_MS);
}

FRAME static void huge_frame(void) {
    char room[1 << 20];
    keep(room);
    leaf(BURN_MS);
}

// Its frame is found through a register that no compact rule follows.
void by_other_register(long milliseconds);
FUNCTION(by_other_register, CALL_LEAF_BY_OTHER_REGISTER);

FRAME static void handler(int number) {
    leaf(number == SIGUSR1 ? BURN_MS : 0);
}

FRAME static void signalled(void) {
    static char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    raise(SIGUSR2);
}

FRAME static void coroutine(void) {
    leaf(BURN_MS);
}

FRAME static void switching(void) {
    static char stack[65536];
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, coroutine, 0);
    swapcontext(&here, &there);
}

FRAME static void recurse(int depth) {
    if (depth > 0)
        recurse(depth - 1);
    else
        leaf(0);
}

FRAME int main(void) {
    for (int i = 0; i < variable / 8; i++) {
        left();
        right();
        wide_caller();
        narrow_caller();
    }
    realigned(variable);
    huge_frame();
    by_other_register(BURN_MS);
    signalled();
    switching();
    recurse(1000);
    recurse(5000);
    return 0;
}
