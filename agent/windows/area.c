#include "agent/windows/area.h"

#include "agent/windows/link.h"

enum {
    THREAD_NAME_INFORMATION = 38,
    NAME_LENGTH_MAX = 256,
    THREADS_ASKED_AFTER = 3
};

static _Atomic(struct lp_area *) areas[LP_SLOTS_MAX];
static _Atomic size_t area_count;
static _Atomic uint32_t works_in_progress;

struct lp_own_work lp_own_work_begin(void) {
    struct lp_own_work work = {lp_self.activity, lp_own_teb()->last_error};
    works_in_progress++;
    lp_set_activity(LP_ACTIVITY_UNRECORDED);
    return work;
}

void lp_own_work_end(struct lp_own_work work) {
    lp_set_activity(work.activity);
    works_in_progress--;
    lp_own_teb()->last_error = work.last_error;
}

struct lp_area *lp_area_at(size_t index) {
    return index < lp_least(area_count, LP_SLOTS_MAX) ? areas[index] : NULL;
}

const struct lp_thread *lp_thread_at(size_t index) {
    const struct lp_area *area = lp_area_at(index);
    return area ? &area->thread : NULL;
}

/* Such a thread passes no hook. If it was inside the agent, it may have left its area half written. */
static bool was_terminated(const struct lp_area *area) {
    return lp_thread_facts_of(area->handle).exit_status != (NTSTATUS)STATUS_PENDING &&
           lp_self_of(area->thread.tid)->activity == LP_ACTIVITY_PROGRAM;
}

static bool try_claim(struct lp_area *area) {
    bool is_bound = true;
    if (!atomic_compare_exchange_strong(&area->is_bound, &is_bound, false))
        return false;
    if (!(area->is_leaving || was_terminated(area)) || !lp_is_signalled(area->handle, 0)) {
        area->is_bound = true;
        return false;
    }
    *lp_self_of(area->thread.tid) = (struct lp_thread_self){0};
    NtClose(area->handle);
    return true;
}

static struct lp_area *claim_used_area(void) {
    static _Atomic size_t turn;
    struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++)
        if (area->is_leaving && try_claim(area))
            return area;
    /* It takes a system call to ask after a thread, so each newcomer asks after only a few. */
    for (int i = 0; i < THREADS_ASKED_AFTER && area_count > 0; i++)
        if ((area = lp_area_at(turn++ % area_count)) && area->is_bound && was_terminated(area) && try_claim(area))
            return area;
    return NULL;
}

static struct lp_area *claim_area(void) {
    struct lp_area *area = claim_used_area(), *vacant = NULL;
    if (area)
        return area;
    if (area_count >= lp_agent.settings.slot_count || !(area = lp_os_map(sizeof *area)))
        return NULL;
    for (size_t i = area_count; !atomic_compare_exchange_strong(&areas[i], &vacant, area); i++)
        vacant = NULL;
    area_count++;
    return area;
}

static bool provide_slot(struct lp_thread *thread) {
    struct lp_slot *slot = thread->events.state ? NULL : lp_link_claim_slot();
    if (slot) {
        lp_thread_use_slot(thread, slot, LP_FULL_WAIT);
        thread->nested.state = NULL; /* nothing interrupts the agent here, so a call from within it is its own */
    }
    return thread->events.state;
}

/* GetModuleFileNameW() would take the loader's lock. */
static size_t narrow_program_name(char *to, size_t room) {
    const TEB *teb = (const TEB *)lp_own_teb();
    const UNICODE_STRING *path = &teb->ProcessEnvironmentBlock->ProcessParameters->ImagePathName;
    const wchar_t *end = path->Buffer + path->Length / sizeof(wchar_t), *name = end;
    while (name > path->Buffer && name[-1] != L'\\')
        name--;
    return lp_narrow_into(to, room, name, (size_t)(end - name));
}

/* One without a name goes by the program's, as on Linux. */
static void introduce_thread(struct lp_area *area) {
    struct {
        UNICODE_STRING text;
        wchar_t room[NAME_LENGTH_MAX];
    } name;
    char text[NAME_LENGTH_MAX];
    bool is_named = NT_SUCCESS(
        NtQueryInformationThread(area->handle, (THREADINFOCLASS)THREAD_NAME_INFORMATION, &name, sizeof name, NULL));
    size_t size =
        is_named ? lp_narrow_into(text, sizeof text, name.text.Buffer, name.text.Length / sizeof(wchar_t)) : 0;
    lp_ring_put(&area->thread.events, LP_RECORD_THREAD, area->thread.tid, text,
                size ? size : narrow_program_name(text, sizeof text));
}

