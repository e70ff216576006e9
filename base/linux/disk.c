#include "base/disk.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/quota.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/macros.h"

const int lp_quota_error = EDQUOT;

/* quotactl_fd() of Linux 5.14, which older headers lack. The number is the same on every processor. */
enum {
    QUOTACTL_FD = 443
};

/* A soft limit counts, since writes fail once it has been passed for long enough. */
static void apply_quota(int fd, unsigned type, unsigned id, struct lp_disk_space *space) {
    struct dqblk quota = {0};
    if (syscall(QUOTACTL_FD, fd, QCMD((unsigned)Q_GETQUOTA, type), id, &quota) != 0)
        return;
    uint64_t limit = (quota.dqb_bsoftlimit ? quota.dqb_bsoftlimit : quota.dqb_bhardlimit) * QIF_DQBLKSIZE;
    uint64_t left = limit - LP_MIN(limit, quota.dqb_curspace);
    if (limit && left < space->free)
        *space = (struct lp_disk_space){limit, left};
}

/* A project's quota needs no look: statfs() shows it as the disk's size. A seccomp filter may kill for asking. */
static void apply_quotas(int fd, struct lp_disk_space *space) {
    struct stat status;
    if (prctl(PR_GET_SECCOMP) != 0 || fstat(fd, &status) != 0)
        return;
    apply_quota(fd, USRQUOTA, status.st_uid, space);
    apply_quota(fd, GRPQUOTA, status.st_gid, space);
}

static uint64_t kibibytes_after(const char *text, const char *label) {
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static bool find_free_memory(struct lp_disk_space *ret) {
    char text[256];
    lp_proc_read("/proc/meminfo", text, sizeof text);
    *ret =
        (struct lp_disk_space){kibibytes_after(text, "MemTotal:") << 10, kibibytes_after(text, "MemAvailable:") << 10};
    return ret->total && ret->free;
}

bool lp_disk_space_of(int fd, struct lp_disk_space *ret) {
    struct statfs disk;
    if (fstatfs(fd, &disk) != 0)
        return false;
    if (disk.f_blocks == 0) /* these two then grow until the memory is used up */
        return (disk.f_type == RAMFS_MAGIC || disk.f_type == TMPFS_MAGIC) && find_free_memory(ret);
    uint64_t unit = (uint64_t)disk.f_frsize;
    if (__builtin_mul_overflow(disk.f_blocks, unit, &ret->total) ||
        __builtin_mul_overflow(disk.f_bavail, unit, &ret->free))
        return false;
    apply_quotas(fd, ret);
    return true;
}
