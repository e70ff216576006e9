/* The register through which a thread reaches its thread-local storage. Context: signal-safe. */
#pragma once

#include "agent/guest.h"

static LP_ALWAYS_INLINE uintptr_t lp_thread_pointer(void) {
    uintptr_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

static LP_ALWAYS_INLINE void lp_set_thread_pointer(uintptr_t pointer) {
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

static inline uintptr_t lp_thread_pointer_if_readable(void) {
    return lp_thread_pointer();
}
