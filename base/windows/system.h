/* The Windows API as code outside the program uses it. Text is UTF-8 everywhere else, and paths have forward slashes.
 * Ownership: the caller frees every returned string, unless it says otherwise. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <windows.h>

#include "base/units.h"

wchar_t *lp_widen(const char *text);
char *lp_narrow(const wchar_t *text);

/* Gives it forward slashes, in place, and drops a \\?\ in front. */
char *lp_tidy_path(char *path);

/* For a code of GetLastError(), without a full stop. */
struct lp_reason {
    char text[200];
};

struct lp_reason lp_reason_for(DWORD code);
int lp_errno_for(DWORD code);

static inline struct lp_reason lp_last_reason(void) {
    return lp_reason_for(GetLastError());
}

/* A descriptor that no child inherits and that keeps nobody else from the file, or -1 with errno set. `disposition` is
 * CreateFile's. A file that `is_private` is made for this user alone. */
int lp_open_file(const char *path, DWORD access, DWORD disposition, DWORD flags, bool is_private);
int lp_open_file_with_security(const char *path, DWORD access, DWORD disposition, DWORD flags,
                               SECURITY_ATTRIBUTES *security);

/* For reading an ordinary file on a local disk; or -1. The path may come from a binary, and to open a share would
 * reach for the network. */
int lp_open_local_file(const char *path);

/* Borrowed from the descriptor. */
HANDLE lp_handle_of(int fd);

/* Lets only this user in. Static. */
SECURITY_ATTRIBUTES *lp_private_access(void);

/* The same number for the same user, in any process; 0 if it cannot be told. */
uint32_t lp_user_of_process(HANDLE process);
uint32_t lp_user_of_sid(PSID sid);

/* Nanoseconds: a duration, or a time since 1970. */
static inline uint64_t lp_duration_of(FILETIME time) {
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

uint64_t lp_calendar_time_of(FILETIME time);

static inline DWORD lp_milliseconds(uint64_t nanoseconds) {
    return (DWORD)((nanoseconds + LP_MILLISECOND - 1) / LP_MILLISECOND);
}

/* Accepts NULL and INVALID_HANDLE_VALUE. */
static inline void lp_close_handle(HANDLE handle) {
    if (handle && handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
}
