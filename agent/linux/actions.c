#include "agent/linux/actions.h"

#include "agent/linux/crash.h"
#include "agent/linux/delivery.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"

_Atomic bool lp_handlers_are_moved;

/* Go asks the kernel for each thread's alternate stack, and takes one that it finds for its own. It then dies if its
 * handler runs anywhere else, also when another handler has called that. So no handler is moved in such a process. */
static _Atomic bool has_go;

static const uint64_t UNBLOCKABLE = LP_SIGNAL_BIT(SIGKILL) | LP_SIGNAL_BIT(SIGSTOP);

struct replaced_action {
    struct lp_kernel_action action;
    bool is_inherited; /* it was read from the kernel, and not given by the program */
};

/* A handler may be reading one version while another thread writes the next. They are laid out by version, since most
 * programs need only one, and each page costs a fault. */
static struct {
    _Atomic uint8_t in_force[NSIG], written[NSIG];
    struct replaced_action versions[4][NSIG];
} replaced;

static struct replaced_action read_replaced(int number) {
    return replaced.versions[replaced.in_force[number]][number];
}

struct lp_kernel_action lp_replaced_action(int number) {
    return read_replaced(number).action;
}

static void remember(int number, const struct sigaction *action, bool is_inherited) {
    uint8_t next = ++replaced.written[number] % LP_COUNT(replaced.versions);
    replaced.versions[next][number] = (struct replaced_action){
        .action = {.handler = action->sa_handler,
                   .flags = (unsigned)action->sa_flags,
                   .restorer = is_inherited ? action->sa_restorer : NULL,
                   .mask = *lp_mask_of(&action->sa_mask) & ~UNBLOCKABLE},
        .is_inherited = is_inherited,
    };
    replaced.in_force[number] = next;
}

static bool is_agents(sighandler_t handler) {
    return (uintptr_t)handler == (uintptr_t)lp_on_signal;
}

sighandler_t lp_program_handler(int number, sighandler_t installed) {
    return is_agents(installed) ? lp_replaced_action(number).handler : installed;
}

/* SA_RESETHAND puts the default in the place of the agent's handler, and leaves the agent's flags and mask. */
static bool was_reset(const struct sigaction *installed, const struct replaced_action *before) {
    return installed->sa_handler == SIG_DFL && (unsigned)installed->sa_flags & before->action.flags & SA_RESETHAND &&
           (*lp_mask_of(&installed->sa_mask) | UNBLOCKABLE) == UINT64_MAX;
}

/* Turns an installed action into the program's. */
static void reveal(struct sigaction *installed, const struct replaced_action *before) {
    if (is_agents(installed->sa_handler))
        installed->sa_handler = before->action.handler;
    else if (!was_reset(installed, before))
        return;
    *lp_mask_of(&installed->sa_mask) = before->action.mask;
    installed->sa_flags =
        (int)before->action.flags | (before->is_inherited ? 0 : installed->sa_flags & LP_ACTION_HAS_RESTORER);
    if (before->is_inherited)
        installed->sa_restorer = before->action.restorer;
}

bool lp_action_needs_agent(int number, sighandler_t handler, unsigned long flags) {
    return lp_is_borrowed_signal(number) || lp_may_end_in_crash(number, handler, flags) ||
           (lp_handlers_are_moved && lp_is_handler(handler) && flags & SA_ONSTACK);
}

static bool needs_agent(int number, const struct sigaction *action) {
    return lp_action_needs_agent(number, action->sa_handler, (unsigned)action->sa_flags);
}

/* Samples never interrupt a system call, so whether one restarts is left to the program. */
static struct sigaction agents_action(int number) {
    struct lp_kernel_action program = lp_replaced_action(number);
    unsigned long flags = SA_SIGINFO | SA_ONSTACK | (lp_is_handler(program.handler) ? program.flags : SA_RESTART);
    if (lp_is_borrowed_signal(number))
        flags &= ~SA_RESETHAND; /* the next sample would meet the default */
    struct sigaction action = {.sa_sigaction = lp_on_signal, .sa_flags = (int)flags};
    *lp_mask_of(&action.sa_mask) = UINT64_MAX;
    return action;
}

void lp_reinstall_action(int number) {
    struct sigaction action = agents_action(number);
    lp_libc.sigaction(number, &action, NULL);
}

/* Go's linker puts this in the data. */
static bool has_go_build_info(const struct lp_module *module) {
    static const char magic[] = "\xff Go buildinf:";
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++)
        if (header->p_type == PT_LOAD && header->p_flags & PF_W &&
            memmem((const void *)(module->object->l_addr + header->p_vaddr), header->p_filesz, magic, strlen(magic)))
            return true;
    return false;
}

/* A build can leave out Go's note. The longer search is left for SIGURG, which its scheduler always takes. */
static bool is_gos(int number, const struct sigaction *action) {
    const int flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    struct lp_module module;
    if (!lp_is_handler(action->sa_handler) || (action->sa_flags & flags) != flags ||
        !lp_module_at((uintptr_t)action->sa_handler, &module))
        return false;
    return lp_module_has_go(&module) ||
           (number == SIGURG && (lp_object_symbol(module.object, "crosscall2") || has_go_build_info(&module)));
}

/* Handlers that the agent has replaced already stay so, and are then called where they are. */
static void look_for_go(int number, const struct sigaction *action) {
    if (has_go || !is_gos(number, action))
        return;
    has_go = true;
    lp_handlers_are_moved = false;
}

int lp_swap_action(int number, const struct sigaction *action, struct sigaction *old) {
    if (number <= 0 || number >= NSIG)
        return lp_next.sigaction(number, action, old);
    struct replaced_action before = read_replaced(number);
    struct sigaction agents;
    if (action)
        look_for_go(number, action);
    if (action && !is_agents(action->sa_handler) && needs_agent(number, action) && !lp_memory_is_borrowed()) {
        remember(number, action, false);
        agents = agents_action(number);
        action = &agents;
    }
    /* Samples must not pass through a library that wraps handlers, as a sanitizer does. */
    int result = (lp_is_borrowed_signal(number) ? lp_libc.sigaction : lp_next.sigaction)(number, action, old);
    if (result == 0 && old)
        reveal(old, &before);
    struct lp_kernel_action program = lp_replaced_action(number);
    if (result == 0 && action == &agents && !lp_action_needs_agent(number, program.handler, program.flags))
        lp_update_action(number); /* a detach has come meanwhile */
    return result;
}

void lp_update_action(int number) {
    struct sigaction action;
    if (lp_libc.sigaction(number, NULL, &action) != 0)
        return;
    bool has_agent = is_agents(action.sa_handler);
    struct replaced_action before = read_replaced(number);
    reveal(&action, &before);
    look_for_go(number, &action);
    if (needs_agent(number, &action)) {
        remember(number, &action, true);
        lp_reinstall_action(number);
    } else if (has_agent) {
        lp_libc.sigaction(number, &action, NULL);
    }
}

void lp_move_handlers(bool moves) {
    lp_handlers_are_moved = moves && !has_go;
    for (int number = 1; number < NSIG; number++)
        if (number < __SIGRTMIN || number > __SIGRTMIN + 1) /* libc refuses its own two, and would set errno */
            lp_update_action(number);
}