/* A thread that gets no area keeps the handle all the same, so that no later one is taken for it. */
static struct lp_area *bind_area(HANDLE thread, const struct lp_thread_facts *facts, struct lp_thread_self *self) {
    HANDLE handle;
    NTSTATUS status = NtDuplicateObject(LP_OWN_PROCESS, thread, LP_OWN_PROCESS, &handle, 0, 0, DUPLICATE_SAME_ACCESS);
    struct lp_area *area = NT_SUCCESS(status) ? claim_area() : NULL;
    if (!area)
        return NULL;
    area->handle = handle;
    area->teb = facts->teb;
    area->is_leaving = false;
    area->stack_taken = 0;
    area->thread.tid = (uint32_t)facts->tid;
    lp_stack_cache_clear(&area->thread.hook_stacks.cache);
    self->home = lp_stack_in(facts->teb);
    self->thread = &area->thread;
    return area;
}

static bool begin_recording(struct lp_area *area, struct lp_thread_self *self, bool is_programs) {
    bool has_slot = provide_slot(&area->thread);
    if (has_slot) {
        area->sampled = (struct lp_sampled_thread){0};
        lp_thread_reset(&area->thread, self->home);
    }
    if (has_slot && is_programs)
        introduce_thread(area);
    area->is_bound = true;
    return has_slot;
}

static bool take_over(HANDLE thread, bool is_programs) {
    struct lp_thread_facts facts = lp_thread_facts_of(thread);
    if (!facts.teb) /* it has not begun, and is adopted at its first hook */
        return true;
    struct lp_thread_self *self = lp_self_of((uint32_t)facts.tid);
    if (area_count > 0)
        lp_agent_expect_threads();
    lp_sampler_hold();
    struct lp_area *area = self->thread ? (struct lp_area *)((char *)self->thread - offsetof(struct lp_area, thread))
                                        : bind_area(thread, &facts, self);
    bool is_recorded = area && begin_recording(area, self, is_programs);
    lp_sampler_release();
    if (self->activity == LP_ACTIVITY_UNKNOWN)
        self->activity = area ? LP_ACTIVITY_PROGRAM : LP_ACTIVITY_UNRECORDED;
    if (!is_recorded) {
        lp_agent.has_missed_thread = true;
        lp_agent.arena->missed_threads++;
    }
    return is_recorded;
}

bool lp_area_take_over(HANDLE thread) {
    return take_over(thread, true);
}

bool lp_area_take_for_errand(void) {
    return take_over(LP_OWN_THREAD, !lp_agent.image.is_attached);
}

void lp_thread_adopt(void) {
    struct lp_own_work work = lp_own_work_begin();
    if (lp_agent_is_recording()) {
        lp_area_take_over(LP_OWN_THREAD);
        work.activity = lp_self.thread ? LP_ACTIVITY_PROGRAM : LP_ACTIVITY_UNRECORDED;
    }
    lp_own_work_end(work);
}

const struct lp_area *lp_area_of_any_thread(void) {
    const struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++)
        if (area->is_bound && !area->is_leaving && !lp_is_signalled(area->handle, 0))
            break;
    return area;
}

void lp_areas_silence(void) {
    struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++) {
        area->thread.records_heap = false;
        area->thread.locks.choice = LP_LOCKS_OFF;
    }
}

bool lp_areas_are_busy(void) {
    const struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++) {
        uint8_t activity = lp_self_of(area->thread.tid)->activity;
        if ((activity == LP_ACTIVITY_AGENT || activity == LP_ACTIVITY_ALLOCATOR) && !lp_is_signalled(area->handle, 0))
            return true;
    }
    return works_in_progress > 1; /* the caller's is one */
}

void lp_areas_let_go(void) {
    lp_areas_silence();
    struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++) {
        area->thread.events = (struct lp_ring){0};
        area->is_leaving = area->is_leaving || lp_is_signalled(area->handle, 0);
        lp_thread_forget_stacks(&area->thread);
    }
}
