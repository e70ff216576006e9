// Prints where its handlers run and what they see, by each rule of alternate signal stacks.
// build: -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -lm
#include <errno.h>
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#include "testing.h"

enum {
    SIZE = 1 << 17,
    AUTODISARM = -__INT_MAX__ - 1
};
static char *memory;
static sigjmp_buf way_out;

static unsigned bits_of(const sigset_t *set) {
    return (unsigned)set->__val[0];
}

static void show(const char *stage) {
    stack_t seen;
    sigset_t mask;
    sigaltstack(NULL, &seen);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    burn(5);
    printf("%s: on it %d, installed %d, flags %#x, mask %#x\n", stage, (size_t)((char *)&seen - memory) < SIZE,
           seen.ss_sp == memory, seen.ss_flags, bits_of(&mask));
}

static void inner(int number, siginfo_t *info, void *context) {
    show("inner");
    printf("signal %d, value %d, interrupted mask %#x\n", number, info->si_value.sival_int,
           bits_of(&((ucontext_t *)context)->uc_sigmask));
}

static void outer(int number) {
    show("outer");
    printf("signal %d, rounds up %d\n", number, fegetround() == FE_UPWARD);
    sigqueue(getpid(), SIGUSR2, (union sigval){.sival_int = 5});
    int result = sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    printf("disabling gave %d\n", result ? errno : 0);
}

static void leave(int number) {
    siglongjmp(way_out, number);
}

static void show_action(int number) {
    struct sigaction seen;
    sigaction(number, NULL, &seen);
    printf("action: outer %d, default %d, flags %#x, mask %#x\n", seen.sa_handler == outer, seen.sa_handler == SIG_DFL,
           seen.sa_flags, bits_of(&seen.sa_mask));
}

static void take_nested_signals(int flags) {
    struct sigaction action = {.sa_handler = outer, .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    sigaddset(&action.sa_mask, SIGHUP);
    sigaction(SIGUSR1, &action, NULL);
    show_action(SIGUSR1);
    printf("installing gave %d\n", sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIZE, .ss_flags = flags}, NULL));
    raise(SIGUSR1);
    show("afterwards");
    show_action(SIGUSR1);
}

// Both are pending when the wait begins, and both end that one wait.
static void take_two_at_once(void) {
    sigset_t both, none;
    sigemptyset(&none);
    both = none;
    sigaddset(&both, SIGUSR2);
    sigaddset(&both, SIGTERM);
    sigprocmask(SIG_BLOCK, &both, NULL);
    sigqueue(getpid(), SIGUSR2, (union sigval){.sival_int = 1});
    sigqueue(getpid(), SIGTERM, (union sigval){.sival_int = 2});
    sigsuspend(&none);
    show("after the wait");
    sigprocmask(SIG_UNBLOCK, &both, NULL);
}

// The alternate stack lies above this frame, so libc's check sees a jump down the stack.
FRAME static void jump_out(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    if (sigsetjmp(way_out, 1) == 0)
        raise(SIGUSR1);
    show("after the jump");
    printf("signal() gives it back: %d\n", signal(SIGUSR1, SIG_DFL) == leave);
}

int main(void) {
    char stack[SIZE];
    memory = stack;
    struct sigaction action = {.sa_sigaction = inner, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaction(SIGUSR2, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    show("at first");
    printf("a tiny one gives %d\n", sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 100}, NULL) ? errno : 0);
    fesetround(FE_UPWARD);
    take_nested_signals(0);
    take_two_at_once();
    printf("still rounds up %d\n", fegetround() == FE_UPWARD);
    jump_out();
    take_nested_signals(AUTODISARM);
    memory = NULL;
    return 0;
}
