/* The file that a call of the exec or spawn families will run. Context: signal-safe, and safe in a vfork child. */
#pragma once

#include <spawn.h>

#include "agent/linux/calls.h"

struct lp_exec_target {
    const char *path;                          /* readable, or NULL. If it is empty, the file is `fd` */
    int fd;                                    /* the folder in which a relative path starts, or AT_FDCWD */
    bool is_searched;                          /* a name without a slash is sought on the PATH */
    const posix_spawn_file_actions_t *actions; /* which may change that folder; or NULL */
};

/* Gives a path by which the caller can open the file. False if there is no such executable, or it cannot be told. */
bool lp_exec_target_find(const struct lp_exec_target *target, char ret[LP_PATH_ROOM]);

/* Gives the name under which it is reported, without a NUL, and returns the length. */
size_t lp_exec_target_name(const struct lp_exec_target *target, char ret[LP_PATH_ROOM]);
