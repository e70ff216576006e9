#include "agent/windows/hold.h"

#include "machine.h"

static struct held_thread {
    HANDLE handle;
    uintptr_t tid, pc;
} held[64 * 1024];
static size_t held_count;

static bool is_held(uintptr_t tid) {
    for (size_t i = 0; i < held_count; i++)
        if (held[i].tid == tid)
            return true;
    return false;
}

/* A thread has stopped for certain only once its context has been read. */
static bool hold(HANDLE thread) {
    struct lp_thread_facts facts = lp_thread_facts_of(thread);
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
    if (facts.tid == lp_own_teb()->tid || held_count == LP_COUNT(held) || is_held(facts.tid) ||
        lp_is_signalled(thread, 0) || !NT_SUCCESS(NtSuspendThread(thread, NULL)))
        return false;
    NtGetContextThread(thread, &context);
    held[held_count++] = (struct held_thread){thread, facts.tid, *lp_context_pc(&context)};
    return true;
}

static void hold_those_listed(void) {
    bool is_kept = true;
    for (HANDLE thread = NULL, next;; thread = next) {
        NTSTATUS status = NtGetNextThread(LP_OWN_PROCESS, thread, THREAD_ALL_ACCESS, 0, 0, &next);
        if (!is_kept)
            NtClose(thread);
        if (!NT_SUCCESS(status))
            return;
        is_kept = hold(next);
    }
}

/* One may start another before it is reached. */
void lp_hold_begin(void) {
    for (size_t before = SIZE_MAX; before != held_count; hold_those_listed())
        before = held_count;
}

void lp_hold_end(void) {
    for (size_t i = 0; i < held_count; i++) {
        NtResumeThread(held[i].handle, NULL);
        NtClose(held[i].handle);
    }
    held_count = 0;
}

HANDLE lp_held_thread(size_t index) {
    return index < held_count ? held[index].handle : NULL;
}

void lp_hold_move_threads(uintptr_t (*move)(uintptr_t pc)) {
    for (struct held_thread *thread = held; thread < held + held_count; thread++) {
        CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
        uintptr_t place = move(thread->pc);
        if (place != thread->pc && NT_SUCCESS(NtGetContextThread(thread->handle, &context))) {
            *lp_context_pc(&context) = thread->pc = place;
            NtSetContextThread(thread->handle, &context);
        }
    }
}

bool lp_hold_has_thread_in(bool (*is_in)(uintptr_t pc)) {
    for (size_t i = 0; i < held_count; i++)
        if (is_in(held[i].pc))
            return true;
    return false;
}
