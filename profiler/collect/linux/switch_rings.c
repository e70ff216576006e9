/* A perf event for each CPU, which every new thread and child inherits: so none is missed, however brief. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/linux/perf.h"
#include "base/memory.h"
#include "profiler/collect/linux/perf_ring.h"
#include "profiler/collect/switches.h"

/* The kernel lends an unprivileged user 512 KiB for each CPU, from which the samplers take their pages too. */
enum {
    RING_SIZE_MAX = 256 * 1024
};

struct lp_switch_ring {
    struct lp_perf_ring perf;
};

/* Returns 0 or an errno value. */
static int add_cpu(struct lp_switches *switches, uint32_t pid, uint32_t cpu) {
    /* A thread's last run ends with its exit. */
    struct perf_event_attr event = {.task = true, .context_switch = true};
    struct lp_perf_ring perf;
    int error = lp_perf_ring_init(&perf, event, pid, cpu, RING_SIZE_MAX);
    if (error)
        return error == ENODEV ? 0 : error;
    struct lp_switch_ring *ring = LP_NEW(struct lp_switch_ring);
    ring->perf = perf;
    LP_VECTOR_PUSH(&switches->cpus, {ring, cpu});
    return 0;
}

struct lp_error *lp_switches_init(struct lp_switches *switches, uint32_t pid) {
    int error = lp_perf_is_safe_to_try() ? 0 : EPERM;
    for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count && !error; cpu++)
        error = add_cpu(switches, pid, (uint32_t)cpu);
    if (!error)
        return NULL;
    lp_switches_deinit(switches);
    return lp_errorf("--switches needs perf events, which cannot be had here (%s); 'limpet doctor' has the cure",
                     strerror(error));
}

void lp_switches_deinit(struct lp_switches *switches) {
    LP_VECTOR_EACH (cpu, &switches->cpus) {
        lp_perf_ring_deinit(&cpu->ring->perf);
        free(cpu->ring);
    }
    LP_VECTOR_DEINIT(&switches->cpus);
}

bool lp_switch_ring_peek(struct lp_switch_ring *ring, struct lp_switch *ret) {
    for (struct lp_perf_record record; lp_perf_ring_peek(&ring->perf, &record); lp_switch_ring_skip(ring)) {
        struct perf_event_header header = record.header;
        if (header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_EXIT && header.type != PERF_RECORD_LOST)
            continue;
        *ret = (struct lp_switch){record.time, record.pid, record.tid,
                                  header.type == PERF_RECORD_LOST ? LP_SWITCH_LOST : LP_SWITCH_OUT};
        if (header.type == PERF_RECORD_SWITCH && !(header.misc & PERF_RECORD_MISC_SWITCH_OUT))
            ret->kind = LP_SWITCH_IN;
        else if (header.type == PERF_RECORD_SWITCH && header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
            ret->kind = LP_SWITCH_PREEMPTED;
        return true;
    }
    return false;
}

void lp_switch_ring_skip(struct lp_switch_ring *ring) {
    lp_perf_ring_skip(&ring->perf);
}
