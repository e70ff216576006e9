/* The register through which a thread reaches its thread-local storage. Context: signal-safe. */
#pragma once

#include <asm/hwcap2.h>
#include <sys/auxv.h>

#include "agent/guest.h"

/* pre, for both: lp_thread_pointer_if_readable() has not given 0. */
static LP_ALWAYS_INLINE uintptr_t lp_thread_pointer(void) {
    uintptr_t pointer;
    __asm__ volatile("rdfsbase %0" : "=r"(pointer));
    return pointer;
}

static LP_ALWAYS_INLINE void lp_set_thread_pointer(uintptr_t pointer) {
    __asm__ volatile("wrfsbase %0" : : "r"(pointer) : "memory");
}

/* 0 where the processor or the kernel does not allow those instructions. */
static inline uintptr_t lp_thread_pointer_if_readable(void) {
    return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE ? lp_thread_pointer() : 0;
}
