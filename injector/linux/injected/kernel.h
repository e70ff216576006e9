/* System calls of the injected code. injector/linux/filters.c lists them for seccomp. Context: signal-safe. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "enter_kernel.h"

/* Each returns the result, or minus an errno value. */
static inline long lp_kernel(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) {
    return lp_enter_kernel(number, (const long *)(const uint64_t[6]){a, b, c, d, e});
}

static inline long lp_change_mask(int how, uint64_t mask) {
    return lp_kernel(SYS_rt_sigprocmask, (uint64_t)how, (uint64_t)&mask, 0, sizeof mask, 0);
}
