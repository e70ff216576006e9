#include "injector/linux/sleep_times.h"

#include <sched.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/os.h"
#include "base/units.h"

/* What follows the colon behind this name, or "". */
static const char *value_of(const char *text, const char *name) {
    const char *at = strstr(text, name);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 : "";
}

/* Without the CPU. The time is in milliseconds, with six decimals. */
static struct lp_sleep_start read_scheduler(uint32_t tid) {
    char text[4096], *end;
    lp_proc_read_of(tid, "sched", text, sizeof text);
    uint64_t time = strtoull(value_of(text, "\nse.exec_start "), &end, 10) * LP_MILLISECOND;
    return (struct lp_sleep_start){*end == '.' ? time + strtoull(end + 1, NULL, 10) : 0,
                                   strtoull(value_of(text, "\nnr_voluntary_switches "), NULL, 10)};
}

struct lp_sleep_start lp_sleep_start_of(uint32_t tid) {
    enum {
        NAME = 2, /* the fields of proc_pid_stat(5) */
        PROCESSOR = 39
    };
    struct lp_sleep_start start = read_scheduler(tid);
    char text[2048];
    lp_proc_read_of(tid, "stat", text, sizeof text);
    const char *at = strrchr(text, ')');
    for (int field = NAME; at && field < PROCESSOR; field++)
        at = strchr(at + 1, ' ');
    start.cpu = at ? (unsigned)strtoul(at, NULL, 10) : 0;
    return at ? start : (struct lp_sleep_start){0};
}

/* Each CPU has its own, which a thread can read only as the time at which it last ran there. To ask for its CPU time
 * brings that up to date. */
static struct lp_cpu_clock read_clock(unsigned cpu) {
    struct lp_cpu_clock clock = {cpu};
    cpu_set_t allowed, only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || sched_setaffinity(0, sizeof only, &only) != 0)
        return clock;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
    clock.time = read_scheduler((uint32_t)gettid()).time;
    clock.read_at = lp_os_now();
    sched_setaffinity(0, sizeof allowed, &allowed);
    return clock;
}

static struct lp_cpu_clock clock_of(lp_cpu_clocks *clocks, unsigned cpu) {
    LP_VECTOR_EACH (clock, clocks)
        if (clock->cpu == cpu)
            return *clock;
    struct lp_cpu_clock clock = read_clock(cpu);
    LP_VECTOR_PUSH(clocks, clock);
    return clock;
}

uint64_t lp_time_asleep(lp_cpu_clocks *clocks, uint32_t tid, struct lp_sleep_start start, uint64_t until) {
    /* The stop is one switch. After any other, it is in another sleep. */
    if (!start.time || read_scheduler(tid).switches != start.switches + 1)
        return 0;
    struct lp_cpu_clock clock = clock_of(clocks, start.cpu);
    int64_t asleep = (int64_t)(clock.time - start.time) - (int64_t)(clock.read_at - until);
    return clock.time && asleep > 0 ? (uint64_t)asleep : 0;
}
