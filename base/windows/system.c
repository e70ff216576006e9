#include "base/windows/system.h"

#include <errno.h>
#include <io.h>
#include <pthread.h>
#include <sddl.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

wchar_t *lp_widen(const char *text) {
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = lp_allocate((size_t)count + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *lp_narrow(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = lp_allocate((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

char *lp_tidy_path(char *path) {
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    if (strncmp(path, "//?/UNC/", 8) == 0)
        memmove(path + 2, path + 8, strlen(path + 8) + 1);
    else if (strncmp(path, "//?/", 4) == 0)
        memmove(path, path + 4, strlen(path + 4) + 1);
    return path;
}

struct lp_reason lp_reason_for(DWORD code) {
    wchar_t wide[sizeof(struct lp_reason) / 3];
    DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD length = FormatMessageW(flags, NULL, code, 0, wide, LP_COUNT(wide), NULL);
    while (length > 0 && wcschr(L". \r\n", wide[length - 1]))
        length--;
    struct lp_reason reason = {""};
    if (!WideCharToMultiByte(CP_UTF8, 0, wide, (int)length, reason.text, sizeof reason.text - 1, NULL, NULL))
        snprintf(reason.text, sizeof reason.text, "Windows error %lu", code);
    return reason;
}

int lp_errno_for(DWORD code) {
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    case ERROR_INVALID_NAME:
        return EINVAL;
    default:
        return EIO;
    }
}

int lp_open_file(const char *path, DWORD access, DWORD disposition, DWORD flags, bool is_private) {
    return lp_open_file_with_security(path, access, disposition, flags, is_private ? lp_private_access() : NULL);
}

int lp_open_file_with_security(const char *path, DWORD access, DWORD disposition, DWORD flags,
                               SECURITY_ATTRIBUTES *security) {
    wchar_t *wide = lp_widen(path);
    HANDLE file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, security,
                              disposition, flags, NULL);
    int error = file == INVALID_HANDLE_VALUE ? lp_errno_for(GetLastError()) : 0;
    DWORD attributes = error ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    free(wide);
    if (error) {
        errno = attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY ? EISDIR : error;
        return -1;
    }
    int fd = _open_osfhandle((intptr_t)file, O_NOINHERIT);
    if (fd < 0)
        CloseHandle(file);
    return fd;
}

int lp_open_local_file(const char *path) {
    bool has_drive = path[0] && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
    if (!has_drive || GetDriveTypeW((wchar_t[]){(wchar_t)path[0], L':', L'\\', 0}) == DRIVE_REMOTE)
        return -1;
    int fd = lp_open_file(path, GENERIC_READ, OPEN_EXISTING, 0, false);
    if (fd < 0 || GetFileType(lp_handle_of(fd)) == FILE_TYPE_DISK)
        return fd;
    close(fd);
    return -1;
}

HANDLE lp_handle_of(int fd) {
    return fd < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(fd);
}

union token_user {
    TOKEN_USER token;
    uint8_t room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
};

static bool read_user(HANDLE process, union token_user *ret) {
    HANDLE token = NULL;
    bool is_read = OpenProcessToken(process, TOKEN_QUERY, &token) &&
                   GetTokenInformation(token, TokenUser, ret, sizeof *ret, &(DWORD){0});
    lp_close_handle(token);
    return is_read;
}

uint32_t lp_user_of_sid(PSID sid) {
    return (uint32_t)XXH3_64bits(sid, GetLengthSid(sid)) | 1;
}

uint32_t lp_user_of_process(HANDLE process) {
    union token_user user;
    return read_user(process, &user) ? lp_user_of_sid(user.token.User.Sid) : 0;
}

static SECURITY_ATTRIBUTES private_access = {sizeof private_access};

/* If the user cannot be told, the owner of the object stands in. */
static void describe_private_access(void) {
    union token_user user;
    char *sid = NULL;
    if (read_user(GetCurrentProcess(), &user))
        ConvertSidToStringSidA(user.token.User.Sid, &sid);
    char *text = lp_format("D:P(A;;GA;;;%s)", sid ? sid : "OW");
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(text, SDDL_REVISION_1,
                                                              &private_access.lpSecurityDescriptor, NULL))
        lp_out_of_memory();
    free(text);
    LocalFree(sid);
}

SECURITY_ATTRIBUTES *lp_private_access(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_private_access);
    return &private_access;
}

uint64_t lp_calendar_time_of(FILETIME time) {
    const uint64_t from_1601_to_1970 = 11644473600U;
    return lp_duration_of(time) - from_1601_to_1970 * LP_SECOND;
}
