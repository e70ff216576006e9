/* The last figures of a process. Only the scan for leaks depends on these hooks being reached. */
#include <link.h>
#include <sys/resource.h>

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/leaks/exit_frames.h"
#include "agent/linux/leaks/leak_scan.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "agent/linux/process.h"
#include "agent/linux/text_files.h"
#include "agent/thread.h"

enum {
    STATUS_ROOM = 4096
};

static uint64_t size_in(const char *status, const char *label) {
    const char *at = strstr(status, label);
    if (!at)
        return 0;
    at += strcspn(at, "0123456789");
    return lp_read_number(&at, 10) * 1024;
}

/* getrusage() has a peak too, but that one includes the images before exec, and even the parent of a vfork. */
static void read_rss(struct lp_usage_record *record, char scratch[STATUS_ROOM]) {
    lp_read_small_file("/proc/self/status", scratch, STATUS_ROOM);
    record->peak_rss = size_in(scratch, "\nVmHWM:");
    record->rss = size_in(scratch, "\nVmRSS:");
    record->parts = (struct lp_resident_parts){.anonymous = size_in(scratch, "\nRssAnon:"),
                                               .file = size_in(scratch, "\nRssFile:"),
                                               .shared = size_in(scratch, "\nRssShmem:"),
                                               .locked = size_in(scratch, "\nVmLck:"),
                                               .main_stack = size_in(scratch, "\nVmStk:")};
}

void lp_record_usage(enum lp_usage_kind kind) {
    struct lp_ring *ring = lp_visit_begin();
    if (!ring)
        return;
    /* The loader raises the version when dlmopen() makes a second namespace. */
    if (_r_debug.r_version > 1 && lp_agent.settings.records_heap)
        lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_NAMESPACE, NULL, 0);
    /* The room behind the record serves as a buffer, since the stack may be small. */
    struct lp_usage_record *record = lp_ring_begin(ring, LP_RECORD_USAGE, sizeof *record + STATUS_ROOM, kind);
    if (record) {
        record->record.size = sizeof *record;
        read_rss(record, (char *)(record + 1));
        struct rusage usage = {0};
        LP_CALL(getrusage, RUSAGE_SELF, &usage);
        record->user_time = lp_nanoseconds(usage.ru_utime);
        record->system_time = lp_nanoseconds(usage.ru_stime);
        lp_ring_end(ring, &record->record);
    }
    lp_visit_end();
}

/* Or the zones that they have left open would last as long as the process. */
static void record_ended_threads(void) {
    const struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++)
        if (area->thread.scope_count > 0 && !lp_area_is_in_use(area))
            lp_visit_put(LP_RECORD_THREAD_GONE, area->thread.tid, NULL, 0);
}

/* A signal handler that ends the process will never return to the hook that it has interrupted. If it has used the
 * allocator meanwhile, that has passed for the allocator's own doing, and the records are not whole. */
static void leave_interrupted_hook(void) {
    if (lp_self.activity == LP_ACTIVITY_AGENT || !(lp_self.has_nested_heap_call || lp_self.is_in_patched_allocator))
        lp_thread_leave_hook();
}

/* The agent's other frames lie below `frame`. They may hold stale pointers, and are no roots. */
static LP_OUT_OF_LINE void record_exit(int status, uintptr_t frame) {
    lp_agent_catch_up();
    if (lp_agent.phase != LP_PHASE_RECORDING || lp_memory_is_borrowed())
        return;
    if (lp_agent.settings.scans_leaks)
        leave_interrupted_hook();
    record_ended_threads();
    lp_record_usage(LP_USAGE_FINAL);
    if (lp_malloc_is_bypassed())
        lp_visit_put(LP_RECORD_NOTICE, LP_NOTICE_UNHOOKED_ALLOCATOR, NULL, 0);
    if (lp_agent.settings.scans_leaks)
        lp_scan_for_leaks(frame);
    lp_visit_put(LP_RECORD_EXIT, (uint8_t)status, NULL, 0);
}

static LP_ALWAYS_INLINE void record_exit_from_here(int status) {
    __builtin_unwind_init(); /* puts the registers that the callers keep values in on the stack */
    record_exit(status, LP_OWN_FRAME());
    __asm__ volatile(""); /* no tail call */
}

static void on_libc_exit(int status, void *unused) {
    (void)unused;
    record_exit_from_here(status);
}

/* libc passes the status to these handlers too, as it does to all that __cxa_atexit() has registered. */
static void on_quick_exit(void *unused, int status) {
    (void)unused;
    record_exit_from_here(status);
}

/* daemon() ends the parent without passing the hook of _exit(). Only errno tells whether its fork has failed. */
static void on_fork_in_parent(void) {
    if (errno == EAGAIN || errno == ENOMEM || !lp_visit_begin())
        return;
    bool is_in_daemon = lp_is_in_daemon(LP_OWN_FRAME());
    lp_visit_end();
    if (is_in_daemon)
        record_exit_from_here(0);
}

void lp_record_raw_exit(int status) {
    record_exit_from_here(status);
}

int __cxa_at_quick_exit(void (*handler)(void *, int), void *module);

/* Registered before the loader's own exit handler, so it runs after every destructor; but a late agent's runs first. */
__attribute__((constructor)) static void watch_for_exit(void) {
    lp_agent_catch_up();
    on_exit(on_libc_exit, NULL);
    __cxa_at_quick_exit(on_quick_exit, NULL);
    if (lp_agent.settings.scans_leaks)
        pthread_atfork(NULL, on_fork_in_parent, NULL);
}

LP_EXPORT void _exit(int status) {
    record_exit_from_here(status);
    lp_next._exit(status);
    __builtin_unreachable();
}

LP_EXPORT void _Exit(int status) __attribute__((alias("_exit")));
