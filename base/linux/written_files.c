#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"

bool lp_os_has_content(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

/* Where a symbolic link leads, so that the link stays one. */
static char *target_of(const char *path) {
    char *target = realpath(path, NULL);
    return target ? target : lp_strdup(path);
}

int lp_os_try_writing(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? EISDIR : access(path, W_OK) == 0 ? 0 : errno;
    if (errno != ENOENT)
        return errno;
    char *copy = lp_strdup(path);
    int result = access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
    free(copy);
    return result;
}

static int write_and_close(int fd, const void *bytes, size_t size) {
    if (fd < 0)
        return errno;
    int result = lp_os_write_all(fd, bytes, size);
    return close(fd) != 0 && result == 0 ? errno : result;
}

int lp_os_swap_in_file(const char *path, const void *bytes, size_t size, struct lp_originals originals) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    char *draft = lp_format("%s.%d.new", path, getpid());
    int fd = lp_derived_file_create(draft, exists ? (struct lp_originals){0} : originals);
    if (fd >= 0 && exists)
        fchmod(fd, status.st_mode & 0777);
    int result = write_and_close(fd, bytes, size);
    if (result == 0 && rename(draft, path) != 0)
        result = errno;
    if (result != 0 && fd >= 0)
        unlink(draft);
    free(draft);
    return result;
}

int lp_os_replace_file(const char *path, const void *bytes, size_t size, struct lp_originals originals) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), bytes, size);
    char *target = target_of(path);
    int result = lp_os_swap_in_file(target, bytes, size, originals);
    free(target);
    return result;
}

/* The file itself is replaced, so the lock is its folder's. */
int lp_os_lock_beside(const char *path) {
    char *target = target_of(path);
    int fd = open(dirname(target), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(target);
    while (fd >= 0 && flock(fd, LOCK_EX) != 0 && errno == EINTR) {
    }
    return fd;
}

void lp_os_unlock(int lock) {
    if (lock >= 0)
        close(lock);
}
