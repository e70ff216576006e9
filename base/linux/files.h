/* Files whose names come from outside. Context: any thread. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "base/units.h"

/* A descriptor for reading, or -1. Merely opening a device or a pipe can have effects, so those are left alone. */
static inline int lp_open_regular(const char *path, int flags, struct stat *status) {
    bool is_regular = stat(path, status) == 0 && S_ISREG(status->st_mode);
    return is_regular ? open(path, flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
}

/* Nanoseconds since 1970. */
static inline uint64_t lp_modified_at(const struct stat *status) {
    return (uint64_t)status->st_mtim.tv_sec * LP_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}
