/* The beginnings and ends of threads and processes. */
#include "agent/windows/area.h"
#include "agent/windows/detours.h"
#include "agent/windows/link.h"
#include "agent/windows/process.h"
#include "wire/windows/injection.h"

enum {
    PATH_LENGTH_MAX = 512
};

#define PROCESS_PARAMETERS                                                                                             \
    HANDLE token, const wchar_t *path, wchar_t *line, void *process_attributes, void *thread_attributes,               \
        BOOL inherits, DWORD flags, void *environment, const wchar_t *folder, void *start, PROCESS_INFORMATION *child, \
        HANDLE *new_token

static struct {
    void (*RtlExitUserThread)(ULONG), (*RtlExitUserProcess)(ULONG);
    NTSTATUS (*NtTerminateProcess)(HANDLE, NTSTATUS);
    NTSTATUS (*NtRaiseException)(EXCEPTION_RECORD *, CONTEXT *, BOOL);
    void (*LdrInitializeThunk)(CONTEXT *, void *, void *, void *);
} ntdll;

static struct { void (*BaseThreadInitThunk)(ULONG, void *, void *); } kernel32;

static struct {
    BOOL (*CreateProcessInternalW)(PROCESS_PARAMETERS);
    DWORD (*SuspendThread)(HANDLE), (*ResumeThread)(HANDLE);
    HRESULT (*SetThreadDescription)(HANDLE, const wchar_t *);
} kernelbase;

static LP_OUT_OF_LINE void begin_thread(void) {
    if (!lp_visit_begin())
        return;
    lp_visit_end();
    struct lp_own_work work = lp_own_work_begin();
    lp_sampler_start(); /* it has ended if this thread was not known when the last other one left */
    lp_own_work_end(work);
}

static void kernel32_BaseThreadInitThunk(ULONG purpose, void *routine, void *argument) {
    begin_thread();
    kernel32.BaseThreadInitThunk(purpose, routine, argument);
}

/* Wine 8 ignores a thread's wish that no DLL be told of it. The sampler needs nothing else that the loader sets up. */
static void ntdll_LdrInitializeThunk(CONTEXT *start, void *second, void *third, void *fourth) {
    if (lp_sampler_is_calling_thread())
        NtContinue(start, FALSE);
    ntdll.LdrInitializeThunk(start, second, third, fourth);
}

/* A process ends with its last thread, which must not be the sampler. */
static void ntdll_RtlExitUserThread(ULONG status) {
    struct lp_own_work work = lp_own_work_begin();
    if (lp_own_area()) {
        lp_own_area()->is_leaving = true;
        lp_sampler_stop(true);
    }
    lp_own_work_end(work);
    ntdll.RtlExitUserThread(status);
}

/* The sampler is about to be ended, and must not have this thread suspended then. */
static void ntdll_RtlExitUserProcess(ULONG status) {
    lp_sampler_hold();
    lp_modules_freeze();
    struct lp_ring *ring = lp_visit_begin();
    if (ring) {
        lp_record_usage(ring, LP_USAGE_FINAL);
        lp_visit_end();
    }
    ntdll.RtlExitUserProcess(status);
}

/* The other threads of a process are ended first. If the sampler has just suspended this one, nothing would resume it.
 */
static void spare_own_thread(void) {
    struct lp_area *own = lp_own_area();
    if (!own || own->sampled.is_spared)
        return;
    lp_sampler_hold();
    own->sampled.is_spared = true;
    lp_sampler_release();
}

/* Given no process, it ends the other threads and returns. */
static NTSTATUS ntdll_NtTerminateProcess(HANDLE process, NTSTATUS status) {
    spare_own_thread();
    NTSTATUS result = ntdll.NtTerminateProcess(process, status);
    if (process && lp_own_area())
        lp_own_area()->sampled.is_spared = false;
    return result;
}

/* After the second chance, Wine ends the process from its Unix side, which has no hook. */
static NTSTATUS ntdll_NtRaiseException(EXCEPTION_RECORD *exception, CONTEXT *context, BOOL is_first_chance) {
    if (!is_first_chance)
        spare_own_thread();
    return ntdll.NtRaiseException(exception, context, is_first_chance);
}

static enum lp_passage inject(const PROCESS_INFORMATION *child) {
    struct lp_ticket ticket = *lp_link_ticket();
    ticket.parent_pid = lp_agent.image.pid;
    if (lp_process_is_32_bit(child->hProcess))
        return LP_PASSAGE_WRONG_LOADER;
    return lp_inject_at_start(child, &ticket) ? LP_PASSAGE_OPEN : LP_PASSAGE_PROTECTED;
}

