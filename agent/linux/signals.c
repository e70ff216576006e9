#include "agent/linux/signals.h"

#include <sys/single_threaded.h>

#include "agent/linux/actions.h"
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/delivery.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/masked_wait.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signal_stack.h"

LP_THREAD_LOCAL struct lp_thread_signals lp_thread_signals;
LP_THREAD_LOCAL volatile bool lp_is_in_signal_hook;
bool lp_signal_is_borrowed;

/* The signals that the program has sent, and those that it is known to use in any other way. */
static _Atomic uint64_t sent_signals, used_signals;

static const uint64_t STANDARD_SIGNALS = LP_SIGNAL_BIT(__SIGRTMIN) - 1;

/* By the standard signals alone, since an emulator lacks some of the others. */
uint64_t lp_believed_mask(uint64_t true_mask) {
    uint64_t with = lp_thread_signals.blocked_with & STANDARD_SIGNALS;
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

void lp_send_to_own_thread(const siginfo_t *info) {
    long pid = LP_CALL(getpid), tid = LP_CALL(gettid);
    LP_CALL(rt_tgsigqueueinfo, pid, tid, info->si_signo, info);
}

/* Makes a sample signal that the program sent pending again. */
static void raise_again(const siginfo_t *info) {
    /* The kernel lets a thread keep the sender's details only if it names itself, but still signals the process. */
    long tid = LP_CALL(gettid);
    if (info->si_code == SI_TKILL)
        lp_send_to_own_thread(info);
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

/* A mask of a few signals has them for a reason. */
static bool is_selective(uint64_t mask) {
    return __builtin_popcountll(mask & STANDARD_SIGNALS) < __SIGRTMIN / 2;
}

bool lp_must_block_truly(uint64_t mask) {
    return mask & LP_SAMPLE_SIGNAL_BIT && (is_selective(mask) || sent_signals & LP_SAMPLE_SIGNAL_BIT);
}

static void begin_hold(void) {
    stop_own_sampler();
    lp_signals_discard_pending_sample(); /* it would take the place of the program's signal */
    lp_thread_signals = (struct lp_thread_signals){.holds = true};
}

static void hold(const siginfo_t *info, ucontext_t *context) {
    begin_hold();
    if (lp_self.thread && lp_own_area()->slot)
        lp_ring_put(&lp_self.thread->samples, LP_RECORD_NOTICE, LP_NOTICE_SIGNAL_HELD, NULL, 0);
    *lp_mask_of(&context->uc_sigmask) |= LP_SAMPLE_SIGNAL_BIT;
    raise_again(info);
}

/* The kernel drops a signal's details when it has no memory for them, and a timer's mark goes with exec. Such a sample
 * must not be taken for a signal that ends the program. */
static bool may_be_stray_sample(const siginfo_t *info) {
    bool has_no_sender = info->si_code == SI_USER && info->si_pid == 0;
    return (has_no_sender || info->si_code == POLL_IN) && !lp_is_handler(lp_replaced_action(lp_sample_signal).handler);
}

bool lp_signals_intercept(const siginfo_t *info, ucontext_t *context) {
    bool is_sample = lp_is_sample_signal(info);
    if (is_sample || may_be_stray_sample(info)) {
        lp_masked_wait_note_sample(context);
        if (is_sample)
            lp_take_sample(info, context);
        return true;
    }
    sent_signals |= LP_SAMPLE_SIGNAL_BIT;
    if (lp_has_ended_masked_wait(context, lp_sample_signal))
        return false;
    if (lp_thread_signals.holds) { /* the program has unblocked it */
        lp_thread_signals = (struct lp_thread_signals){0};
        restart_own_sampler();
    } else if (lp_believed_mask(*lp_mask_of(&context->uc_sigmask)) & LP_SAMPLE_SIGNAL_BIT) {
        hold(info, context);
        return true;
    }
    return false;
}

static void ignore_for_a_moment(void) {
    lp_libc.sigaction(lp_sample_signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static bool is_pending(void) {
    uint64_t pending = 0, mask = lp_change_true_mask(SIG_BLOCK, LP_SAMPLE_SIGNAL_BIT);
    lp_signals_discard_pending_sample();
    LP_CALL(rt_sigpending, &pending, sizeof pending);
    lp_change_true_mask(SIG_SETMASK, mask);
    return pending & LP_SAMPLE_SIGNAL_BIT;
}

/* To ignore a signal discards it on every thread. One of the program's that is pending would go too. */
static void discard_all_samples(void) {
    if (sent_signals & LP_SAMPLE_SIGNAL_BIT || is_pending())
        return;
    ignore_for_a_moment();
    lp_reinstall_action(lp_sample_signal);
}

/* A signal that is sent to a thread is lost if a sample is pending there, and the sender may wait for it for ever. So
 * sampling ends first. Other senders wait meanwhile, since their signals would be discarded with the samples. */
void lp_signals_before_sending(int number, bool is_to_itself) {
    enum {
        NAPS_MAX = 20
    };
    static _Atomic uint32_t is_ending;
    if (!lp_is_borrowed_signal(number) || lp_memory_is_borrowed() ||
        (is_to_itself && !(lp_true_mask() & LP_SAMPLE_SIGNAL_BIT)))
        return;
    if (lp_agent.settings.sample_period && !atomic_exchange(&is_ending, true)) {
        if (lp_agent.settings.sample_period) {
            lp_areas_stop_sampling(LP_NOTICE_SIGNAL_TAKEN);
            discard_all_samples();
        }
        is_ending = false;
        LP_CALL(futex, &is_ending, FUTEX_WAKE, INT32_MAX);
    }
    for (int naps = 0; is_ending && naps < NAPS_MAX; naps++) /* not for ever: this may be a handler on that thread */
        lp_os_wait(&is_ending, true);
}

/* One of these signals that the program has done nothing with, or 0. */
static int find_unused_among(const int *numbers, size_t count) {
    uint64_t mask = lp_true_mask(), used = used_signals | sent_signals | (is_selective(mask) ? mask : 0);
    for (const int *number = numbers; number < numbers + count; number++) {
        struct sigaction action;
        if (!(used & LP_SIGNAL_BIT(*number)) && lp_libc.sigaction(*number, NULL, &action) == 0 &&
            action.sa_handler == SIG_DFL)
            return *number;
    }
    return 0;
}

static int find_unused_signal(void) {
    return find_unused_among(LP_SAMPLE_SIGNALS, LP_COUNT(LP_SAMPLE_SIGNALS));
}

/* A build for gprof gets its handler inside libc. */
static void look_at_import(const struct lp_import *import, void *is_started_by_libc) {
    *(bool *)is_started_by_libc |= lp_names_match(import->name, "__libc_start_main");
    if (lp_names_match(import->name, "__monstartup"))
        used_signals |= LP_SIGNAL_BIT(SIGPROF);
}

static void borrow(int number) {
    lp_sample_signal = number;
    lp_signal_is_borrowed = true;
    lp_update_action(number);
}

/* An executable that libc does not start, as Go links them, may set its actions without libc too. */
void lp_signals_borrow(void) {
    bool is_started_by_libc = false;
    lp_object_each_import(lp_first_object(), look_at_import, &is_started_by_libc);
    int number = is_started_by_libc || lp_agent.is_steered ? find_unused_signal() : LP_HARMLESS_SAMPLE_SIGNAL;
    borrow(number ? number : LP_SAMPLE_SIGNALS[0]);
}

void lp_signals_give_back(void) {
    if (!lp_signal_is_borrowed)
        return;
    lp_signal_is_borrowed = false;
    lp_update_action(lp_sample_signal);
}

/* Turns a true block of the signal into a believed one, or else into a hold. pre: the sampler is stopped. */
static void unblock_truly(void) {
    uint64_t mask = lp_true_mask();
    lp_thread_signals.holds = lp_must_block_truly(mask);
    if (mask & LP_SAMPLE_SIGNAL_BIT && !lp_thread_signals.holds) {
        lp_thread_signals.blocked_with = mask;
        lp_change_true_mask(SIG_UNBLOCK, LP_SAMPLE_SIGNAL_BIT);
    }
}

bool lp_make_belief_true(void) {
    if (!lp_thread_signals.blocked_with)
        return false;
    uint64_t mask = lp_true_mask();
    bool is_believed = lp_believed_mask(mask) != mask;
    if (is_believed)
        lp_change_true_mask(SIG_BLOCK, LP_SAMPLE_SIGNAL_BIT);
    return is_believed;
}

void lp_signals_prepare_thread(void *stack) {
    lp_signal_stack_begin(stack);
    if (lp_signal_is_borrowed && !lp_agent.is_steered)
        unblock_truly();
}

/* Only a thread itself can turn the block that it believes in into a true one, so there must be no other. */
static bool can_move(void) {
    return lp_agent.settings.sample_period && lp_agent_is_recording() && !lp_memory_is_borrowed() &&
           lp_area_is_only_one();
}

static void move_to(int number) {
    stop_own_sampler();
    lp_signals_discard_pending_sample();
    lp_make_belief_true();
    lp_thread_signals = (struct lp_thread_signals){0};
    lp_signals_give_back();

    borrow(number);
    unblock_truly();
    if (lp_self.thread && !lp_thread_signals.holds)
        lp_sampler_start(&lp_own_area()->sampler, __libc_single_threaded);
}

/* Otherwise the sampler and the program share this signal. */
void lp_signals_make_way(void) {
    int unused = can_move() ? find_unused_signal() : 0;
    if (unused)
        move_to(unused);
}

void lp_signals_before_second_libc(void) {
    if (!lp_signal_is_borrowed || lp_sample_signal == LP_HARMLESS_SAMPLE_SIGNAL || !lp_agent.settings.sample_period)
        return;
    if (can_move() && find_unused_among(&(const int){LP_HARMLESS_SAMPLE_SIGNAL}, 1)) {
        move_to(LP_HARMLESS_SAMPLE_SIGNAL);
        used_signals |= LP_SIGNAL_BIT(LP_SAMPLE_SIGNALS[0]) | LP_SIGNAL_BIT(LP_SAMPLE_SIGNALS[1]);
    } else {
        lp_areas_stop_sampling(LP_NOTICE_SECOND_LIBC);
        discard_all_samples();
    }
}

void lp_signals_before_blocking(uint64_t mask) {
    if (!lp_signal_is_borrowed || lp_thread_signals.holds || !lp_must_block_truly(mask) || lp_memory_is_borrowed())
        return;
    used_signals |= is_selective(mask) ? mask : 0;
    lp_signals_make_way();
    if (!lp_must_block_truly(mask))
        return;
    lp_make_belief_true();
    begin_hold();
}

void lp_signals_end_hold(void) {
    if (!lp_thread_signals.holds || lp_true_mask() & LP_SAMPLE_SIGNAL_BIT || lp_memory_is_borrowed())
        return;
    lp_thread_signals.holds = false;
    restart_own_sampler();
}

struct lp_signal_truth lp_signals_make_true(bool replaces_image) {
    struct lp_signal_truth truth = {0};
    if (!lp_signal_is_borrowed)
        return truth;
    /* A sample that reached the new image would end it. */
    truth.has_stopped_sampler = replaces_image && !lp_thread_signals.holds && !lp_memory_is_borrowed();
    if (truth.has_stopped_sampler)
        stop_own_sampler();
    if (truth.has_stopped_sampler && lp_true_mask() & LP_SAMPLE_SIGNAL_BIT)
        lp_signals_discard_pending_sample();

    struct sigaction installed;
    truth.ignores = lp_replaced_action(lp_sample_signal).handler == SIG_IGN &&
                    lp_libc.sigaction(lp_sample_signal, NULL, &installed) == 0 &&
                    installed.sa_sigaction == lp_on_signal;
    if (truth.ignores)
        ignore_for_a_moment();
    truth.blocks = lp_make_belief_true();
    return truth;
}

void lp_signals_pretend_again(struct lp_signal_truth truth) {
    if (!lp_signal_is_borrowed) /* a detach may have come meanwhile */
        return;
    if (truth.ignores)
        lp_reinstall_action(lp_sample_signal);
    if (truth.has_stopped_sampler)
        restart_own_sampler();
    if (truth.blocks)
        lp_change_true_mask(SIG_UNBLOCK, LP_SAMPLE_SIGNAL_BIT);
}
