#include "cli/doctor.h"

#include <fcntl.h>
#include <spawn.h>
#include <time.h>
#include <unistd.h>

#include "base/linux/perf.h"
#include "base/linux/proc.h"
#include "base/units.h"
#include "wire/arena.h"

const char lp_cure_for_failed_trial[] = "allow Unix sockets and memfd, on Linux 5.10 and glibc 2.35 or later";
const char lp_cure_for_no_clock[] = "boot with clocksource=tsc, if the processor keeps it steady";
const char lp_cure_for_no_lines[] = "build with -g, or install its debug symbols and pass --debug-dir if need be";

/* The capture comes through a pipe, which ends when the child does. */
int lp_doctor_begin_trial(const char *limpet) {
    char *arguments[] = {(char *)limpet, "run", "-q", "-o", "/dev/fd/1", "/bin/sh", "-c", ":", NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn(NULL, limpet, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return ends[0];
}

static void examine_timer(struct lp_examination *examination) {
    int fd = lp_perf_is_safe_to_try() ? lp_perf_open_idle_event() : -1;
    if (fd >= 0) {
        lp_doctor_find(examination, LP_FINE, NULL, "The perf timer can sample at any rate");
        close(fd);
        return;
    }
    char paranoia[16];
    lp_proc_read("/proc/sys/kernel/perf_event_paranoid", paranoia, sizeof paranoia);
    const char *cure = !*paranoia ? "use a kernel that is built with CONFIG_PERF_EVENTS"
                       : strtol(paranoia, NULL, 10) > 2
                           ? "sysctl kernel.perf_event_paranoid=2"
                           : "let the seccomp filter allow perf_event_open; in Docker, --cap-add PERFMON";
    if (!lp_posix_timer_is_safe()) {
        lp_doctor_find(
            examination, LP_LIMITED, cure,
            "perf is forbidden, and on this kernel the POSIX timer can end system calls, so only --timer posix samples");
        return;
    }
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    lp_doctor_find(examination, LP_LIMITED, cure, "perf is forbidden, so the POSIX timer samples, at up to %ld Hz",
                   LP_SECOND / LP_MAX(tick.tv_nsec, 1));
}

void lp_doctor_examine_system(struct lp_examination *examination, const struct lp_settings *settings) {
    bool has_all = settings->slot_count == LP_SLOTS_MAX;
    lp_doctor_find(examination, has_all ? LP_FINE : LP_LIMITED,
                   has_all ? NULL : "lift the limits that ulimit -v and ulimit -f show",
                   "There is room to record %s threads at once", lp_show_count(settings->slot_count).text);
    examine_timer(examination);
}
