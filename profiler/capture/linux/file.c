#include "profiler/capture/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/units.h"

bool lp_capture_file_is_regular(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_locked(int fd, int operation) {
    return lp_capture_file_is_regular(fd) && flock(fd, operation | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/* A collector that is still finishing the last run's file, or a reader that is looking at the lock, soon lets go. */
static bool lock_for_writing(int fd) {
    for (int tries = 0; tries < 100; tries++) {
        if (!is_locked(fd, LOCK_EX))
            return true;
        lp_os_sleep((uint64_t)10 * LP_MILLISECOND);
    }
    return false;
}

static struct lp_error *cannot_write(const char *path) {
    return lp_errorf("cannot write %s: %s; choose another file with -o", path, strerror(errno));
}

bool lp_path_leads_to(const char *path, int fd) {
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

/* A path such as /dev/stdout will not lead to the file for long. One through /proc/PID/root cannot be resolved. */
static char *find_real_path(int fd, const char *path) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink == 0)
        return NULL;
    char *resolved = realpath(path, NULL);
    if (resolved && lp_path_leads_to(resolved, fd))
        return resolved;
    free(resolved);
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? lp_strdup(path) : NULL;
}

static struct lp_capture_output output_for(int fd, const char *path, bool is_new) {
    return (struct lp_capture_output){fd, lp_strdup(path), is_new, find_real_path(fd, path), lp_capture_file_size(fd)};
}

struct lp_error *lp_capture_output_open(struct lp_capture_output *output, const char *path) {
    /* A file is read again if it has to be recovered. */
    int flags = (lp_capture_path_is_stream(path) ? O_WRONLY : O_RDWR) | O_CREAT | O_CLOEXEC | O_NOCTTY;
    int fd = open(path, flags | O_EXCL, 0600);
    bool is_new = fd >= 0;
    if (fd < 0 && errno == EEXIST)
        fd = open(path, flags, 0600);
    if (fd < 0)
        return cannot_write(path);
    if (write(fd, "", 0) != 0) {
        struct lp_error *error = cannot_write(path);
        close(fd);
        return error;
    }
    if (!lock_for_writing(fd)) {
        close(fd);
        return lp_errorf("another limpet is writing %s; choose another file with -o", path);
    }
    *output = output_for(fd, path, is_new);
    return NULL;
}

int lp_capture_output_create(struct lp_capture_output *output, const char *path) {
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    flock(fd, LOCK_EX);
    *output = output_for(fd, path, true);
    return 0;
}

char *lp_capture_temporary_folder(void) {
    const char *folders[] = {getenv("TMPDIR"), "/tmp", "/var/tmp"};
    for (size_t i = 0; i < LP_COUNT(folders); i++) {
        struct stat status;
        if (folders[i] && stat(folders[i], &status) == 0 && S_ISDIR(status.st_mode) &&
            access(folders[i], W_OK | X_OK) == 0)
            return lp_strdup(folders[i]);
    }
    return lp_strdup("/tmp");
}

/* A file that never has a name leaves the working folder as it is. Memory comes last, since the program may need it. */
static int open_without_folder(void) {
    int fd = open(".", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    return fd >= 0 ? fd : memfd_create("limpet-capture", MFD_CLOEXEC);
}

struct lp_error *lp_capture_output_open_nameless(struct lp_capture_output *output, int *reader) {
    char *folder = lp_capture_temporary_folder();
    char *path = lp_format("%s/limpet.XXXXXX", folder);
    *output = (struct lp_capture_output){mkostemp(path, O_CLOEXEC), path};
    int cause = errno;
    bool has_name = output->fd >= 0;
    if (!has_name)
        output->fd = open_without_folder();
    *reader = output->fd >= 0 ? lp_capture_output_reopen(output) : -1;
    struct lp_error *error = *reader < 0 ? lp_errorf("cannot write a capture in %s: %s; choose a file with -o", folder,
                                                     strerror(has_name ? errno : cause))
                                         : NULL;
    if (has_name)
        unlink(path);
    if (error)
        lp_capture_output_close(output);
    else
        flock(output->fd, LOCK_EX);
    free(folder);
    return error;
}

bool lp_capture_output_is_in_place(const struct lp_capture_output *output) {
    /* A folder that may no longer be searched still holds it. */
    return !output->real_path || lp_path_leads_to(output->real_path, output->fd) ||
           (access(output->real_path, F_OK) != 0 && errno == EACCES);
}

char *lp_capture_output_find_path(const struct lp_capture_output *output) {
    /* NFS and FUSE hide a deleted file under such a name until it is closed. */
    static const char *const hidden[] = {".nfs*", ".fuse_hidden*", NULL};
    char *link = lp_format("/proc/self/fd/%d", output->fd), *path = realpath(link, NULL);
    free(link);
    if (path && lp_path_leads_to(path, output->fd) && !lp_glob_matches_any(hidden, lp_path_name(path)))
        return path;
    free(path);
    return NULL;
}

/* Another user may own the old file, or have it open. Then the capture goes into a new one under the same name. */
static bool replace_if_exposed(struct lp_capture_output *output) {
    struct stat status;
    if (lstat(output->path, &status) != 0 || !S_ISREG(status.st_mode) || !lp_path_leads_to(output->path, output->fd) ||
        (status.st_uid == geteuid() && !(status.st_mode & 077)))
        return false;
    char *temporary = lp_format("%s.XXXXXX", output->path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    bool is_replaced = fd >= 0 && flock(fd, LOCK_EX) == 0 && rename(temporary, output->path) == 0;
    if (is_replaced)
        dup3(fd, output->fd, O_CLOEXEC);
    else if (fd >= 0)
        unlink(temporary);
    if (fd >= 0)
        close(fd);
    free(temporary);
    return is_replaced;
}

void lp_capture_output_begin(struct lp_capture_output *output) {
    if (output->is_new || !lp_capture_file_is_regular(output->fd) || replace_if_exposed(output))
        return;
    fchmod(output->fd, 0600);
    lp_capture_file_cut(output->fd, 0);
}

void lp_capture_output_abandon(const struct lp_capture_output *output) {
    if (output->is_new && lp_capture_output_is_in_place(output))
        unlink(output->path);
}

int lp_capture_output_reopen(const struct lp_capture_output *output) {
    char *path = lp_format("/proc/self/fd/%d", output->fd); /* the program may have moved the file */
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return fd >= 0 || !lp_path_leads_to(output->path, output->fd) ? fd : open(output->path, O_RDONLY | O_CLOEXEC);
}

bool lp_capture_file_is_being_written(int fd) {
    if (is_locked(fd, LOCK_SH))
        return true;
    flock(fd, LOCK_UN);
    return false;
}

uint64_t lp_capture_file_size(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool lp_capture_output_unlock(const struct lp_capture_output *output) {
    return lp_capture_file_is_regular(output->fd) && flock(output->fd, LOCK_UN) == 0;
}

void lp_capture_output_close(struct lp_capture_output *output) {
    if (output->fd >= 0)
        close(output->fd);
    free(output->path);
    free(output->real_path);
    *output = (struct lp_capture_output){.fd = -1};
}

void lp_capture_file_cut(int fd, uint64_t size) {
    if (ftruncate(fd, (off_t)size) == 0)
        lseek(fd, (off_t)size, SEEK_SET);
}

void lp_capture_file_reserve(int fd, uint64_t offset, uint64_t size) {
    fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

bool lp_capture_path_is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

struct lp_error *lp_capture_file_open(const char *path, int *ret) {
    *ret = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (*ret < 0)
        return lp_errorf("cannot read %s: %s; name a capture that 'limpet run' has written", path, strerror(errno));
    struct stat status;
    if (fstat(*ret, &status) != 0 || !S_ISDIR(status.st_mode))
        return NULL;
    close(*ret);
    return lp_errorf("%s is a folder; name a capture that 'limpet run' has written", path);
}

bool lp_capture_file_await(int fd, uint64_t root_pid, uint64_t patience) {
    for (uint64_t start = lp_os_now(); is_locked(fd, LOCK_SH);) {
        if (lp_os_now() - start > patience)
            return false;
        if (root_pid == 0 || root_pid > INT32_MAX || kill((pid_t)root_pid, 0) == 0 || errno != ESRCH)
            return false;
        lp_os_sleep((uint64_t)5 * LP_MILLISECOND);
    }
    flock(fd, LOCK_UN);
    return true;
}
