#include "base/linux/perf.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "cpu_timers.h"

int lp_perf_open_idle_event(void) {
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool lp_perf_is_safe_to_try(void) {
    uint64_t seccomp;
    lp_proc_status_fields((uint32_t)getpid(), (const char *[]){"Seccomp", NULL}, &seccomp);
    if (seccomp == 0)
        return true;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
        lp_perf_open_idle_event();
        _exit(0);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool lp_posix_timer_is_safe(void) {
    struct utsname system;
    return uname(&system) != 0 || strverscmp(system.release, LP_FIRST_SAFE_POSIX_TIMER) >= 0;
}
