#include "base/derived_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/memory.h"

static const char ACL[] = "system.posix_acl_access";

/* What users other than the owner may do. */
struct sharing {
    mode_t with_group, with_all; /* each as S_IROTH and S_IWOTH; the group has all that everyone has */
    gid_t group;
};

static struct sharing sharing_of_file(const char *path) {
    struct stat status;
    /* With an ACL, the mode no longer tells who can read. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || getxattr(path, ACL, NULL, 0) > 0)
        return (struct sharing){0};
    mode_t with_group = status.st_mode >> 3 & (S_IROTH | S_IWOTH);
    return (struct sharing){with_group, with_group & status.st_mode, status.st_gid};
}

static struct sharing strictest_sharing(struct lp_originals originals) {
    struct sharing result = originals.count ? sharing_of_file(originals.paths[0]) : (struct sharing){0};
    for (size_t i = 1; i < originals.count; i++) {
        struct sharing other = sharing_of_file(originals.paths[i]);
        if (result.with_group == result.with_all) /* so far the group is of no account */
            result.group = other.group;
        result.with_all &= other.with_all;
        bool is_same_group = other.group == result.group || other.with_group == other.with_all;
        result.with_group = is_same_group ? result.with_group & other.with_group : result.with_all;
    }
    return result;
}

static mode_t widest_mode(struct sharing sharing, gid_t group) {
    return S_IRWXU | (group == sharing.group ? sharing.with_group : sharing.with_all) << 3 | sharing.with_all;
}

static bool is_exposed(int fd, const struct stat *status, struct sharing sharing) {
    if (status->st_mode & 066 & ~widest_mode(sharing, status->st_gid))
        return true;
    bool has_acl = status->st_mode & S_IRWXG && fgetxattr(fd, ACL, NULL, 0) > 0;
    return !(sharing.with_all & S_IROTH) && (status->st_uid != geteuid() || has_acl);
}

/* Gives the file as much of `mode` as the originals allow. */
static bool set_mode(int fd, mode_t mode, struct sharing sharing) {
    if (sharing.with_group != sharing.with_all && fchown(fd, (uid_t)-1, sharing.group) != 0)
        sharing.with_group = sharing.with_all;
    if (!(sharing.with_all & S_IROTH))
        fremovexattr(fd, ACL); /* one that the folder has passed on */
    return fchmod(fd, mode & widest_mode(sharing, sharing.group)) == 0;
}

static mode_t usual_mode(void) {
    mode_t mask = umask(077);
    umask(mask);
    return 0666 & ~mask;
}

/* Someone may have the old file open, which no change of its mode would undo. So a new one takes its name. */
static int replace(const char *path, mode_t mode, struct sharing sharing) {
    bool names_descriptor = strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/", 6) == 0;
    char *target = names_descriptor ? NULL : realpath(path, NULL);
    if (!target)
        return -1;
    char *draft = lp_format("%s.XXXXXX", target);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd >= 0 && rename(draft, target) != 0) {
        unlink(draft);
        close(fd);
        fd = -1;
    }
    if (fd >= 0)
        set_mode(fd, mode, sharing);
    free(draft);
    free(target);
    return fd;
}

static bool is_standard_stream(int fd, const struct stat *status) {
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        struct stat other;
        if (stream != fd && fstat(stream, &other) == 0 && other.st_dev == status->st_dev &&
            other.st_ino == status->st_ino)
            return true;
    }
    return false;
}

static int fail(int fd, int cause) {
    close(fd);
    errno = cause;
    return -1;
}

int lp_derived_file_open(const char *path, struct lp_originals originals) {
    struct stat status;
    bool is_new = stat(path, &status) != 0;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
    if (fd < 0)
        return -1;
    if (fstat(fd, &status) != 0)
        return fail(fd, errno);
    if (!S_ISREG(status.st_mode))
        return fd;
    struct sharing sharing = strictest_sharing(originals);
    mode_t mode = is_new ? usual_mode() : status.st_mode;
    if (!is_standard_stream(fd, &status) && is_exposed(fd, &status, sharing)) {
        int replacement = replace(path, mode, sharing);
        if (replacement >= 0) {
            close(fd);
            return replacement;
        }
        if (status.st_uid != geteuid() || !set_mode(fd, mode, sharing))
            return fail(fd, EPERM);
    } else if (is_new) {
        set_mode(fd, mode, sharing);
    }
    return ftruncate(fd, 0) == 0 ? fd : fail(fd, errno);
}

int lp_derived_file_create(const char *path, struct lp_originals originals) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        set_mode(fd, usual_mode(), strictest_sharing(originals));
    return fd;
}
