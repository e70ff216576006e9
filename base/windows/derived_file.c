/* A derived file gets the access list of its originals if they agree on one, and is otherwise for this user alone. */
#include "base/derived_file.h"

#include <errno.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/windows/system.h"

/* NULL unless it is an ordinary file. The caller frees it. */
static PSECURITY_DESCRIPTOR security_of(const char *path) {
    wchar_t *wide = lp_widen(path), full[MAX_PATH] = L"";
    GetFullPathNameW(wide, LP_COUNT(full), full, NULL);
    DWORD size = 0;
    if (wcsncmp(full, L"\\\\.\\", 4) != 0) /* to open a pipe would use up its connection */
        GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    PSECURITY_DESCRIPTOR security = size ? lp_allocate(size, 1) : NULL;
    if (security && !GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, security, size, &size)) {
        free(security);
        security = NULL;
    }
    free(wide);
    return security;
}

static bool is_same_security(PSECURITY_DESCRIPTOR one, PSECURITY_DESCRIPTOR other) {
    DWORD size = GetSecurityDescriptorLength(one);
    return other && GetSecurityDescriptorLength(other) == size && memcmp(one, other, size) == 0;
}

/* NULL if they have none in common. The caller frees it. */
static PSECURITY_DESCRIPTOR common_security(struct lp_originals originals) {
    PSECURITY_DESCRIPTOR common = originals.count ? security_of(originals.paths[0]) : NULL;
    for (size_t i = 1; i < originals.count && common; i++) {
        PSECURITY_DESCRIPTOR other = security_of(originals.paths[i]);
        if (!is_same_security(common, other)) {
            free(common);
            common = NULL;
        }
        free(other);
    }
    if (common) /* the new file's folder is to add nothing */
        SetSecurityDescriptorControl(common, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
    return common;
}

static bool is_standard_stream(int fd) {
    uint64_t identity = lp_os_file_identity(fd);
    return identity && (identity == lp_os_file_identity(1) || identity == lp_os_file_identity(2));
}

/* Returns 0 or an errno value. Some file systems have no access lists. */
static int restrict_and_empty(int fd, const wchar_t *path, PSECURITY_DESCRIPTOR security) {
    if (!is_standard_stream(fd) && !SetFileSecurityW(path, DACL_SECURITY_INFORMATION, security) &&
        GetLastError() == ERROR_ACCESS_DENIED)
        return EPERM;
    return SetEndOfFile(lp_handle_of(fd)) ? 0 : lp_errno_for(GetLastError());
}

static int open_file(const char *path, DWORD disposition, struct lp_originals originals) {
    PSECURITY_DESCRIPTOR common = common_security(originals);
    SECURITY_ATTRIBUTES access = {sizeof access, common ? common : lp_private_access()->lpSecurityDescriptor};
    int fd = lp_open_file_with_security(path, GENERIC_WRITE, disposition, 0, &access);
    bool is_old = GetLastError() == ERROR_ALREADY_EXISTS;
    int cause = fd < 0 ? errno : 0;
    if (fd >= 0 && is_old && GetFileType(lp_handle_of(fd)) == FILE_TYPE_DISK) {
        wchar_t *wide = lp_widen(path);
        cause = restrict_and_empty(fd, wide, access.lpSecurityDescriptor);
        free(wide);
    }
    if (fd >= 0 && cause)
        close(fd);
    free(common);
    errno = cause;
    return cause ? -1 : fd;
}

int lp_derived_file_open(const char *path, struct lp_originals originals) {
    return open_file(path, OPEN_ALWAYS, originals);
}

int lp_derived_file_create(const char *path, struct lp_originals originals) {
    return open_file(path, CREATE_NEW, originals);
}
