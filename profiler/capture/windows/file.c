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

bool lp_path_leads_to(const char *path, int fd) {
    int named = lp_open_file(path, 0, OPEN_EXISTING, 0, false);
    if (named < 0)
        return false;
    bool is_same = lp_os_file_identity(named) == lp_os_file_identity(fd);
    close(named);
    return is_same;
}

/* NULL if it has none. */
static char *path_of(int fd) {
    DWORD room = 32768;
    wchar_t *wide = lp_allocate(room, sizeof *wide);
    char *path = GetFinalPathNameByHandleW(lp_handle_of(fd), wide, room, 0) ? lp_tidy_path(lp_narrow(wide)) : NULL;
    free(wide);
    if (path && lp_path_leads_to(path, fd))
        return path;
    free(path);
    return NULL;
}

static struct lp_capture_output output_for(int fd, const char *path, bool is_new) {
    char *real_path = lp_capture_file_is_regular(fd) ? path_of(fd) : NULL;
    return (struct lp_capture_output){fd, lp_strdup(path), is_new, real_path, lp_capture_file_size(fd)};
}

struct lp_error *lp_capture_output_open(struct lp_capture_output *output, const char *path) {
    /* A file is read again if it has to be recovered. */
    int fd =
        lp_open_file(path, GENERIC_WRITE | (lp_capture_path_is_stream(path) ? 0 : GENERIC_READ), OPEN_ALWAYS, 0, true);
    bool is_new = GetLastError() != ERROR_ALREADY_EXISTS && lp_capture_file_is_regular(fd);
    if (fd < 0)
        return lp_errorf("cannot write %s: %s; choose another file with -o", path, strerror(errno));
    if (!lock_for_writing(fd)) {
        close(fd);
        return lp_errorf("another limpet is writing %s; choose another file with -o", path);
    }
    *output = output_for(fd, path, is_new);
    return NULL;
}

int lp_capture_output_create(struct lp_capture_output *output, const char *path) {
    int fd = lp_open_file(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, 0, true);
    if (fd < 0)
        return errno;
    lock_for_writing(fd);
    *output = output_for(fd, path, true);
    return 0;
}

char *lp_capture_temporary_folder(void) {
    wchar_t wide[MAX_PATH + 2] = L"";
    DWORD length = GetTempPathW(LP_COUNT(wide), wide);
    if (length > 0 && length < LP_COUNT(wide))
        wide[length - 1] = 0; /* a backslash */
    char *folder = lp_tidy_path(lp_narrow(wide)), *probe = lp_format("%s/limpet.%lu", folder, GetCurrentProcessId());
    bool is_writable = lp_os_try_writing(probe) == 0;
    free(probe);
    if (is_writable)
        return folder;
    free(folder);
    return lp_strdup(".");
}

/* Some file systems keep the name of a deleted file until it is closed. */
static bool is_deleted(int fd) {
    FILE_STANDARD_INFO facts = {0};
    GetFileInformationByHandleEx(lp_handle_of(fd), FileStandardInfo, &facts, sizeof facts);
    return facts.DeletePending;
}

bool lp_capture_output_is_in_place(const struct lp_capture_output *output) {
    return !output->real_path || (!is_deleted(output->fd) && lp_path_leads_to(output->real_path, output->fd));
}

char *lp_capture_output_find_path(const struct lp_capture_output *output) {
    return output->is_displaced || is_deleted(output->fd) ? NULL : path_of(output->fd);
}

struct lp_error *lp_capture_output_open_nameless(struct lp_capture_output *output, int *reader) {
    char *folder = lp_capture_temporary_folder();
    char *path = lp_format("%s/limpet.%lu.%llx", folder, GetCurrentProcessId(), lp_os_now());
    DWORD flags = FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_TEMPORARY;
    *output =
        (struct lp_capture_output){lp_open_file(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, flags, true), path};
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
    if (output->is_new && lp_capture_output_is_in_place(output))
        DeleteFileW(wide);
    free(wide);
}

int lp_capture_output_reopen(const struct lp_capture_output *output) {
    return lp_capture_output_is_in_place(output) ? lp_open_file(output->path, GENERIC_READ, OPEN_EXISTING, 0, false)
                                                 : -1;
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
    free(output->real_path);
    *output = (struct lp_capture_output){.fd = -1};
}

void lp_capture_file_cut(int fd, uint64_t size) {
    if (lp_capture_file_is_regular(fd) &&
        SetFilePointerEx(lp_handle_of(fd), (LARGE_INTEGER){.QuadPart = (LONGLONG)size}, NULL, FILE_BEGIN))
        SetEndOfFile(lp_handle_of(fd));
}

void lp_capture_file_reserve(int fd, uint64_t offset, uint64_t size) {
    FILE_ALLOCATION_INFO allocation = {{.QuadPart = (LONGLONG)(offset + size)}};
    SetFileInformationByHandle(lp_handle_of(fd), FileAllocationInfo, &allocation, sizeof allocation);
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
