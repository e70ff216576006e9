#include <errno.h>
#include <io.h>
#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/windows/system.h"

static int open_to_look(const char *path) {
    return lp_open_file(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, false);
}

/* All zero if there is no such file. */
static BY_HANDLE_FILE_INFORMATION facts_of(const char *path) {
    BY_HANDLE_FILE_INFORMATION facts = {0};
    int fd = open_to_look(path);
    if (fd >= 0) {
        GetFileInformationByHandle(lp_handle_of(fd), &facts);
        close(fd);
    }
    return facts;
}

static uint64_t identity_of(const BY_HANDLE_FILE_INFORMATION *facts) {
    return ((uint64_t)facts->nFileIndexHigh << 32 | facts->nFileIndexLow) ^ (uint64_t)facts->dwVolumeSerialNumber << 32;
}

uint64_t lp_os_file_identity(int fd) {
    BY_HANDLE_FILE_INFORMATION facts = {0};
    GetFileInformationByHandle(lp_handle_of(fd), &facts);
    return identity_of(&facts);
}

bool lp_os_is_same_file(const char *path, const char *other_path) {
    BY_HANDLE_FILE_INFORMATION one = facts_of(path), other = facts_of(other_path);
    return one.nNumberOfLinks && other.nNumberOfLinks && identity_of(&one) == identity_of(&other);
}

bool lp_os_has_content(const char *path) {
    BY_HANDLE_FILE_INFORMATION facts = facts_of(path);
    return !(facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) && (facts.nFileSizeLow || facts.nFileSizeHigh);
}

char *lp_os_real_path(const char *path) {
    int fd = open_to_look(path);
    if (fd < 0)
        return NULL;
    DWORD room = 32768;
    wchar_t *wide = lp_allocate(room, sizeof *wide);
    char *real = GetFinalPathNameByHandleW(lp_handle_of(fd), wide, room, 0) ? lp_narrow(wide) : lp_strdup(path);
    free(wide);
    close(fd);
    return lp_tidy_path(real);
}

/* Who may make a file in a folder is found out only by trying. */
int lp_os_try_writing(const char *path) {
    int fd = lp_open_file(path, GENERIC_WRITE, OPEN_EXISTING, 0, false);
    if (fd < 0 && errno == ENOENT) {
        char *draft = lp_format("%s.%lu.new", path, GetCurrentProcessId());
        fd = lp_open_file(draft, GENERIC_WRITE, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, false);
        free(draft);
    }
    return fd < 0 ? errno : close(fd);
}

static int write_and_close(int fd, const void *bytes, size_t size) {
    if (fd < 0)
        return errno;
    int result = lp_os_write_all(fd, bytes, size);
    close(fd);
    return result;
}

/* A reader that has the old file open makes the move fail, until it is done. */
static int move_over(const wchar_t *draft, const wchar_t *path) {
    for (int tries = 0; !MoveFileExW(draft, path, MOVEFILE_REPLACE_EXISTING); tries++) {
        int error = lp_errno_for(GetLastError());
        if ((error != EACCES && error != EBUSY) || tries == 100)
            return error;
        Sleep(10);
    }
    return 0;
}

int lp_os_swap_in_file(const char *path, const void *bytes, size_t size, struct lp_originals originals) {
    char *draft = lp_format("%s.%lu.new", path, GetCurrentProcessId());
    wchar_t *wide_draft = lp_widen(draft), *wide_path = lp_widen(path);
    bool exists = facts_of(path).nNumberOfLinks > 0;
    int fd = lp_derived_file_create(draft, exists ? (struct lp_originals){(char *[]){(char *)path}, 1} : originals);
    int result = write_and_close(fd, bytes, size);
    if (result == 0)
        result = move_over(wide_draft, wide_path);
    if (result != 0 && fd >= 0)
        DeleteFileW(wide_draft);
    free(wide_path);
    free(wide_draft);
    free(draft);
    return result;
}

int lp_os_replace_file(const char *path, const void *bytes, size_t size, struct lp_originals originals) {
    int fd = lp_open_file(path, GENERIC_WRITE, OPEN_EXISTING, 0, false);
    if (fd >= 0 && GetFileType(lp_handle_of(fd)) != FILE_TYPE_DISK)
        return write_and_close(fd, bytes, size);
    if (fd >= 0)
        close(fd);
    char *target = lp_os_real_path(path);
    int result = lp_os_swap_in_file(target ? target : path, bytes, size, originals);
    free(target);
    return result;
}

/* The file itself is replaced, so the lock is a mutex that is named after its folder. A handle fits in 32 bits. */
int lp_os_lock_beside(const char *path) {
    char *folder = lp_format("%s/..", path), *name;
    BY_HANDLE_FILE_INFORMATION facts = facts_of(folder);
    name = lp_format("limpet-folder-%llx", identity_of(&facts));
    HANDLE mutex = CreateMutexA(lp_private_access(), FALSE, name);
    free(name);
    free(folder);
    if (mutex)
        WaitForSingleObject(mutex, INFINITE);
    return mutex ? HandleToLong(mutex) : -1;
}

void lp_os_unlock(int lock) {
    if (lock < 0)
        return;
    ReleaseMutex(LongToHandle(lock));
    CloseHandle(LongToHandle(lock));
}
