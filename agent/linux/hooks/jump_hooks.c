/* The ways of leaving a function without a return. Each ends in a tail call, since a context must be the caller's. */
#include "agent/linux/masked_wait.h"
#include "agent/linux/next.h"
#include "agent/linux/signal_stack.h"
#include "agent/linux/signals.h"
#include "saved_place.h"

/* A signal handler that interrupted a hook may leave by longjmp, as handlers for timeouts do. The thread would then
 * seem to be inside that hook for ever. */
static LP_OUT_OF_LINE void before_jump(const jmp_buf buffer) {
    lp_thread_leave_hook();
    lp_masked_wait_abandon();
    lp_is_in_signal_hook = false;
    struct lp_place place = lp_place_of_jump(buffer);
    lp_zones_jump(&place, true);
}

#define DEFINE_JUMP_HOOK(name)                                                                                         \
    LP_EXPORT void name(jmp_buf place, int value) {                                                                    \
        before_jump(place);                                                                                            \
        LP_NEXT(name)(place, value);                                                                                   \
        __builtin_unreachable();                                                                                       \
    }

DEFINE_JUMP_HOOK(longjmp)
DEFINE_JUMP_HOOK(_longjmp)
DEFINE_JUMP_HOOK(siglongjmp)

/* libc allows a jump down the stack only from the alternate stack that the kernel knows, which is the agent's. */
LP_EXPORT void __longjmp_chk(jmp_buf place, int value) {
    before_jump(place);
    (lp_is_on_program_signal_stack() ? LP_NEXT(siglongjmp) : LP_NEXT(__longjmp_chk))(place, value);
    __builtin_unreachable();
}

static LP_OUT_OF_LINE void before_switch(const ucontext_t *context) {
    lp_self.shares_home |= lp_range_has(lp_self.home, (uintptr_t)context->uc_stack.ss_sp);
    lp_masked_wait_abandon();
    lp_is_in_signal_hook = false;
    if (!lp_agent.follows_stacks)
        return;
    struct lp_place place = lp_place_of_context(context);
    lp_zones_jump(&place, false);
}

LP_EXPORT int swapcontext(ucontext_t *from, const ucontext_t *to) {
    before_switch(to);
    return LP_NEXT(swapcontext)(from, to);
}

LP_EXPORT int setcontext(const ucontext_t *to) {
    before_switch(to);
    return LP_NEXT(setcontext)(to);
}