static void expect_image(struct lp_ring *ring, const PROCESS_INFORMATION *child, enum lp_passage passage) {
    wchar_t path[PATH_LENGTH_MAX];
    DWORD length = LP_COUNT(path);
    if (!QueryFullProcessImageNameW(child->hProcess, 0, path, &length))
        length = 0;
    struct lp_exec_record *exec = lp_ring_begin(ring, LP_RECORD_EXEC, sizeof *exec + 3 * length, child->dwProcessId);
    if (!exec)
        return;
    exec->passage = passage;
    exec->record.size = (uint32_t)(sizeof *exec + lp_narrow_path_into(exec->path, 3 * length, path, length));
    lp_ring_end(ring, &exec->record);
}

static LP_OUT_OF_LINE void follow(const PROCESS_INFORMATION *child) {
    struct lp_ring *ring = lp_visit_begin();
    struct lp_own_work work = lp_own_work_begin();
    enum lp_passage passage = inject(child);
    if (ring)
        expect_image(ring, child, passage);
    lp_own_work_end(work);
    if (ring)
        lp_visit_end();
}

static BOOL kernelbase_CreateProcessInternalW(PROCESS_PARAMETERS) {
    bool follows = lp_agent.settings.follows_children && lp_agent.phase == LP_PHASE_RECORDING;
    BOOL is_made = kernelbase.CreateProcessInternalW(token, path, line, process_attributes, thread_attributes, inherits,
                                                     flags | (follows ? CREATE_SUSPENDED : 0), environment, folder,
                                                     start, child, new_token);
    if (!is_made || !follows || !child->hThread) /* under Wine, a program of the host has none */
        return is_made;
    follow(child);
    if (!(flags & CREATE_SUSPENDED))
        NtResumeThread(child->hThread, NULL);
    return is_made;
}

/* Both return a count of suspensions, which must not include the sampler's. */
static DWORD kernelbase_ResumeThread(HANDLE thread) {
    lp_sampler_hold();
    DWORD count = kernelbase.ResumeThread(thread);
    lp_sampler_release();
    return count;
}

static DWORD kernelbase_SuspendThread(HANDLE thread) {
    struct lp_area *own = lp_thread_facts_of(thread).tid == lp_own_teb()->tid ? lp_own_area() : NULL;
    lp_sampler_hold();
    if (own) { /* it may stay for long, and the others are to be sampled meanwhile */
        own->sampled.is_spared = true;
        lp_sampler_release();
    }
    DWORD count = kernelbase.SuspendThread(thread);
    if (own)
        own->sampled.is_spared = false;
    else
        lp_sampler_release();
    return count;
}

static HRESULT kernelbase_SetThreadDescription(HANDLE thread, const wchar_t *name) {
    HRESULT result = kernelbase.SetThreadDescription(thread, name);
    struct lp_thread_facts facts = lp_thread_facts_of(thread);
    char text[256];
    if (SUCCEEDED(result) && name && facts.pid == lp_agent.image.pid)
        lp_visit_put(LP_RECORD_THREAD_NAME, (uint32_t)facts.tid, text,
                     lp_narrow_into(text, sizeof text, name, wcslen(name)));
    return result;
}

LP_DETOUR_GROUP(lp_ntdll_life_detours, "ntdll.dll", LP_FOR_LIFE, LP_DETOUR(ntdll, RtlExitUserThread),
                LP_DETOUR(ntdll, RtlExitUserProcess), LP_DETOUR(ntdll, NtTerminateProcess), );
LP_DETOUR_GROUP(lp_wine_life_detours, "ntdll.dll", LP_FOR_WINE, LP_DETOUR(ntdll, NtRaiseException),
                LP_DETOUR(ntdll, LdrInitializeThunk), );
LP_DETOUR_GROUP(lp_kernel32_life_detours, "kernel32.dll", LP_FOR_LIFE, LP_DETOUR(kernel32, BaseThreadInitThunk), );
LP_DETOUR_GROUP(lp_kernelbase_life_detours, "kernelbase.dll", LP_FOR_LIFE,
                LP_DETOUR(kernelbase, CreateProcessInternalW), LP_DETOUR(kernelbase, SuspendThread),
                LP_DETOUR(kernelbase, ResumeThread), LP_DETOUR(kernelbase, SetThreadDescription), );
