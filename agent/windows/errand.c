#include "agent/windows/errand.h"

#include "agent/instrumentation/instrumentation.h"
#include "agent/locks.h"
#include "agent/windows/area.h"
#include "agent/windows/crash.h"
#include "agent/windows/detours.h"
#include "agent/windows/hold.h"
#include "agent/windows/link.h"
#include "agent/windows/patches.h"
#include "agent/windows/process.h"

enum {
    DETACH_ATTEMPTS = 400,
    DETACH_PAUSE_MS = 5
};

static bool is_hook_code(uintptr_t pc) {
    return lp_is_agent_code(pc) || lp_is_moved_code(pc);
}

static void unhook(void) {
    lp_turn_take(&lp_modules_turn);
    lp_hold_begin();
    lp_areas_silence();
    lp_hold_move_threads(lp_patches_step_aside);
    lp_patches_undo();
    lp_hold_end();
    lp_turn_end(&lp_modules_turn);
}

static bool let_go_if_idle(void) {
    lp_hold_begin();
    bool is_idle = !lp_hold_has_thread_in(is_hook_code) && !lp_areas_are_busy();
    if (is_idle)
        lp_areas_let_go();
    lp_hold_end();
    return is_idle;
}

static enum lp_outcome detach(void) {
    if (lp_agent.phase == LP_PHASE_NEW)
        return LP_OUTCOME_DONE;
    lp_agent.phase = LP_PHASE_PASSIVE;
    lp_instrumentation_end();
    lp_sampler_stop(false);
    unhook();
    lp_crashes_stop_watching();
    lp_modules_stop_watching();
    for (int attempt = 0; !let_go_if_idle(); lp_sleep(DETACH_PAUSE_MS))
        if (++attempt == DETACH_ATTEMPTS)
            return LP_OUTCOME_BUSY;
    lp_link_close();
    lp_agent.phase = LP_PHASE_NEW;
    return LP_OUTCOME_DONE;
}

static void name_image(const struct lp_ticket *ticket) {
    uint32_t pid = (uint32_t)lp_own_teb()->pid;
    lp_agent.clock = lp_agent.settings.uses_cycle_counter ? LP_CLOCK_CYCLES : LP_CLOCK_SYSTEM;
    lp_agent.has_missed_thread = lp_agent.has_hooks = false;
    lp_agent.image = (struct lp_image_identity){
        ++lp_agent.arena->images, 0, pid, pid, ticket->parent_pid, ticket->errand == LP_ERRAND_ATTACH, lp_now()};
}

static void hook(struct lp_ring *ring) {
    lp_turn_take(&lp_modules_turn);
    lp_modules_announce(ring);
    for (const struct lp_module *module = NULL; (module = lp_module_after(module));)
        lp_patches_prepare(module, ring);
    if (lp_agent.settings.records_heap && !lp_detours_cover_heap()) {
        lp_agent.settings.records_heap = lp_self.thread->records_heap = false;
        lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_NO_HEAP_HOOKS, NULL, 0);
    }
    lp_hold_begin();
    if (lp_agent.image.is_attached)
        lp_record_usage(ring, LP_USAGE_BEFORE);
    for (size_t i = 0; lp_held_thread(i); i++)
        lp_area_take_over(lp_held_thread(i));
    lp_hold_move_threads(lp_patches_step_aside);
    lp_patches_apply(ring);
    lp_instrumentation_begin(ring);
    for (const struct lp_module *module = NULL; (module = lp_module_after(module));)
        lp_instrumentation_connect(lp_module_link(module), ring);
    lp_hold_end();
    lp_turn_end(&lp_modules_turn);
}

static enum lp_outcome begin(const struct lp_ticket *ticket) {
    if (lp_agent.phase == LP_PHASE_RECORDING && lp_link_is_in_use())
        return LP_OUTCOME_TAKEN;
    bool has_recorded = lp_agent.arena;
    enum lp_outcome outcome = detach(); /* from a collector that did not see to that */
    if (outcome != LP_OUTCOME_DONE || (outcome = lp_link_open(ticket)) != LP_OUTCOME_DONE)
        return outcome;
    if (has_recorded)
        memset(lp_takers, 0, sizeof lp_takers);
    name_image(ticket);
    lp_agent.phase = LP_PHASE_RECORDING;
    if (!lp_area_take_for_errand() || !lp_modules_watch()) {
        lp_agent.arena->missed_processes++;
        detach();
        return LP_OUTCOME_NO_MEMORY;
    }
    struct lp_ring *ring = &lp_self.thread->events;
    lp_record_command(ring);
    if (ticket->errand != LP_ERRAND_ALONE)
        lp_crashes_watch();
    hook(ring);
    if (!lp_sampler_start())
        lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_NO_TIMER, NULL, 0);
    lp_agent_ring_doorbell();
    return LP_OUTCOME_DONE;
}

DWORD WINAPI lp_errand(const struct lp_ticket *ticket) {
    static struct lp_turn turn;
    lp_turn_take(&turn);
    struct lp_own_work work = lp_own_work_begin();
    enum lp_outcome outcome = ticket->errand == LP_ERRAND_DETACH ? detach() : begin(ticket);
    bool is_programs_thread = ticket->errand == LP_ERRAND_START || ticket->errand == LP_ERRAND_ALONE;
    if (lp_self.thread)
        work.activity = is_programs_thread ? LP_ACTIVITY_PROGRAM : LP_ACTIVITY_UNRECORDED;
    lp_own_work_end(work);
    lp_turn_end(&turn);
    return outcome;
}
