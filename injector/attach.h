/* Gets the agent into a running process, and takes its hooks out again. The process is held for some milliseconds each
 * time. Context: one thread at a time, in a process whose other threads block SIGCHLD. */
#pragma once

#include "injector/hooks/planner.h"
#include "wire/settings.h"

struct lp_agent_copy {
    char *path; /* as the process sees it */
    int parent, folder;
};

struct lp_attacher {
    /* Borrowed, and filled in by the caller. */
    const char *collector_address;
    const struct lp_settings *settings;
    struct lp_planner *planner;
    bool forces;                           /* despite a deadlock, or a seccomp filter that cannot be read */
    bool (*listen)(void *context, int fd); /* takes a socket from another network namespace */
    void *context;

    bool leaves_copies; /* some program may yet be told to load one */

    uint64_t filters_risked;
    LP_VECTOR(uint64_t) networks;
    LP_VECTOR(struct lp_agent_copy) copies; /* for processes that cannot read the agent where it is */
};

/* Says why the process cannot be attached to, as far as that shows without touching it. */
struct lp_error *lp_attach_obstacle(uint32_t pid);

/* The file name of its program. The caller frees it. */
char *lp_running_program(uint32_t pid);

typedef LP_VECTOR(uint32_t) lp_pid_list;

/* Adds those that it has now. */
void lp_list_children(uint32_t pid, lp_pid_list *list);

enum lp_attach_failure {
    LP_ATTACH_OTHER,
    LP_ATTACH_GONE,
    LP_ATTACH_HALFWAY, /* so it needs lp_detach() */
    LP_ATTACH_STUCK,   /* nothing was loaded, and its threads' stacks would show why */
};

/* pre: the collector is running. */
struct lp_error *lp_attach(struct lp_attacher *attacher, uint32_t pid, enum lp_attach_failure *ret);

/* Does nothing to a process that has ended, has no agent, or is being recorded. pre: the collector has closed. */
struct lp_error *lp_detach(struct lp_attacher *attacher, uint32_t pid);

/* Removes the copies. */
void lp_attacher_deinit(struct lp_attacher *attacher);
