#include "base/os.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/windows/processes.h"
#include "platform/windows/clock.h"

uint64_t lp_os_now(void) {
    return lp_performance_time();
}

uint64_t lp_os_calendar_time(void) {
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return lp_calendar_time_of(now);
}

uint64_t lp_os_tick(void) {
    DWORD tick = 0;
    GetSystemTimeAdjustment(&(DWORD){0}, &tick, &(BOOL){0});
    return (uint64_t)tick * 100;
}

/* Wine 8 answers for any process with the caller's own times. */
struct lp_cpu_usage lp_os_cpu_usage(uint32_t pid) {
    if (pid && lp_runs_under_wine())
        return (struct lp_cpu_usage){0};
    HANDLE process = pid ? OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid) : GetCurrentProcess();
    FILETIME unused, kernel = {0}, user = {0};
    if (process)
        GetProcessTimes(process, &unused, &unused, &kernel, &user);
    lp_close_handle(process);
    return (struct lp_cpu_usage){lp_duration_of(kernel) + lp_duration_of(user), lp_duration_of(kernel)};
}

void lp_os_sleep(uint64_t nanoseconds) {
    Sleep(lp_milliseconds(nanoseconds));
}

static DWORD part_of(size_t size) {
    return (DWORD)LP_MIN(size, 1 << 30);
}

int lp_os_write_all(int fd, const void *bytes, size_t size) {
    DWORD written;
    for (size_t done = 0; done < size; done += written)
        if (!WriteFile(lp_handle_of(fd), (const char *)bytes + done, part_of(size - done), &written, NULL))
            return lp_errno_for(GetLastError());
    return 0;
}

size_t lp_os_read_all(int fd, void *bytes, size_t size) {
    size_t done = 0;
    for (DWORD got; done < size; done += got)
        if (!ReadFile(lp_handle_of(fd), (char *)bytes + done, part_of(size - done), &got, NULL) || got == 0)
            break;
    return done;
}

size_t lp_os_read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD got;
    return ReadFile(lp_handle_of(fd), bytes, part_of(size), &got, &place) ? got : 0;
}

void lp_os_lower_priority(void) {
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL);
}

/* That of the C library. */
uint64_t lp_os_descriptor_limit(void) {
    return 2048;
}

void lp_os_raise_descriptor_limit(void) {
}

char *lp_os_parent_name(void) {
    char *name = lp_process_file_name(lp_process_parent_of(GetCurrentProcessId())), *dot = strrchr(name, '.');
    return dot && _stricmp(dot, ".exe") == 0 ? (*dot = '\0', name) : name;
}

char *lp_os_own_path(void) {
    return lp_process_path(GetCurrentProcess());
}
