#include "agent/linux/exec_target.h"

#include <fcntl.h>
#include <unistd.h>

#include "agent/linux/environment.h"
#include "agent/linux/text_files.h"

#define DESCRIPTORS "/proc/self/fd/"

/* glibc has no call that reads the actions, but has only ever added kinds to them. */
struct spawn_action {
    enum {
        ACTION_DUP2 = 1,
        ACTION_OPEN,
        ACTION_CHDIR,
        ACTION_FCHDIR
    } kind;
    union {
        struct {
            int fd, new_fd;
        } dup2;
        struct {
            int fd;
            const char *path;
            int flags, mode;
        } open;
        const char *folder;
        int folder_fd;
    };
};

/* One that is being built, in LP_PATH_ROOM bytes. It ends in a NUL after each step. */
struct path {
    char *text;
    size_t length;
    bool is_unknown;
};

static void descend(struct path *path, const char *part, size_t length) {
    if (length > 0 && part[0] == '/')
        *path = (struct path){.text = path->text};
    if (path->length + 1 + length >= LP_PATH_ROOM) {
        path->is_unknown = true;
        return;
    }
    if (path->length > 0 && path->text[path->length - 1] != '/')
        path->text[path->length++] = '/';
    memcpy(path->text + path->length, part, length);
    path->length += length;
    path->text[path->length] = '\0';
}

static void name_descriptor(char *ret, int fd) {
    lp_write_decimal(stpcpy(ret, DESCRIPTORS), (uint32_t)fd);
}

static void go_to_descriptor(struct path *path, int fd) {
    char link[sizeof DESCRIPTORS + LP_DECIMAL_SIZE];
    name_descriptor(link, fd);
    long length = LP_CALL(readlinkat, AT_FDCWD, link, path->text, LP_PATH_ROOM - 1);
    path->is_unknown = length <= 0;
    path->length = length > 0 ? (size_t)length : 0;
    path->text[path->length] = '\0';
}

/* The descriptor may be one that the earlier actions have made. */
static void follow_fchdir(struct path *path, const struct spawn_action *first, const struct spawn_action *action) {
    int fd = action->folder_fd;
    while (action-- > first) {
        if (action->kind == ACTION_DUP2 && action->dup2.new_fd == fd)
            fd = action->dup2.fd;
        if (action->kind == ACTION_OPEN && action->open.fd == fd) {
            descend(path, action->open.path, strlen(action->open.path));
            return;
        }
    }
    go_to_descriptor(path, fd);
}

static void go_to_folder(struct path *path, const struct lp_exec_target *target) {
    if (target->fd != AT_FDCWD)
        go_to_descriptor(path, target->fd);
    if (!target->actions)
        return;
    const struct spawn_action *actions = (const void *)target->actions->__actions;
    for (int i = 0; i < target->actions->__used; i++) {
        if (actions[i].kind == ACTION_CHDIR)
            descend(path, actions[i].folder, strlen(actions[i].folder));
        else if (actions[i].kind == ACTION_FCHDIR)
            follow_fchdir(path, actions, &actions[i]);
    }
}

static bool is_executable(const char *path) {
    return LP_CALL(faccessat, AT_FDCWD, path, X_OK) == 0;
}

static bool is_on_path(const struct lp_exec_target *target) {
    return target->is_searched && !strchr(target->path, '/');
}

static bool find_in(const struct lp_exec_target *target, const char *folder, size_t length, char ret[LP_PATH_ROOM]) {
    struct path path = {.text = ret};
    go_to_folder(&path, target);
    descend(&path, folder, length);
    descend(&path, target->path, strlen(target->path));
    return !path.is_unknown && is_executable(ret);
}

bool lp_exec_target_find(const struct lp_exec_target *target, char ret[LP_PATH_ROOM]) {
    if (!target->path)
        return false;
    if (!*target->path) { /* the file may have no other name */
        name_descriptor(ret, target->fd);
        return is_executable(ret);
    }
    if (!is_on_path(target))
        return find_in(target, "", 0, ret);
    const char *folders = lp_environment_value("PATH=");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        size_t length = strcspn(at, ":");
        if (find_in(target, at, length, ret))
            return true;
        at += length;
        if (!*at)
            return false;
    }
}

size_t lp_exec_target_name(const struct lp_exec_target *target, char ret[LP_PATH_ROOM]) {
    if (!target->path)
        return 0;
    struct path path = {.text = ret};
    if (!is_on_path(target) && target->path[0] != '/') {
        path.length = lp_copy_full_path(ret, "");
        go_to_folder(&path, target);
    }
    if (*target->path)
        descend(&path, target->path, strlen(target->path));
    return path.length;
}
