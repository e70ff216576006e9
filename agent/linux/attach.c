/* What the injector has the threads of a running process do (wire/linux/attach.h). A thread may have been stopped
 * anywhere, in libc too, so all of this is signal-safe. */
#include "wire/linux/attach.h"

#include <sys/single_threaded.h>

#include "agent/instrumentation/instrumentation.h"
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/crash.h"
#include "agent/linux/environment.h"
#include "agent/linux/hooks/operators.h"
#include "agent/linux/imports.h"
#include "agent/linux/link.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/detours.h"
#include "agent/linux/patching/patches.h"
#include "agent/linux/process.h"
#include "agent/linux/sandbox.h"
#include "agent/linux/signals.h"
#include "agent/locks.h"
#include "agent/modules.h"

static ucontext_t *context_of(const struct lp_attach_request *request, size_t index) {
    return (ucontext_t *)request->contexts[index];
}

static void step_aside(const struct lp_attach_request *request) {
    for (size_t i = 0; i < request->context_count; i++) {
        uintptr_t *pc = lp_context_pc(context_of(request, i));
        *pc = lp_patches_step_aside(*pc);
    }
}

static void learn_filters(const struct lp_attach_request *request) {
    if (request->filter_count > 0)
        lp_sandbox_clear();
    for (const struct lp_attach_filter *each = request->filters; each < request->filters + request->filter_count;
         each++)
        lp_sandbox_add(&(struct sock_fprog){(uint16_t)each->count, (struct sock_filter *)each->instructions});
}

static bool join(const struct lp_attach_request *request) {
    bool is_recorded = lp_area_take_over(request->stack_start);
    if (lp_self.thread) /* the masks of handlers stay as they are */
        lp_signals_enter_context(context_of(request, request->context_count - 1));
    return is_recorded;
}

/* The CPU time of the thread that leads, when the recording began. */
static uint64_t prepared_at;

static void start_sampling(void) {
    uint8_t activity;
    if (!lp_visit_begin_anywhere(&activity))
        return;
    lp_area_start_sampling(lp_own_area(), false);
    lp_set_activity(activity);
}

static enum lp_attach_answer prepare(const struct lp_attach_request *request) {
    if (lp_self.is_shared)
        return LP_ANSWER_SHARED_THREAD;
    bool has_recorded = lp_agent.arena;
    learn_filters(request);
    lp_agent.image.is_attached = true;
    lp_agent.is_alone = false;
    if (!lp_process_join(request->address))
        return LP_ANSWER_NO_COLLECTOR;
    lp_environment_set_agent_path((const char *)request->agent_path);
    lp_agent.has_missed_thread = false;
    if (!__libc_single_threaded)
        lp_agent_expect_threads();
    if (has_recorded)
        memset(lp_takers, 0, sizeof lp_takers);
    if (lp_agent.settings.sample_period)
        lp_signals_borrow();
    if (!lp_process_begin() || !join(request))
        return LP_ANSWER_NO_MEMORY;

    uint8_t activity;
    struct lp_ring *ring = lp_visit_begin_anywhere(&activity);
    if (!ring)
        return LP_ANSWER_NO_MEMORY;
    lp_process_describe(ring);
    lp_set_activity(LP_ACTIVITY_PROGRAM);
    lp_record_usage(LP_USAGE_BEFORE);
    prepared_at = lp_thread_cpu_time();
    lp_set_activity(activity);
    return LP_ANSWER_DONE;
}

static enum lp_attach_answer join_thread(const struct lp_attach_request *request) {
    bool has_prepared = lp_self.thread && lp_own_area()->slot && !lp_own_area()->slot_is_stale;
    bool is_recorded = has_prepared || join(request);
    step_aside(request);
    if (is_recorded && !has_prepared)
        start_sampling();
    return is_recorded ? LP_ANSWER_DONE : LP_ANSWER_NO_MEMORY;
}

static enum lp_attach_answer hook(void) {
    uint8_t activity;
    struct lp_ring *ring = lp_visit_begin_anywhere(&activity);
    if (!ring)
        return LP_ANSWER_NO_COLLECTOR;
    lp_process_hook(ring);
    if (lp_next.is_late)
        lp_each_module(lp_imports_bind_late);
    lp_area_book_own_time(prepared_at);
    lp_set_activity(activity);
    start_sampling();
    lp_agent_ring_doorbell();
    return LP_ANSWER_DONE;
}

static enum lp_attach_answer unhook(void) {
    if (lp_agent_is_recording())
        return LP_ANSWER_RECORDING;
    lp_areas_silence();
    lp_instrumentation_end();
    if (lp_agent.newcomers > 0 || _r_debug.r_state != RT_CONSISTENT)
        return LP_ANSWER_BUSY;
    lp_patches_undo();
    lp_detours_end();
    if (lp_next.is_late) {
        lp_each_module(lp_operators_restore);
        lp_each_module(lp_imports_unbind_late);
    }
    return LP_ANSWER_DONE;
}

/* A thread in the agent may be halfway through a record, or about to start a timer. */
static enum lp_attach_answer leave(const struct lp_attach_request *request) {
    bool is_busy = lp_self.activity == LP_ACTIVITY_AGENT;
    for (size_t i = 0; i < request->context_count; i++) {
        ucontext_t *context = context_of(request, i);
        uintptr_t pc = *lp_context_pc(context);
        is_busy |= lp_is_agent_code(pc) || lp_patches_have_thunk_at(pc) || lp_signals_are_delivering(context);
    }
    step_aside(request);
    if (is_busy && !request->insists)
        return LP_ANSWER_BUSY;
    lp_signals_leave((ucontext_t *const *)request->contexts, request->context_count);
    return LP_ANSWER_DONE;
}

static enum lp_attach_answer finish(void) {
    lp_patches_retire();
    if (lp_next.is_late)
        lp_each_module(lp_imports_unbind_signal_hooks);
    lp_signals_end();
    lp_crashes_stop_watching();
    lp_areas_let_go();
    if (lp_agent.arena)
        lp_link_let_go(lp_agent.arena, LP_ARENA_HEADER_SIZE);
    return LP_ANSWER_DONE;
}

static enum lp_attach_answer take_step(const struct lp_attach_request *request) {
    switch (request->step) {
    case LP_STEP_PREPARE:
        return prepare(request);
    case LP_STEP_JOIN:
        return join_thread(request);
    case LP_STEP_HOOK:
        return hook();
    case LP_STEP_UNHOOK:
        return unhook();
    case LP_STEP_LEAVE:
        return leave(request);
    default:
        return finish();
    }
}

/* The library's entry point, which needs no exported name. */
void lp_attach_entry(struct lp_attach_request *request);

void lp_attach_entry(struct lp_attach_request *request) {
    if (request->version != LP_WIRE_VERSION) {
        request->answer = LP_ANSWER_OTHER_VERSION;
        return;
    }
    lp_agent.is_steered = true;
    lp_agent_catch_up();
    request->answer = take_step(request);
    lp_agent.is_steered = false;
}
