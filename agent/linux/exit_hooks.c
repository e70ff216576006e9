/* The last figures of a process. Nothing depends on these hooks being reached: they only add detail. */
#include <fcntl.h>
#include <link.h>
#include <sys/resource.h>

#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/thread.h"

enum {
    STATUS_ROOM = 4096
};

static uint64_t size_in(const char *status, const char *label) {
    uint64_t kibibytes = 0;
    for (const char *at = strstr(status, label); at && *++at && *at != '\n';)
        if (*at >= '0' && *at <= '9')
            kibibytes = kibibytes * 10 + (uint64_t)(*at - '0');
    return kibibytes * 1024;
}

/* getrusage() has a peak too, but that one includes the images before exec, and even the parent of a vfork. */
static void read_rss(struct lp_usage_record *record, char scratch[STATUS_ROOM]) {
    long fd = LP_CALL(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    long size = fd >= 0 ? LP_CALL(read, fd, scratch, STATUS_ROOM - 1) : 0;
    if (fd >= 0)
        LP_CALL(close, fd);
    scratch[size > 0 ? size : 0] = '\0';
    record->peak_rss = size_in(scratch, "\nVmHWM:");
    record->rss = size_in(scratch, "\nVmRSS:");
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

static void record_exit(int status, void *unused) {
    (void)unused;
    lp_agent_catch_up();
    if (lp_agent.phase != LP_PHASE_RECORDING || lp_memory_is_borrowed())
        return;
    lp_record_usage(LP_USAGE_FINAL);
    lp_visit_put(LP_RECORD_EXIT, (uint8_t)status, NULL, 0);
}

/* Registered before the loader's own exit handler, so it runs after every destructor. */
__attribute__((constructor)) static void watch_for_exit(void) {
    lp_agent_catch_up();
    if (lp_agent.phase == LP_PHASE_RECORDING)
        on_exit(record_exit, NULL);
}

LP_EXPORT void _exit(int status) {
    record_exit(status, NULL);
    lp_next._exit(status);
    __builtin_unreachable();
}

LP_EXPORT void _Exit(int status) {
    _exit(status);
}
