/* How an agent says that it cannot record over the program's C library. It announces a slot whose image has its pids
 * and its time but no id, and puts the program's path in the mailbox, without a NUL. Once it has set `answered` there,
 * the slot is the collector's to free. */
#pragma once

#include "wire/arena.h"

enum {
    LP_PATH_IS_WRITTEN = 1
};

static inline bool lp_has_unsupported_libc(const struct lp_image_identity *identity) {
    return !identity->id && identity->inner_pid;
}
