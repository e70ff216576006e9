#include "agent/linux/signals.h"

#include <sys/single_threaded.h>

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"

LP_THREAD_LOCAL struct lp_thread_signals lp_thread_signals;
bool lp_signal_is_borrowed;

/* A handler may be reading one while another thread writes the next. */
static struct sigaction program_actions[4];
static _Atomic unsigned action_in_force, actions_written;

static _Atomic bool has_ever_held;

uint64_t lp_believed_mask(uint64_t true_mask) {
    uint64_t with = lp_thread_signals.blocked_with;
    return with && ((true_mask | LP_SAMPLE_SIGNAL_BIT) & with) == with ? true_mask | LP_SAMPLE_SIGNAL_BIT : true_mask;
}

uint64_t lp_change_true_mask(int how, uint64_t mask) {
    uint64_t old = 0;
    LP_CALL(rt_sigprocmask, how, &mask, &old, sizeof mask);
    return old;
}

static void stop_own_sampler(void) {
    if (lp_self.thread)
        lp_sampler_stop(&lp_own_area()->sampler);
}

static void restart_own_sampler(void) {
    stop_own_sampler();
    if (lp_self.thread && lp_agent_is_recording())
        lp_sampler_start(&lp_own_area()->sampler, false);
}

/* Makes a sample signal that the program sent pending again. */
static void raise_again(const siginfo_t *info) {
    /* The kernel lets a thread keep the sender's details only if it names itself, but still signals the process. */
    long pid = LP_CALL(getpid), tid = LP_CALL(gettid);
    if (info->si_code == SI_TKILL)
        LP_CALL(rt_tgsigqueueinfo, pid, tid, lp_sample_signal, info);
    else
        LP_CALL(rt_sigqueueinfo, tid, lp_sample_signal, info);
}

void lp_signals_discard_pending_sample(void) {
    uint64_t wanted = LP_SAMPLE_SIGNAL_BIT;
    siginfo_t info;
    if (lp_thread_signals.holds ||
        LP_CALL(rt_sigtimedwait, &wanted, &info, &(struct timespec){0}, sizeof wanted) != lp_sample_signal)
        return;
    if (!lp_is_sample_signal(&info))
        raise_again(&info);
}

static void hold(const siginfo_t *info, ucontext_t *context) {
    stop_own_sampler();
    lp_signals_discard_pending_sample(); /* it would take the place of the program's signal */
    has_ever_held = lp_thread_signals.holds = true;
    if (lp_self.thread && lp_own_area()->slot)
        lp_ring_put(&lp_self.thread->samples, LP_RECORD_NOTICE, LP_NOTICE_SIGNAL_HELD, NULL, 0);
    *lp_mask_of(&context->uc_sigmask) |= LP_SAMPLE_SIGNAL_BIT;
    raise_again(info);
}

static bool is_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

bool lp_signals_program_has_handler(void) {
    return is_handler(&program_actions[action_in_force]);
}

static void run_program_action(siginfo_t *info, ucontext_t *context) {
    struct sigaction action = program_actions[action_in_force];
    if (!is_handler(&action))
        return;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        lp_signals_swap_action(&(struct sigaction){.sa_flags = action.sa_flags & ~SA_SIGINFO}, NULL);
    uint64_t own_bit = action.sa_flags & SA_NODEFER ? 0 : LP_SAMPLE_SIGNAL_BIT;
    uint64_t interrupted = *lp_mask_of(&context->uc_sigmask) & ~LP_SAMPLE_SIGNAL_BIT;
    lp_change_true_mask(SIG_SETMASK, interrupted | *lp_mask_of(&action.sa_mask) | own_bit);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(lp_sample_signal, info, context);
    else
        action.sa_handler(lp_sample_signal);
}

static LP_OUT_OF_LINE void pass_on(siginfo_t *info, ucontext_t *context) {
    uint64_t mask = *lp_mask_of(&context->uc_sigmask);
    struct lp_thread_signals *signals = &lp_thread_signals;
    /* A signal that arrives though it is truly blocked has come during a wait with another mask. */
    bool is_waited_for = mask & LP_SAMPLE_SIGNAL_BIT;
    if (!is_waited_for && !signals->holds && lp_believed_mask(mask) & LP_SAMPLE_SIGNAL_BIT) {
        hold(info, context);
        return;
    }
    if (!is_waited_for && signals->holds) { /* the program has unblocked it */
        signals->holds = false;
        signals->blocked_with = 0;
        restart_own_sampler();
    }
    run_program_action(info, context);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number;
    if (lp_is_sample_signal(info))
        lp_take_sample(info, context);
    else
        pass_on(info, context);
}

/* Samples never interrupt a system call, so whether one restarts is left to the program. */
static void install_handler(const struct sigaction *program_action) {
    int restart = is_handler(program_action) ? program_action->sa_flags & SA_RESTART : SA_RESTART;
    int on_stack = lp_agent.settings.sample_period ? SA_ONSTACK : program_action->sa_flags & SA_ONSTACK;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | on_stack | restart};
    *lp_mask_of(&action.sa_mask) = UINT64_MAX;
    lp_libc.sigaction(lp_sample_signal, &action, NULL);
}

