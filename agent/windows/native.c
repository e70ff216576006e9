#include "agent/windows/native.h"

#include "agent/os.h"
#include "platform/windows/clock.h"

enum {
    MILLISECOND = 1000000
};

struct lp_thread_facts lp_thread_facts_of(HANDLE thread) {
    struct lp_thread_facts facts = {0};
    NtQueryInformationThread(thread, ThreadBasicInformation, &facts, sizeof facts, NULL);
    return facts;
}

struct lp_cpu_time lp_cpu_time_of(HANDLE handle) {
    KERNEL_USER_TIMES times = {0};
    if (handle == LP_OWN_PROCESS)
        NtQueryInformationProcess(handle, ProcessTimes, &times, sizeof times, NULL);
    else
        NtQueryInformationThread(handle, ThreadTimes, &times, sizeof times, NULL);
    return (struct lp_cpu_time){(uint64_t)times.UserTime.QuadPart * 100, (uint64_t)times.KernelTime.QuadPart * 100};
}

bool lp_is_signalled(HANDLE handle, unsigned milliseconds) {
    LARGE_INTEGER time = lp_time_from_now((uint64_t)milliseconds * MILLISECOND);
    return NtWaitForSingleObject(handle, FALSE, &time) == WAIT_OBJECT_0;
}

void lp_sleep(unsigned milliseconds) {
    LARGE_INTEGER time = lp_time_from_now((uint64_t)milliseconds * MILLISECOND);
    NtDelayExecution(FALSE, &time);
}

size_t lp_narrow_into(char *to, size_t room, const wchar_t *text, size_t length) {
    ULONG size = 0;
    RtlUnicodeToUTF8N(to, (ULONG)room, &size, text, (ULONG)(length * sizeof *text));
    return size;
}

size_t lp_narrow_path_into(char *to, size_t room, const wchar_t *path, size_t length) {
    size_t prefix = length > 5 && memcmp(path, L"\\\\?\\", 4 * sizeof *path) == 0 && path[5] == L':' ? 4 : 0;
    size_t size = lp_narrow_into(to, room, path + prefix, length - prefix);
    for (size_t i = 0; i < size; i++)
        to[i] = to[i] == '\\' ? '/' : to[i];
    return size;
}

void lp_turn_take(struct lp_turn *turn) {
    while (atomic_exchange(&turn->is_taken, true))
        lp_sleep(1);
}

MEMORY_BASIC_INFORMATION lp_region_at(uintptr_t address) {
    MEMORY_BASIC_INFORMATION region = {0};
    NtQueryVirtualMemory(LP_OWN_PROCESS, (const void *)address, 0, &region, sizeof region, NULL);
    return region;
}

void *lp_allocate_pages(void *start, size_t size, ULONG type) {
    return NT_SUCCESS(NtAllocateVirtualMemory(LP_OWN_PROCESS, &start, 0, &size, type, PAGE_READWRITE)) ? start : NULL;
}

uint64_t lp_os_now(void) {
    return lp_performance_time();
}

void *lp_os_map(size_t size) {
    return lp_allocate_pages(NULL, size, MEM_RESERVE | MEM_COMMIT);
}

bool lp_os_can_read(uintptr_t address) {
    MEMORY_BASIC_INFORMATION region = lp_region_at(address);
    return region.State == MEM_COMMIT && !(region.Protect & (PAGE_NOACCESS | PAGE_EXECUTE | PAGE_GUARD));
}
