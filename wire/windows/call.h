/* One message to a collector, and its answer. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <windows.h>

/* False unless the answer has just that size. Whoever has the pipe gets no right to act as the caller. */
static inline bool lp_call_collector(const char *name, const void *message, DWORD size, void *answer,
                                     DWORD answer_size) {
    HANDLE pipe;
    do
        pipe = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                           SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
    while (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY && WaitNamedPipeA(name, 30000));
    if (pipe == INVALID_HANDLE_VALUE)
        return false;
    bool is_answered = WriteFile(pipe, message, size, &size, NULL) &&
                       ReadFile(pipe, answer, answer_size, &size, NULL) && size == answer_size;
    CloseHandle(pipe);
    return is_answered;
}
