/* Carries the agent into the programs that this one starts, and tells the collector whom to expect. All of this may
 * run in a vfork child, or on a stack that has room for little more than the call itself. */
#include <alloca.h>
#include <fcntl.h>
#include <stdarg.h>

#include "agent/linux/calls.h"
#include "agent/linux/environment.h"
#include "agent/linux/next.h"
#include "agent/linux/passage.h"
#include "agent/linux/process.h"
#include "agent/linux/scratch.h"
#include "agent/linux/signals.h"
#include "agent/linux/text_files.h"

enum way {
    EXECVE,
    EXECV,
    EXECVP,
    EXECVPE,
    FEXECVE,
    EXECVEAT,
    SPAWN,
    SPAWNP,
    PIDFD_SPAWN,
    PIDFD_SPAWNP
};

struct request {
    enum way way;
    const char *path;
    char *const *arguments;
    char *const *environment;
    int fd, flags;
    int *child; /* gets its pid, or its pidfd */
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    bool follows; /* the new program is to be recorded */
};

/* Keeps to the function that the program called where it can, since another library may have wrapped it. */
static int call_next(const struct request *request, char *const *environment) {
    const char *path = request->path;
    char *const *arguments = request->arguments;
    bool is_unchanged = environment == request->environment;
    switch (request->way) {
    case EXECV:
    case EXECVE:
        return request->way == EXECV && is_unchanged ? lp_next.execv(path, arguments)
                                                     : lp_next.execve(path, arguments, environment);
    case EXECVP:
    case EXECVPE:
        return request->way == EXECVP && is_unchanged ? lp_next.execvp(path, arguments)
                                                      : lp_next.execvpe(path, arguments, environment);
    case FEXECVE:
        return lp_next.fexecve(request->fd, arguments, environment);
    case EXECVEAT:
        return lp_next.execveat(request->fd, path, arguments, environment, request->flags);
    case SPAWN:
    case SPAWNP:
        return (request->way == SPAWN ? lp_next.posix_spawn : lp_next.posix_spawnp)(
            request->child, path, request->actions, request->attributes, arguments, environment);
    default:
        return (request->way == PIDFD_SPAWN ? lp_next.pidfd_spawn : lp_next.pidfd_spawnp)(
            request->child, path, request->actions, request->attributes, arguments, environment);
    }
}

static int call_through(const struct request *request, enum lp_passage passage) {
    char *const *environment = request->environment;
    bool takes_agent = passage == LP_PASSAGE_OPEN;
    if (lp_environment_has_agent(environment) == takes_agent || (takes_agent && !request->follows))
        return call_next(request, environment);

    size_t size = lp_environment_room(environment);
    struct lp_scratch scratch = lp_scratch_take(size);
    /* A seccomp filter may leave only the stack, and kill a new program that still has the agent. */
    void *room = scratch.memory ? scratch.memory : alloca(size);
    environment = (takes_agent ? lp_environment_add_agent : lp_environment_remove_agent)(environment, room);
    int result = call_next(request, environment);
    lp_scratch_release(&scratch);
    return result;
}

static struct lp_exec_target target_of(const struct request *request) {
    enum way way = request->way;
    bool has_path = request->path && lp_os_can_read((uintptr_t)request->path);
    return (struct lp_exec_target){
        .path = has_path ? request->path : NULL,
        .fd = way == FEXECVE || way == EXECVEAT ? request->fd : AT_FDCWD,
        .is_searched = way == EXECVP || way == EXECVPE || way == SPAWNP || way == PIDFD_SPAWNP,
        .actions = request->actions,
    };
}

/* Even after the recording has ended, the variables may be there to do harm. */
static enum lp_passage passage_for(const struct request *request) {
    if (!lp_agent.arena)
        return LP_PASSAGE_OPEN;
    struct lp_exec_target target = target_of(request);
    return lp_passage_into(&target);
}

/* `ticks` is a time before the new image can have started. */
static void expect_image(const struct request *request, enum lp_passage passage, uint32_t pid, uint64_t ticks) {
    struct lp_ring *ring = lp_visit_begin();
    if (!ring)
        return;
    struct lp_exec_record *exec = lp_ring_begin(ring, LP_RECORD_EXEC, sizeof *exec + LP_PATH_ROOM, pid);
    if (exec) {
        struct lp_exec_target target = target_of(request);
        exec->record.stamp = lp_stamp(ticks, LP_RECORD_EXEC);
        exec->record.size = (uint32_t)(sizeof *exec + lp_exec_target_name(&target, exec->path));
        exec->passage = passage;
        lp_ring_end(ring, &exec->record);
    }
    lp_visit_end();
}

