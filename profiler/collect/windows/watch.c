/* The ends of processes, for which the system's pool of threads waits. */
#include "profiler/collect/windows/station_parts.h"

#include <psapi.h>

#include "base/memory.h"

static void report(struct lp_station *station, struct lp_process_end end) {
    pthread_mutex_lock(&station->lock);
    LP_VECTOR_PUSH(&station->ends, end);
    pthread_mutex_unlock(&station->lock);
    lp_station_ring_doorbell(station);
}

static void CALLBACK note_end(void *argument, BOOLEAN has_timed_out) {
    (void)has_timed_out;
    const struct lp_watched_process *watched = argument;
    DWORD status = 0;
    bool is_known = GetExitCodeProcess(watched->process, &status);
    report(watched->station, (struct lp_process_end){watched->pid, is_known ? LP_END_EXIT : LP_END_UNKNOWN, status,
                                                     lp_os_cpu_usage(watched->pid)});
}

/* Accepts NULL. pre: the lock is not held, since this waits for note_end(). */
static void stop_watching(struct lp_watched_process *watched) {
    if (!watched)
        return;
    if (watched->wait)
        UnregisterWaitEx(watched->wait, INVALID_HANDLE_VALUE);
    lp_close_handle(watched->signpost);
    lp_close_handle(watched->process);
    free(watched);
}

void lp_station_watch(struct lp_station *station, uint32_t pid) {
    pthread_mutex_lock(&station->lock);
    struct lp_watched_process *watched =
        lp_map_get(&station->watched_of_pid, pid) ? NULL : LP_NEW(struct lp_watched_process);
    if (watched) {
        HANDLE process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
        *watched = (struct lp_watched_process){station, pid, process, NULL, lp_signpost_create(station, pid)};
        lp_map_put_pointer(&station->watched_of_pid, pid, watched);
        if (!process ||
            !RegisterWaitForSingleObject(&watched->wait, process, note_end, watched, INFINITE, WT_EXECUTEONLYONCE))
            LP_VECTOR_PUSH(&station->ends, {pid});
    }
    pthread_mutex_unlock(&station->lock);
}

void lp_station_dismiss(struct lp_station *station) {
    report(station, (struct lp_process_end){0});
}

bool lp_station_next_end(struct lp_station *station, struct lp_process_end *ret) {
    pthread_mutex_lock(&station->lock);
    struct lp_watched_process *last = lp_map_get_pointer(&station->watched_of_pid, station->last_ended);
    lp_map_remove(&station->watched_of_pid, station->last_ended);
    bool any = station->ends_taken < station->ends.count;
    if (any)
        *ret = station->ends.items[station->ends_taken++];
    else
        station->ends.count = station->ends_taken = 0;
    station->last_ended = any ? ret->pid : 0;
    pthread_mutex_unlock(&station->lock);
    stop_watching(last);
    return any;
}

void lp_watch_deinit(struct lp_station *station) {
    LP_MAP_EACH (entry, &station->watched_of_pid)
        stop_watching(lp_map_get_pointer(&station->watched_of_pid, entry->key));
    lp_map_deinit(&station->watched_of_pid);
    LP_VECTOR_DEINIT(&station->ends);
}

uint32_t lp_process_parent(uint32_t pid) {
    return lp_process_parent_of(pid);
}

struct lp_resident_size lp_process_resident_size(uint32_t pid) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    PROCESS_MEMORY_COUNTERS counters = {0};
    if (process)
        K32GetProcessMemoryInfo(process, &counters, sizeof counters);
    lp_close_handle(process);
    return (struct lp_resident_size){counters.WorkingSetSize, counters.PeakWorkingSetSize};
}

bool lp_process_read_file(uint32_t pid, const char *name, struct lp_buffer *out) {
    (void)pid, (void)name, (void)out;
    return false;
}
