/* The perf events that the collector holds for threads that must not open their own (wire/arena.h). */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "profiler/collect/linux/station_parts.h"
#include "wire/linux/perf_timer.h"

static int open_timer(struct lp_timer_request *request, uint32_t pid, uint32_t tid, uint64_t period) {
    struct perf_event_attr event = lp_perf_timer(period);
    event.remove_on_exec = true;
    /* The request could name any thread at all. */
    if (syscall(SYS_tgkill, pid, tid, 0) != 0)
        return -1;
    int fd = (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    request->fd = fd = lp_os_keep_descriptor(fd, LP_DESCRIPTORS_FOR_MODULES);
    int wanted = request->signal, signal = lp_may_be_sample_signal(wanted) ? wanted : LP_HARMLESS_SAMPLE_SIGNAL;
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)tid};
    if (fd < 0 ||
        (fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, signal) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0))
        return fd;
    close(fd);
    return -1;
}

void lp_held_timer_release(struct lp_held_timer *timer) {
    if (timer->is_open)
        close(timer->fd);
    timer->is_open = false;
}

bool lp_station_serve_timer(const struct lp_station *station, uint32_t slot, uint32_t pid,
                            struct lp_held_timer *timer) {
    struct lp_timer_request *request = &lp_station_slot(station, slot)->timer;
    uint64_t wanted = request->wanted;
    if (wanted == timer->served)
        return true;
    timer->served = wanted;
    lp_held_timer_release(timer);
    uint32_t tid = (uint32_t)wanted;
    if (tid && station->settings.sample_period && station->settings.timer != LP_TIMER_POSIX) {
        timer->fd = open_timer(request, pid, tid, station->settings.sample_period);
        timer->is_open = timer->fd >= 0;
    }
    request->answered = (uint32_t)(wanted >> 32);
    if (!tid)
        syscall(SYS_futex, &request->answered, FUTEX_WAKE, 1);
    return !tid || timer->is_open || syscall(SYS_tgkill, pid, tid, 0) != 0;
}
