#include "agent/linux/delivery.h"

#include "agent/linux/actions.h"
#include "agent/linux/calls.h"
#include "agent/linux/crash.h"
#include "agent/linux/handler_entry.h"
#include "agent/linux/masked_wait.h"
#include "agent/linux/signal_stack.h"
#include "agent/linux/signals.h"
#include "machine.h"
#include "thread_pointer.h"

typedef void handler(int, siginfo_t *, void *);

enum {
    UNKNOWN_STACK_FLAG = 1 << 30
};

static uint64_t take_mask_for_handler(const struct lp_signal_frame *frame, const struct lp_kernel_action *action) {
    uint64_t own_bit = action->flags & SA_NODEFER ? 0 : LP_SIGNAL_BIT(frame->info->si_signo);
    uint64_t mask = lp_mask_at_delivery(frame->context) | action->mask | own_bit;
    lp_masked_wait_note_handler(frame->context);
    return mask;
}

/* Whether the kernel has put the frame at the top of an alternate stack, where it would not have without the agent. */
static bool is_misplaced(const ucontext_t *context, const struct lp_kernel_action *action) {
    const stack_t *installed = &context->uc_stack;
    if (!lp_is_on_stack(installed, (uintptr_t)context) || lp_is_on_stack(installed, lp_context_stack_pointer(context)))
        return false;
    return !(action->flags & SA_ONSTACK) || (lp_handlers_are_moved && lp_signal_stack_of(installed));
}

/* Where the kernel would have put the frame: below `top`, and if that is on an alternate stack, not below `bottom`. */
struct destination {
    uintptr_t bottom, top;
    bool disarms;
};

static struct destination find_destination(const ucontext_t *context, const struct lp_kernel_action *action) {
    const struct lp_signal_stack *own = lp_signal_stack_of(&context->uc_stack);
    stack_t stack = own ? own->program : (stack_t){0};
    uintptr_t sp = lp_context_stack_pointer(context), bottom = (uintptr_t)stack.ss_sp;
    bool disarms = stack.ss_flags & LP_STACK_AUTODISARM;
    if (!disarms && lp_is_on_stack(&stack, sp))
        return (struct destination){.bottom = bottom, .top = sp - LP_RED_ZONE};
    if (action->flags & SA_ONSTACK && stack.ss_size)
        return (struct destination){.bottom = bottom, .top = bottom + stack.ss_size, .disarms = disarms};
    return (struct destination){.top = sp - LP_RED_ZONE};
}

static bool has_room(struct lp_range frame, uintptr_t bottom) {
    if (frame.start <= bottom || frame.start >= frame.end)
        return false;
    return (lp_os_can_read(frame.start) && lp_os_can_read(frame.end - 1)) ||
           !lp_os_can_read((uintptr_t)&bottom); /* a seccomp filter forbids the question */
}

/* The kernel answers a frame that does not fit with SIGSEGV, which is fatal if that has no handler that could run. */
static void fail_delivery(const struct lp_signal_frame *frame) {
    siginfo_t fault = {.si_signo = SIGSEGV, .si_code = SI_KERNEL};
    if (frame->info->si_signo == SIGSEGV)
        lp_die_by_signal(frame->info, frame->context);
    else if (*lp_mask_of(&frame->context->uc_sigmask) & LP_SIGNAL_BIT(SIGSEGV))
        lp_die_by_signal(&fault, frame->context);
    else
        lp_send_to_own_thread(&fault);
}

/* With SS_AUTODISARM, the program has no alternate stack until its handler returns. */
static void call_disarmed(int number, siginfo_t *info, ucontext_t *context, handler *function) {
    function(number, info, context);
    struct lp_signal_stack *own = lp_signal_stack;
    if (!own) /* a detach came meanwhile */
        return;
    own->program = context->uc_stack.ss_flags & SS_DISABLE ? (stack_t){0} : context->uc_stack;
    context->uc_stack = lp_agent_signal_stack(own);
}

/* The frame is copied to the handler's stack, and the return from the agent's handler leads into the program's. So the
 * kernel changes the stack and the mask in one step, and the agent's stack is free for the next sample. */
