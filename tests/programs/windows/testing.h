// What the test programs for Windows share. They print nothing through stdio, since its buffers are allocations.
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "../frames.h"

#define CHECK(condition) ((condition) ? (void)0 : (void)TerminateProcess(GetCurrentProcess(), 100 + __LINE__ % 100))

INLINED void say(const char *text) {
    DWORD size;
    WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), text, (DWORD)strlen(text), &size, NULL);
}

INLINED void say_number(long long number) {
    char text[32];
    say(strcat(_i64toa(number, text, 10), "\n"));
}

INLINED long long nanoseconds(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (long long)((double)count.QuadPart * 1e9 / (double)rate.QuadPart);
}

// Takes time without a call that limpet would record.
INLINED void linger(long long milliseconds) {
    for (long long end = nanoseconds() + milliseconds * 1000000; nanoseconds() < end;)
        keep(NULL);
}

INLINED long long cpu_milliseconds(void) {
    FILETIME unused, user;
    GetThreadTimes(GetCurrentThread(), &unused, &unused, &unused, &user);
    return user.dwLowDateTime / 10000;
}

// Returns the milliseconds of CPU time that the rounds took. It seldom asks, since under Wine that takes long.
INLINED long long burn(long long rounds) {
    long long start = cpu_milliseconds();
    for (long long i = 0; i < rounds; i++)
        __asm__ volatile("");
    return cpu_milliseconds() - start;
}

INLINED HANDLE start_thread(LPTHREAD_START_ROUTINE routine, void *argument) {
    HANDLE thread = CreateThread(NULL, 0, routine, argument, 0, NULL);
    CHECK(thread);
    return thread;
}

INLINED void join(HANDLE thread) {
    CHECK(WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0 && CloseHandle(thread));
}

INLINED void name_thread(const wchar_t *name) {
    void *function = (void *)GetProcAddress(GetModuleHandleA("kernelbase"), "SetThreadDescription");
    ((HRESULT(WINAPI *)(HANDLE, const wchar_t *))function)(GetCurrentThread(), name);
}
