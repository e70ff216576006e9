#include "injector/linux/agent_copy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/os.h"
#include "injector/agent_path.h"
#include "wire/linux/handshake.h"

static bool is_open_to_all(const char *path) {
    struct stat status;
    bool is_open = stat(path, &status) == 0 && status.st_mode & S_IROTH;
    for (const char *slash = path; is_open && (slash = strchr(slash + 1, '/'));) {
        char *folder = lp_memdup(path, (size_t)(slash - path));
        is_open = stat(folder, &status) == 0 && status.st_mode & S_IXOTH;
        free(folder);
    }
    return is_open;
}

static bool can_read_original(uint32_t tid, const char *path) {
    uint64_t user;
    lp_proc_status_fields(tid, (const char *[]){"Uid", NULL}, &user);
    char *inside = lp_format("/proc/%u/root%s", tid, path);
    bool is_there = lp_os_is_same_file(inside, path);
    free(inside);
    return is_there && (user == geteuid() || is_open_to_all(path));
}

static bool can_see(uint32_t tid, const struct lp_agent_copy *copy) {
    char *inside = lp_format("/proc/%u/root%s", tid, copy->path);
    bool is_there = access(inside, F_OK) == 0;
    free(inside);
    return is_there;
}

/* The copy's folder, within its parent. The caller frees it. */
static char *folder_name(const struct lp_agent_copy *copy) {
    const char *end = strrchr(copy->path, '/'), *start = memrchr(copy->path, '/', (size_t)(end - copy->path));
    return lp_memdup(start + 1, (size_t)(end - start - 1));
}

static void remove_files(const struct lp_agent_copy *copy) {
    if (copy->folder >= 0) {
        char *name = folder_name(copy);
        unlinkat(copy->folder, LP_AGENT_NAME, 0);
        unlinkat(copy->parent, name, AT_REMOVEDIR);
        free(name);
    }
}

static void close_copy(const struct lp_agent_copy *copy) {
    if (copy->folder >= 0)
        close(copy->folder);
    if (copy->parent >= 0)
        close(copy->parent);
    free(copy->path);
}

static bool fill(int folder, const char *original) {
    int from = open(original, O_RDONLY | O_CLOEXEC),
        to = openat(folder, LP_AGENT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    ssize_t sent = -1;
    while (from >= 0 && to >= 0 && (sent = sendfile(to, from, NULL, 1 << 30)) > 0)
        continue;
    bool is_whole = sent == 0 && fchmod(to, 0444) == 0 && fchmod(folder, 0755) == 0;
    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
    return is_whole;
}

/* It follows no link, since the process may have made one that leads out of its root. */
static bool make_copy(struct lp_agent_copy *copy, uint32_t tid, const char *place, const char *original) {
    char *parent = lp_format("root/%s", *place ? place + 1 : ".");
    *copy =
        (struct lp_agent_copy){lp_format("%s/limpet-agent-%" PRIx64 "/" LP_AGENT_NAME, place, lp_os_calendar_time()),
                               lp_proc_open(tid, parent, O_RDONLY | O_DIRECTORY | O_NOFOLLOW), -1};
    char *name = folder_name(copy);
    struct statvfs volume;
    if (copy->parent >= 0 && fstatvfs(copy->parent, &volume) == 0 && !(volume.f_flag & ST_NOEXEC) &&
        mkdirat(copy->parent, name, 0700) == 0)
        copy->folder = openat(copy->parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    free(name);
    free(parent);
    if (copy->folder >= 0 && fill(copy->folder, original))
        return true;
    remove_files(copy);
    close_copy(copy);
    return false;
}

static const char *copy_for(struct lp_attacher *attacher, uint32_t tid, const char *original) {
    static const char *const places[] = {"/tmp", "/run", "/dev", ""};
    LP_VECTOR_EACH (copy, &attacher->copies)
        if (can_see(tid, copy))
            return copy->path;
    struct lp_agent_copy copy;
    for (size_t i = 0; i < LP_COUNT(places); i++) {
        if (make_copy(&copy, tid, places[i], original)) {
            LP_VECTOR_PUSH(&attacher->copies, copy);
            return copy.path;
        }
    }
    return NULL;
}

struct lp_error *lp_agent_path_for(struct lp_attacher *attacher, uint32_t tid, char **ret) {
    char *original = NULL;
    struct lp_error *error = lp_agent_path(&original);
    const char *path = error ? NULL : can_read_original(tid, original) ? original : copy_for(attacher, tid, original);
    if (path)
        *ret = lp_strdup(path);
    else if (!error)
        error = lp_errorf(
            "it cannot read %s, and its root has no /tmp, /run or /dev that takes a copy; make one writable", original);
    free(original);
    return error;
}

void lp_attacher_deinit(struct lp_attacher *attacher) {
    LP_VECTOR_EACH (copy, &attacher->copies) {
        if (!attacher->leaves_copies)
            remove_files(copy);
        close_copy(copy);
    }
    LP_VECTOR_DEINIT(&attacher->copies);
    LP_VECTOR_DEINIT(&attacher->networks);
}
