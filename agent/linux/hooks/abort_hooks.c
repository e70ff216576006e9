/* abort() and raise(). A handler on a small alternate stack often ends the program by one of them, as Rust's does. The
 * kernel would find no room there for the agent's handler, and turn the signal into SIGSEGV. */
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/crash.h"
#include "agent/linux/next.h"
#include "agent/linux/sandbox.h"
#include "agent/linux/signals.h"
#include "system_call.h"

/* With SS_AUTODISARM, a stack is disabled while its handler runs. */
static bool is_on_programs_alternate_stack(void) {
    stack_t installed = {0};
    return LP_CALL(sigaltstack, NULL, &installed) == 0 && installed.ss_sp != lp_thread_signals.agent_stack &&
           installed.ss_flags & (SS_ONSTACK | SS_DISABLE);
}

/* The kernel changes the stack only for a thread that is not on it. It changes it back if the handler returns. */
static void install_agents_stack(void) {
    stack_t stack = {.ss_sp = lp_thread_signals.agent_stack, .ss_size = LP_SIGNAL_STACK_SIZE};
    const long arguments[6] = {(long)&stack};
    uint64_t mask = lp_change_true_mask(SIG_BLOCK, UINT64_MAX);
    if (lp_sandbox_verdict(SYS_sigaltstack, arguments) == LP_CALL_ALLOWED)
        lp_enter_kernel_from((char *)stack.ss_sp + stack.ss_size, SYS_sigaltstack, arguments);
    lp_change_true_mask(SIG_SETMASK, mask);
}

static LP_OUT_OF_LINE void make_room_for(int number) {
    if (lp_thread_signals.agent_stack && lp_crashes_are_watched_for(number) && is_on_programs_alternate_stack() &&
        lp_crash_is_fatal(number))
        install_agents_stack();
}

LP_EXPORT int raise(int number) {
    make_room_for(number);
    return LP_NEXT(raise)(number);
}

/* Under another name, since a function that cannot return makes no tail call, and would leave its frame in a core. */
LP_EXPORT void lp_abort(void) __asm__("abort");

void lp_abort(void) {
    make_room_for(SIGABRT);
    LP_NEXT(abort)();
}