static void move_handler(const struct lp_signal_frame *frame, const struct lp_kernel_action *action) {
    const uintptr_t alignment = 64;
    ucontext_t *context = frame->context;
    struct destination destination = find_destination(context, action);
    uintptr_t start = lp_signal_frame_start(frame),
              end = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    uintptr_t shift = (destination.top - end) & -alignment;
    if (!has_room((struct lp_range){start + shift, end + shift}, destination.bottom)) {
        fail_delivery(frame);
        return;
    }
    memcpy((void *)(start + shift), (const void *)start, end - start);
    *lp_mask_of(&context->uc_sigmask) = take_mask_for_handler(frame, action);
    struct lp_signal_stack *own = lp_signal_stack_of(&context->uc_stack);
    stack_t *shown = &((ucontext_t *)((uintptr_t)context + shift))->uc_stack;
    if (own)
        *shown = lp_program_signal_stack(own);
    if (own && destination.disarms) {
        own->program = (stack_t){0};
        lp_signal_frame_redirect(frame, shift, (uintptr_t)call_disarmed, (uintptr_t)action->handler);
        return;
    }
    if (own) /* sigreturn installs the stack in its context, unless that has a flag that the kernel does not know */
        shown->ss_flags |= UNKNOWN_STACK_FLAG;
    lp_signal_frame_redirect(frame, shift, (uintptr_t)action->handler, 0);
}

/* Returns the program's handler if that is to be called on this stack. */
static handler *take_action(const struct lp_signal_frame *frame) {
    int number = frame->info->si_signo;
    struct lp_kernel_action action = lp_replaced_action(number);
    if (action.handler == SIG_DFL && lp_is_fatal_by_default(number))
        lp_die_by_signal(frame->info, frame->context);
    if (!lp_is_handler(action.handler))
        return NULL;
    if (lp_may_end_in_crash(number, action.handler, action.flags))
        lp_record_handled_crash(frame->info, frame->context);
    if (lp_is_borrowed_signal(number) && action.flags & SA_RESETHAND)
        lp_swap_action(number, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = (int)action.flags}, NULL);
    if (is_misplaced(frame->context, &action)) {
        move_handler(frame, &action);
        return NULL;
    }
    /* An alternate stack that was installed behind the hooks may have no room for a sample. */
    bool is_on_foreign_stack = lp_signal_stack && lp_is_on_stack(&frame->context->uc_stack, (uintptr_t)frame) &&
                               !lp_signal_stack_of(&frame->context->uc_stack);
    lp_change_true_mask(SIG_SETMASK,
                        take_mask_for_handler(frame, &action) | (is_on_foreign_stack ? LP_SAMPLE_SIGNAL_BIT : 0));
    return action.handler_with_info;
}

static LP_OUT_OF_LINE handler *handle(struct lp_signal_frame frame) {
    if (lp_is_borrowed_signal(frame.info->si_signo) && lp_signals_intercept(frame.info, frame.context))
        return NULL;
    return take_action(&frame);
}

/* The interrupted code may have moved the thread pointer, as emulators and library operating systems do. So nothing
 * here uses thread-local storage, which on x86-64 has the stack protector's value too. */
__attribute__((no_stack_protector)) void lp_on_signal(int number, siginfo_t *info, void *context) {
    const struct lp_signal_stack *stack = lp_signal_stack_of(&((ucontext_t *)context)->uc_stack);
    uintptr_t own = stack ? stack->thread_pointer : 0, interrupted = own ? lp_thread_pointer() : 0;
    if (interrupted != own)
        lp_set_thread_pointer(own);
    handler *function = handle((struct lp_signal_frame){
        .info = info,
        .context = context,
        .return_address = (uintptr_t)__builtin_return_address(0),
        .frame_pointer = lp_word_at((uintptr_t)__builtin_frame_address(0)),
    });
    if (interrupted != own)
        lp_set_thread_pointer(interrupted);
    if (function)
        function(number, info, context);
}