static int replace_image(struct request *request) {
    lp_agent_catch_up();
    bool is_child = lp_memory_is_borrowed();
    uint32_t pid = is_child ? (uint32_t)LP_CALL(getpid) : 0;
    enum lp_passage passage = passage_for(request);
    request->follows = lp_follows_into(is_child);
    if (!is_child)
        lp_record_usage(LP_USAGE_FINAL);
    bool may_record = request->follows && !(is_child && lp_self.is_shared);
    if (may_record)
        expect_image(request, passage, pid, lp_now());

    struct lp_signal_truth truth = lp_signals_make_true(true);
    int result = call_through(request, passage);
    lp_signals_pretend_again(truth);
    if (may_record)
        lp_visit_put(LP_RECORD_EXEC_FAILED, pid, NULL, 0);
    return result;
}

/* 0 without /proc, or once the child has been waited for. */
static LP_OUT_OF_LINE uint32_t pid_behind(int pidfd) {
    char path[sizeof "/proc/self/fdinfo/" + LP_DECIMAL_SIZE], text[128];
    lp_write_decimal(stpcpy(path, "/proc/self/fdinfo/"), (uint32_t)pidfd);
    lp_read_small_file(path, text, sizeof text);
    const char *at = strstr(text, "\nPid:\t");
    if (!at)
        return 0;
    at += strlen("\nPid:\t");
    return (uint32_t)lp_read_number(&at, 10);
}

static void expect_child(const struct request *request, enum lp_passage passage, uint64_t ticks) {
    bool is_pidfd = request->way == PIDFD_SPAWN || request->way == PIDFD_SPAWNP;
    uint32_t pid = is_pidfd ? pid_behind(*request->child) : (uint32_t)*request->child;
    if (pid)
        expect_image(request, passage, pid, ticks);
    else if (passage != LP_PASSAGE_OPEN) /* no image will come, so any pid that no process has will do */
        expect_image(request, passage, INT32_MAX, ticks);
}

static int spawn(struct request *request, int *ret) {
    lp_agent_catch_up();
    enum lp_passage passage = passage_for(request);
    request->follows = lp_follows_into(true);
    uint64_t ticks = request->follows ? lp_now() : 0;
    struct lp_signal_truth truth = lp_signals_make_true(false);
    int error = call_through(request, passage);
    lp_signals_pretend_again(truth);
    if (!error && request->follows)
        expect_child(request, passage, ticks);
    if (!error && ret)
        *ret = *request->child;
    return error;
}

LP_EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
    return replace_image(&(struct request){EXECVE, path, arguments, environment});
}

LP_EXPORT int execv(const char *path, char *const arguments[]) {
    return replace_image(&(struct request){EXECV, path, arguments, environ});
}

LP_EXPORT int execvp(const char *name, char *const arguments[]) {
    return replace_image(&(struct request){EXECVP, name, arguments, environ});
}

LP_EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[]) {
    return replace_image(&(struct request){EXECVPE, name, arguments, environment});
}

LP_EXPORT int fexecve(int fd, char *const arguments[], char *const environment[]) {
    return replace_image(&(struct request){FEXECVE, "", arguments, environment, fd});
}

LP_EXPORT int execveat(int fd, const char *path, char *const arguments[], char *const environment[], int flags) {
    return replace_image(&(struct request){EXECVEAT, path, arguments, environment, fd, flags});
}

static int replace_by_list(enum way way, const char *path, const char *first, va_list *list) {
    size_t count = 0;
    va_list counting;
    va_copy(counting, *list);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(*list, char *);
    return replace_image(&(struct request){way, path, arguments, way == EXECVE ? va_arg(*list, char **) : environ});
}

#define DEFINE_LIST_HOOK(name, way)                                                                                    \
    LP_EXPORT int name(const char *path, const char *first, ...) {                                                     \
        va_list list;                                                                                                  \
        va_start(list, first);                                                                                         \
        int result = replace_by_list(way, path, first, &list);                                                         \
        va_end(list);                                                                                                  \
        return result;                                                                                                 \
    }
DEFINE_LIST_HOOK(execl, EXECV)
DEFINE_LIST_HOOK(execlp, EXECVP)
DEFINE_LIST_HOOK(execle, EXECVE)

#define DEFINE_SPAWN_HOOK(name, way)                                                                                   \
    LP_EXPORT int name(int *ret, const char *path, const posix_spawn_file_actions_t *actions,                          \
                       const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) {      \
        int child = 0;                                                                                                 \
        return spawn(&(struct request){way, path, arguments, environment, 0, 0, &child, actions, attributes}, ret);    \
    }
DEFINE_SPAWN_HOOK(posix_spawn, SPAWN)
DEFINE_SPAWN_HOOK(posix_spawnp, SPAWNP)
DEFINE_SPAWN_HOOK(pidfd_spawn, PIDFD_SPAWN)
DEFINE_SPAWN_HOOK(pidfd_spawnp, PIDFD_SPAWNP)
