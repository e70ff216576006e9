#include "agent/linux/unsupported_libc.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "agent/linux/calls.h"
#include "agent/linux/environment.h"
#include "agent/linux/exports.h"
#include "agent/linux/link.h"
#include "wire/unsupported_libc.h"

/* The kernel's name is of no use for a program that is an argument of the loader, or was given by a descriptor. */
static const char *program_name(void) {
    const char *name = getauxval(AT_BASE) ? (const char *)getauxval(AT_EXECFN) : NULL;
    if (!name || strncmp(name, "/dev/fd/", strlen("/dev/fd/")) == 0)
        name = lp_initial_arguments()[0];
    return name ? name : "";
}

static void send_report(uint32_t pid) {
    lp_agent.clock = lp_agent.settings.uses_cycle_counter ? LP_CLOCK_CYCLES : LP_CLOCK_SYSTEM;
    lp_agent.image = (struct lp_image_identity){
        .pid = pid,
        .inner_pid = (uint32_t)LP_CALL(getpid),
        .inner_parent_pid = (uint32_t)LP_CALL(getppid),
        .start_ticks = lp_now(),
    };
    struct lp_slot *slot = lp_link_claim_slot();
    if (!slot) {
        lp_agent.arena->missed_processes++;
        return;
    }
    slot->mailbox.size = (uint32_t)lp_copy_full_path((char *)slot->mailbox.part, program_name());
    slot->mailbox.answered = LP_PATH_IS_WRITTEN;
    LP_CALL(munmap, slot, LP_SLOT_SIZE);
}

static void tell_collector(void) {
    struct lp_address address;
    uint32_t pid = lp_environment_find_collector(&address) ? lp_link_open(&address) : 0;
    if (pid)
        send_report(pid);
    if (lp_agent.arena)
        LP_CALL(munmap, lp_agent.arena, LP_ARENA_HEADER_SIZE);
    lp_agent.arena = NULL;
    lp_agent.settings = (struct lp_settings){0};
}

void lp_leave_unsupported_libc(void) {
    tell_collector();
    /* With no hooks, nothing would check that the agent is harmless to the programs that this one starts. */
    if (lp_environment_has_agent(environ))
        lp_environment_hide_agent();
    lp_exports_withdraw_all();
}
