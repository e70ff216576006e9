#include "profiler/capture/file.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/windows/processes.h"

/* A lock keeps others from the bytes that it covers, so it is on one that no file reaches. */
#define FAR_BYTE (&(OVERLAPPED){.OffsetHigh = 1 << 30})

bool lp_capture_file_is_regular(int fd) {
    return GetFileType(lp_handle_of(fd)) == FILE_TYPE_DISK;
}

static bool is_locked(int fd, DWORD kind) {
    return lp_capture_file_is_regular(fd) &&
           !LockFileEx(lp_handle_of(fd), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, FAR_BYTE) &&
           GetLastError() == ERROR_LOCK_VIOLATION;
}

static bool unlock(int fd) {
    return UnlockFileEx(lp_handle_of(fd), 0, 1, 0, FAR_BYTE);
}

/* A reader that is looking at the lock soon lets go. */
static bool lock_for_writing(int fd) {
    for (int tries = 0; tries < 100 && is_locked(fd, LOCKFILE_EXCLUSIVE_LOCK); tries++) {
        if (tries == 99)
            return false;
        Sleep(10);
    }
    return true;
}

struct lp_error *lp_capture_output_open(struct lp_capture_output *output, const char *path) {
    int fd = lp_open_file(path, GENERIC_WRITE, OPEN_ALWAYS, 0, true);
    bool is_new = GetLastError() != ERROR_ALREADY_EXISTS && lp_capture_file_is_regular(fd);
    if (fd < 0)
        return lp_errorf("cannot write %s: %s; choose another file with -o", path, strerror(errno));
    if (!lock_for_writing(fd)) {
        close(fd);
        return lp_errorf("another limpet is writing %s; choose another file with -o", path);
    }
    *output = (struct lp_capture_output){fd, lp_strdup(path), is_new};
    return NULL;
}

struct lp_error *lp_capture_output_open_nameless(struct lp_capture_output *output, int *reader) {
    wchar_t wide[MAX_PATH + 2] = L"";
    GetTempPathW(LP_COUNT(wide), wide);
    char *folder = lp_tidy_path(lp_narrow(wide));
    char *path = lp_format("%slimpet.%lu.%llx", folder, GetCurrentProcessId(), lp_os_now());
    DWORD flags = FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_TEMPORARY;
    *output = (struct lp_capture_output){lp_open_file(path, GENERIC_WRITE, CREATE_NEW, flags, true), path};
    *reader = output->fd >= 0 && lock_for_writing(output->fd) ? lp_capture_output_reopen(output) : -1;
    struct lp_error *error =
        *reader < 0 ? lp_errorf("cannot write a capture in %s: %s; choose a file with -o", folder, strerror(errno))
                    : NULL;
    if (error)
        lp_capture_output_close(output);
    free(folder);
    return error;
}

void lp_capture_output_begin(struct lp_capture_output *output) {
    if (output->is_new || !lp_capture_file_is_regular(output->fd))
        return;
    wchar_t *wide = lp_widen(output->path);
    SetFileSecurityW(wide, DACL_SECURITY_INFORMATION, lp_private_access()->lpSecurityDescriptor);
    free(wide);
    lp_capture_file_cut(output->fd, 0);
}

void lp_capture_output_abandon(const struct lp_capture_output *output) {
    wchar_t *wide = lp_widen(output->path);
    if (output->is_new)
        DeleteFileW(wide);
    free(wide);
}

int lp_capture_output_reopen(const struct lp_capture_output *output) {
    return lp_open_file(output->path, GENERIC_READ, OPEN_EXISTING, 0, false);
}

bool lp_capture_file_is_being_written(int fd) {
    if (is_locked(fd, 0))
        return true;
    unlock(fd);
    return false;
}

uint64_t lp_capture_file_size(int fd) {
    LARGE_INTEGER size;
    return lp_capture_file_is_regular(fd) && GetFileSizeEx(lp_handle_of(fd), &size) ? (uint64_t)size.QuadPart : 0;
}

bool lp_capture_output_unlock(const struct lp_capture_output *output) {
    unlock(output->fd);
    return lp_capture_file_is_regular(output->fd);
}

void lp_capture_output_close(struct lp_capture_output *output) {
    if (output->fd >= 0) {
        unlock(output->fd); /* the system would take its time */
        close(output->fd);
    }
    free(output->path);
    *output = (struct lp_capture_output){.fd = -1};
}

void lp_capture_file_cut(int fd, uint64_t size) {
    if (lp_capture_file_is_regular(fd) &&
        SetFilePointerEx(lp_handle_of(fd), (LARGE_INTEGER){.QuadPart = (LONGLONG)size}, NULL, FILE_BEGIN))
        SetEndOfFile(lp_handle_of(fd));
}

/* It goes by the name, since to open a pipe would use up its connection. */
bool lp_capture_path_is_stream(const char *path) {
    wchar_t *wide = lp_widen(path), full[MAX_PATH] = L"";
    GetFullPathNameW(wide, LP_COUNT(full), full, NULL);
    free(wide);
    return wcsncmp(full, L"\\\\.\\", 4) == 0;
}

struct lp_error *lp_capture_file_open(const char *path, int *ret) {
    if ((*ret = lp_open_file(path, GENERIC_READ, OPEN_EXISTING, 0, false)) >= 0)
        return NULL;
    if (errno == EISDIR)
        return lp_errorf("%s is a folder; name a capture that 'limpet run' has written", path);
    return lp_errorf("cannot read %s: %s; name a capture that 'limpet run' has written", path, strerror(errno));
}

bool lp_capture_file_await(int fd, uint64_t root_pid, uint64_t patience) {
    for (uint64_t start = lp_os_now(); lp_capture_file_is_being_written(fd); Sleep(5))
        if (lp_os_now() - start > patience || root_pid == 0 || lp_process_is_running((uint32_t)root_pid))
            return false;
    return true;
}
