#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/linux/perf.h"
#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/units.h"
#include "cycle_counter.h"
#include "profiler/collect/linux/station_parts.h"

static bool kernel_trusts_cycle_counter(void) {
    char source[32];
    lp_proc_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
    return strcmp(source, LP_CYCLE_COUNTER_CLOCKSOURCE "\n") == 0;
}

struct lp_error *lp_station_create(struct lp_settings settings, struct lp_station **ret) {
    if (lp_os_descriptor_limit() < LP_DESCRIPTORS_MIN)
        return lp_errorf("the collector needs %d open files; raise the limit with ulimit -n", LP_DESCRIPTORS_MIN);
    struct lp_station *station = LP_NEW(struct lp_station);
    struct lp_error *error = lp_door_init(&station->door);
    if (error || (error = lp_shared_memory_init(&station->memory, &station->door.address))) {
        lp_socket_file_remove(&station->door.file);
        lp_door_deinit(&station->door);
        free(station);
        return error;
    }
    station->settings = settings;
    station->settings.slot_count = station->memory.slot_count;
    station->settings.uses_cycle_counter =
        settings.clock == LP_CLOCK_BY_CYCLES || (settings.clock == LP_CLOCK_AUTO && kernel_trusts_cycle_counter());
    station->settings.avoids_posix_timer = settings.timer != LP_TIMER_POSIX && !lp_posix_timer_is_safe();
    if (station->settings.avoids_posix_timer)
        station->settings.timer = LP_TIMER_PERF;
    if (settings.sample_period && settings.timer != LP_TIMER_POSIX && !lp_perf_is_safe_to_try())
        station->settings.timer = LP_TIMER_POSIX;
    station->stop_fd = station->warm_perf_fd = -1;
    station->starter_pid = (uint32_t)getpid();
    lp_orders_init(&station->orders);
    lp_exec_watch_init(&station->execs);
    if (!lp_watch_init(&station->watch))
        error = lp_errorf("cannot watch processes: %s", strerror(errno));
    if (error)
        lp_station_destroy(station);
    else
        *ret = station;
    return error;
}

static void release(struct lp_station *station) {
    lp_orders_deinit(&station->orders);
    lp_door_deinit(&station->door);
    lp_watch_deinit(&station->watch);
    lp_exec_watch_deinit(&station->execs);
    lp_shared_memory_deinit(&station->memory);
    free(station);
}

void lp_station_leave(struct lp_station *station, struct lp_socket_file *ret) {
    *ret = station->door.file;
    lp_socket_file_release(ret);
    lp_exec_watch_leave(&station->execs);
    lp_shared_memory_leave_signpost(&station->door.address);
    release(station);
}

void lp_station_destroy(struct lp_station *station) {
    lp_station_close(station);
    if (station->is_open) {
        eventfd_write(station->stop_fd, 1);
        pthread_join(station->thread, NULL);
    }
    if (station->stop_fd >= 0)
        close(station->stop_fd);
    if (station->warm_perf_fd >= 0)
        close(station->warm_perf_fd);
    lp_socket_file_remove(&station->door.file);
    release(station);
}

const char *lp_station_address(const struct lp_station *station) {
    return station->door.address_text;
}

const struct lp_settings *lp_station_settings(const struct lp_station *station) {
    return &station->settings;
}

static void answer_door(struct lp_station *station) {
    struct lp_control_order order;
    if (!lp_door_answer(&station->door, &station->settings, station->memory.fd, &order))
        return;
    lp_orders_add(&station->orders, &order);
    lp_station_ring_doorbell(station);
}

/* When memory runs out, the kernel kills the largest process. Once the collector's memory is enough to matter, that
 * must not be the program. Returns whether the collector is now the first to go. */
static bool offer_to_oom_killer(void) {
    enum {
        THRESHOLD_KIB = 64 << 10
    };
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) != 0 || usage.ru_maxrss < THRESHOLD_KIB)
        return false;
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        lp_os_write_all(fd, "1000", strlen("1000"));
        close(fd);
    }
    return true;
}

static void *attend(void *argument) {
    enum {
        DOOR,
        WATCH,
        EXECS,
        STOP,
        LOOK_AROUND_MS = 50
    };
    struct lp_station *station = argument;
    /* The kernel takes milliseconds to set itself up for the first per-task event, and undoes that after the last.
     * While the collector holds one, no thread of the program has to wait for it again. */
    if (station->settings.sample_period && station->settings.timer != LP_TIMER_POSIX)
        station->warm_perf_fd = lp_perf_open_idle_event();

    struct pollfd polled[] = {[DOOR] = {station->door.poll_fd, POLLIN},
                              [WATCH] = {station->watch.poll_fd, POLLIN},
                              [EXECS] = {station->execs.poll_fd, POLLIN},
                              [STOP] = {station->stop_fd, POLLIN}};
    bool is_offered = false;
    while (!polled[STOP].revents) {
        is_offered = is_offered || offer_to_oom_killer();
        int ready = poll(polled, LP_COUNT(polled), LOOK_AROUND_MS);
        if (ready > 0 && polled[DOOR].revents)
            answer_door(station);
        if (ready > 0 && polled[EXECS].revents)
            lp_exec_watch_read(&station->execs);
        if ((ready == 0 || polled[WATCH].revents) && lp_watch_check(&station->watch))
            lp_station_ring_doorbell(station);
    }
    return NULL;
}

struct lp_error *lp_station_open(struct lp_station *station) {
    lp_shared_memory_hold(&station->memory);
    station->stop_fd = eventfd(0, EFD_CLOEXEC);
    int error = station->stop_fd < 0 ? errno : pthread_create(&station->thread, NULL, attend, station);
    station->is_open = error == 0;
    if (error)
        lp_station_close(station);
    return error ? lp_errorf("cannot start the collector's thread: %s", strerror(error)) : NULL;
}

bool lp_station_add_listener(struct lp_station *station, int fd) {
    return lp_door_add_listener(&station->door, fd);
}

void lp_station_watch_execs(struct lp_station *station, uint32_t pid) {
    lp_exec_watch_open(&station->execs, pid);
}

struct lp_exec_log lp_station_take_execs(struct lp_station *station) {
    return lp_exec_watch_finish(&station->execs);
}

void lp_station_close(struct lp_station *station) {
    station->memory.arena->closed = true;
    lp_orders_refuse(&station->orders);
}
