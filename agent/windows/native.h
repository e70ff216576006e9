/* What the agent takes from ntdll. These system calls take no lock, leave the last error alone, and are never hooked,
 * so they are all that recording uses. */
#pragma once

#include "agent/guest.h"

#include <windows.h>
#include <winternl.h>

#define LP_OWN_PROCESS ((HANDLE)(intptr_t)-1)
#define LP_OWN_THREAD ((HANDLE)(intptr_t)-2)

/* The parts of a thread's environment block that have stayed in place since Windows XP. */
struct lp_teb {
    NT_TIB tib;
    void *environment;
    uintptr_t pid;
    uint32_t tid;
    uint8_t before_last_error[0x1c];
    DWORD last_error;
    uint8_t before_stack[0x140c];
    uintptr_t stack_start;
};

_Static_assert(offsetof(struct lp_teb, last_error) == 0x68 && offsetof(struct lp_teb, stack_start) == 0x1478, "");

/* The one in use, which is a fiber's while that runs. */
static inline struct lp_range lp_stack_in(const struct lp_teb *teb) {
    return (struct lp_range){teb->stack_start, (uintptr_t)teb->tib.StackBase};
}

struct lp_thread_facts {
    NTSTATUS exit_status; /* STATUS_PENDING while it runs */
    const struct lp_teb *teb;
    uintptr_t pid, tid, affinity;
    LONG priority, base_priority;
};

/* Zeros if the handle does not tell. */
struct lp_thread_facts lp_thread_facts_of(HANDLE thread);

/* Nanoseconds, which go up a tick at a time. */
struct lp_cpu_time {
    uint64_t user, kernel;
};

/* Of a thread, or of LP_OWN_PROCESS. */
struct lp_cpu_time lp_cpu_time_of(HANDLE handle);

/* Whether a thread has ended, or another object is signalled, by then. */
bool lp_is_signalled(HANDLE handle, unsigned milliseconds);

void lp_sleep(unsigned milliseconds);

/* Returns the size, without a NUL. The text is cut if there is no room. */
size_t lp_narrow_into(char *to, size_t room, const wchar_t *text, size_t length);

/* The same, with forward slashes. */
size_t lp_narrow_path_into(char *to, size_t room, const wchar_t *path, size_t length);

/* A lock for rare work, which the lock hooks do not see. A zeroed one is free. */
struct lp_turn {
    _Atomic bool is_taken;
};

void lp_turn_take(struct lp_turn *turn);

static inline void lp_turn_end(struct lp_turn *turn) {
    turn->is_taken = false;
}

/* What the loader says of a module that comes or goes. */
struct lp_module_news {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    void *start;
};

typedef void NTAPI lp_module_listener(ULONG reason, const struct lp_module_news *news, void *context);
typedef void NTAPI lp_module_visitor(const LDR_DATA_TABLE_ENTRY *module, void *context, BOOLEAN *stops);

NTSTATUS NTAPI LdrEnumerateLoadedModules(void *reserved, lp_module_visitor *visitor, void *context);
NTSTATUS NTAPI LdrRegisterDllNotification(ULONG flags, lp_module_listener *listener, void *context, void **ret);
NTSTATUS NTAPI LdrUnregisterDllNotification(void *registration);
NTSTATUS NTAPI NtAllocateVirtualMemory(HANDLE process, void **start, ULONG_PTR zero_bits, SIZE_T *size, ULONG type,
                                       ULONG protection);
NTSTATUS NTAPI NtContinue(CONTEXT *context, BOOLEAN is_alertable);
NTSTATUS NTAPI NtCreateThreadEx(HANDLE *ret, ACCESS_MASK access, OBJECT_ATTRIBUTES *attributes, HANDLE process,
                                LPTHREAD_START_ROUTINE routine, void *argument, ULONG flags, SIZE_T zero_bits,
                                SIZE_T stack_commit, SIZE_T stack_size, void *more_attributes);
NTSTATUS NTAPI NtDelayExecution(BOOLEAN is_alertable, const LARGE_INTEGER *time);
NTSTATUS NTAPI NtDuplicateObject(HANDLE from, HANDLE handle, HANDLE to, HANDLE *ret, ACCESS_MASK access,
                                 ULONG attributes, ULONG options);
NTSTATUS NTAPI NtFlushInstructionCache(HANDLE process, const void *start, SIZE_T size);
NTSTATUS NTAPI NtFreeVirtualMemory(HANDLE process, void **start, SIZE_T *size, ULONG type);
NTSTATUS NTAPI NtGetContextThread(HANDLE thread, CONTEXT *context);
NTSTATUS NTAPI NtGetNextThread(HANDLE process, HANDLE thread, ACCESS_MASK access, ULONG attributes, ULONG flags,
                               HANDLE *ret);
NTSTATUS NTAPI NtProtectVirtualMemory(HANDLE process, void **start, SIZE_T *size, ULONG protection, ULONG *before);
NTSTATUS NTAPI NtQueryVirtualMemory(HANDLE process, const void *address, int kind, void *ret, SIZE_T size,
                                    SIZE_T *ret_size);
NTSTATUS NTAPI NtResumeThread(HANDLE thread, ULONG *count);
NTSTATUS NTAPI NtSetContextThread(HANDLE thread, const CONTEXT *context);
NTSTATUS NTAPI NtSetEvent(HANDLE event, LONG *before);
NTSTATUS NTAPI NtSetTimer(HANDLE timer, const LARGE_INTEGER *time, void *routine, void *argument, BOOLEAN wakes,
                          ULONG period, BOOLEAN *before);
NTSTATUS NTAPI NtSuspendThread(HANDLE thread, ULONG *count);
NTSTATUS NTAPI NtTerminateThread(HANDLE thread, NTSTATUS status);
NTSTATUS NTAPI NtWaitForMultipleObjects(ULONG count, const HANDLE *handles, BOOLEAN wants_any, BOOLEAN is_alertable,
                                        const LARGE_INTEGER *time);
NTSTATUS NTAPI NtYieldExecution(void);
NTSTATUS NTAPI RtlUnicodeToUTF8N(char *to, ULONG room, ULONG *ret, const wchar_t *text, ULONG size);

static inline LARGE_INTEGER lp_time_from_now(uint64_t nanoseconds) {
    return (LARGE_INTEGER){.QuadPart = -(LONGLONG)(nanoseconds / 100)};
}

/* Zeros if the address is not the program's. */
MEMORY_BASIC_INFORMATION lp_region_at(uintptr_t address);

/* Writable memory at `start`, or anywhere for NULL. `type` is VirtualAlloc's. NULL if it cannot be had. */
void *lp_allocate_pages(void *start, size_t size, ULONG type);
