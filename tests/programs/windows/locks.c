// One thread holds a lock of the kind that the argument names while the other wants it. Prints the nanoseconds waited.
#include "testing.h"

static CRITICAL_SECTION queue_lock;
static SRWLOCK table_lock;
static CONDITION_VARIABLE filled;
static HANDLE taken, released;
static char way;
static volatile LONG arrived;

FRAME static void take(bool is_hog) {
    if (way == 's')
        EnterCriticalSection(&queue_lock);
    else if (way == 'r' && !is_hog)
        AcquireSRWLockShared(&table_lock);
    else
        AcquireSRWLockExclusive(&table_lock);
}

static void give(bool is_hog) {
    if (way == 's')
        LeaveCriticalSection(&queue_lock);
    else if (way == 'r' && !is_hog)
        ReleaseSRWLockShared(&table_lock);
    else
        ReleaseSRWLockExclusive(&table_lock);
}

FRAME static DWORD WINAPI hog(void *unused) {
    name_thread(L"hog");
    for (int i = 0; i < 5; i++) {
        take(true);
        SetEvent(taken);
        Sleep(100);
        give(true);
        WaitForSingleObject(released, INFINITE);
    }
    return unused != NULL;
}

FRAME static long long victim(void) {
    WaitForSingleObject(taken, INFINITE);
    long long start = nanoseconds();
    take(false);
    long long waited = nanoseconds() - start;
    give(false);
    SetEvent(released);
    return waited;
}

FRAME static void wait_in_vain(void) {
    take(true);
    CHECK(way == 's' ? !SleepConditionVariableCS(&filled, &queue_lock, 1)
                     : !SleepConditionVariableSRW(&filled, &table_lock, 1, 0));
    CHECK(GetLastError() == ERROR_TIMEOUT);
    give(true);
}

FRAME static DWORD WINAPI cross(void *starts_with_section) {
    for (int i = 0; i < 2; i++) {
        if (i == !starts_with_section)
            EnterCriticalSection(&queue_lock);
        else
            AcquireSRWLockExclusive(&table_lock);
        for (InterlockedIncrement(&arrived); arrived < 2;)
            Sleep(1);
    }
    return 0;
}

static void deadlock(void) {
    start_thread(cross, &queue_lock);
    start_thread(cross, NULL);
    while (arrived < 2)
        Sleep(1);
    Sleep(500);
    TerminateProcess(GetCurrentProcess(), 9);
}

FRAME int main(int argc, char **argv) {
    way = argv[argc - 1][0];
    InitializeCriticalSectionAndSpinCount(&queue_lock, 100);
    taken = CreateEventA(NULL, FALSE, FALSE, NULL);
    released = CreateEventA(NULL, FALSE, FALSE, NULL);
    if (way == 'd')
        deadlock();
    wait_in_vain();
    HANDLE thread = start_thread(hog, NULL);
    long long waited = 0;
    for (int i = 0; i < 5; i++)
        waited += victim();
    join(thread);
    say_number(waited);
    return 0;
}