/* To ignore a signal for a moment discards it on every thread. One that is held for the program would go too. */
void lp_signals_discard_all_samples(void) {
    if (has_ever_held || lp_signals_program_has_handler())
        return;
    lp_libc.sigaction(lp_sample_signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    install_handler(&program_actions[action_in_force]);
}

void lp_signals_borrow(void) {
    struct sigaction *program_action = &program_actions[action_in_force];
    lp_libc.sigaction(lp_sample_signal, NULL, program_action);
    install_handler(program_action);
    lp_signal_is_borrowed = true;
}

void lp_signals_swap_action(const struct sigaction *action, struct sigaction *old) {
    struct sigaction previous = program_actions[action_in_force];
    if (action && lp_memory_is_borrowed()) {
        lp_libc.sigaction(lp_sample_signal, action, NULL);
    } else if (action) {
        unsigned next = ++actions_written % LP_COUNT(program_actions);
        program_actions[next] = *action;
        action_in_force = next;
        install_handler(action);
    }
    if (old)
        *old = previous;
}

void lp_signals_choose_stack(const stack_t *program_stack) {
    bool is_disabled = program_stack->ss_flags & SS_DISABLE;
    size_t for_kernel_and_handler = (size_t)lp_libc.sysconf(_SC_MINSIGSTKSZ) + 2048;
    if (!is_disabled && program_stack->ss_size >= for_kernel_and_handler)
        return;
    lp_thread_signals.program_stack = is_disabled ? (stack_t){0} : *program_stack;
    LP_CALL(sigaltstack, (&(stack_t){.ss_sp = lp_thread_signals.agent_stack, .ss_size = LP_SIGNAL_STACK_SIZE}), NULL);
}

/* Turns a true block of the signal into a believed one. */
static void unblock_truly(void) {
    uint64_t mask = lp_true_mask();
    lp_thread_signals.holds = false;
    if (mask & LP_SAMPLE_SIGNAL_BIT) {
        lp_thread_signals.blocked_with = mask;
        lp_change_true_mask(SIG_UNBLOCK, LP_SAMPLE_SIGNAL_BIT);
    }
}

void lp_signals_prepare_thread(void *stack) {
    lp_thread_signals.agent_stack = stack;
    stack_t installed = {0};
    if (LP_CALL(sigaltstack, NULL, &installed) == 0 && installed.ss_sp != stack)
        lp_signals_choose_stack(&installed);
    if (lp_signal_is_borrowed && !lp_agent.is_steered)
        unblock_truly();
}

/* An action that was set behind the hooks stays. */
void lp_signals_restore_action(void) {
    struct sigaction installed;
    if (lp_libc.sigaction(lp_sample_signal, NULL, &installed) == 0 && installed.sa_sigaction == on_signal)
        lp_libc.sigaction(lp_sample_signal, &program_actions[action_in_force], NULL);
    lp_signal_is_borrowed = false;
}

void lp_signals_give_back(void) {
    stop_own_sampler();
    lp_signals_discard_pending_sample();
    lp_change_true_mask(SIG_BLOCK, lp_believed_mask(lp_true_mask()) & LP_SAMPLE_SIGNAL_BIT);
    lp_thread_signals.blocked_with = 0;
    lp_thread_signals.holds = false;
    lp_signals_restore_action();
}

void lp_signals_borrow_spare(void) {
    lp_sample_signal = LP_SPARE_SAMPLE_SIGNAL;
    lp_signals_borrow();
    if (lp_self.thread && lp_agent_is_recording())
        lp_sampler_start(&lp_own_area()->sampler, __libc_single_threaded);
    unblock_truly();
}

void lp_signals_end_hold(void) {
    uint64_t pending = LP_SAMPLE_SIGNAL_BIT;
    if (!lp_thread_signals.holds || LP_CALL(rt_sigpending, &pending, sizeof pending) < 0 ||
        pending & LP_SAMPLE_SIGNAL_BIT || lp_memory_is_borrowed())
        return;
    lp_thread_signals.blocked_with = 0;
    restart_own_sampler();
    unblock_truly();
}

void lp_signals_block_for_wait(void) {
    if (!lp_memory_is_borrowed())
        stop_own_sampler();
    lp_change_true_mask(SIG_BLOCK, LP_SAMPLE_SIGNAL_BIT);
}

void lp_signals_end_wait(void) {
    if (!lp_signal_is_borrowed) /* a detach came meanwhile */
        return;
    if (!lp_memory_is_borrowed())
        restart_own_sampler();
    lp_change_true_mask(SIG_UNBLOCK, LP_SAMPLE_SIGNAL_BIT);
}

struct lp_signal_truth lp_signals_make_true(bool replaces_image) {
    struct lp_signal_truth truth = {0};
    if (!lp_signal_is_borrowed)
        return truth;
    struct sigaction installed;
    truth.ignores = program_actions[action_in_force].sa_handler == SIG_IGN &&
                    lp_libc.sigaction(lp_sample_signal, NULL, &installed) == 0 && installed.sa_sigaction == on_signal;
    if (truth.ignores)
        lp_libc.sigaction(lp_sample_signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);

    uint64_t mask = lp_true_mask(), believed = lp_believed_mask(mask);
    truth.blocks = believed != mask;
    /* The new image would inherit a pending sample. */
    truth.has_stopped_sampler =
        replaces_image && believed & LP_SAMPLE_SIGNAL_BIT && !lp_thread_signals.holds && !lp_memory_is_borrowed();
    if (truth.has_stopped_sampler)
        stop_own_sampler();
    if (truth.blocks)
        lp_change_true_mask(SIG_BLOCK, LP_SAMPLE_SIGNAL_BIT);
    return truth;
}

void lp_signals_pretend_again(struct lp_signal_truth truth) {
    if (!lp_signal_is_borrowed) /* a detach may have come meanwhile */
        return;
    if (truth.ignores)
        install_handler(&program_actions[action_in_force]);
    if (truth.has_stopped_sampler)
        restart_own_sampler();
    if (truth.blocks)
        lp_change_true_mask(SIG_UNBLOCK, LP_SAMPLE_SIGNAL_BIT);
}
