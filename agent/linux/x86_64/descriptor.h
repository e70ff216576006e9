/* glibc's descriptor of a thread, on x86-64. It is the top of the thread's stack, above the static TLS.
 * Context: signal-safe. */
#pragma once

#include "agent/guest.h"

/* Where it has the thread's id, which a join sets to -1. */
enum {
    LP_DESCRIPTOR_TID = 720
};

static inline size_t lp_descriptor_size(void) {
    return 2304;
}

/* How much static TLS lies behind it. */
static inline size_t lp_tls_above_descriptor(void) {
    return 0;
}

/* Where it has the address of the table of TLS blocks. */
static inline uintptr_t lp_descriptor_tls_table(uintptr_t descriptor) {
    return descriptor + sizeof(uintptr_t);
}

/* It points to itself. pre: the memory is readable. */
static inline bool lp_is_descriptor(uintptr_t address) {
    return lp_word_at(address) == address;
}
