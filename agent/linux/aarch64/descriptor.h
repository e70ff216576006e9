/* glibc's descriptor of a thread, on arm64. It lies above the thread's stack and ends at the thread pointer, behind
 * which comes the static TLS. Context: signal-safe. */
#pragma once

#include <pthread.h>

#include "agent/linux/dynamic.h"
#include "agent/linux/next.h"

/* Where it has the thread's id, which a join sets to -1; and the first values of pthread keys, with their address. */
enum {
    LP_DESCRIPTOR_TID = 208,
    LP_DESCRIPTOR_FIRST_KEYS = 272,
    LP_DESCRIPTOR_KEY_TABLE = 784
};

static inline size_t lp_descriptor_size(void) {
    return (uintptr_t)__builtin_thread_pointer() - (uintptr_t)pthread_self();
}

/* How much static TLS lies behind it. */
static inline size_t lp_tls_above_descriptor(void) {
    static _Atomic size_t known;
    if (LP_LOAD_RELAXED(&known))
        return LP_LOAD_RELAXED(&known);
    static const char NAME[] = "_dl_get_tls_static_info";
    void (*ask)(size_t *, size_t *) = lp_object_function(lp_object_defining(lp_next.libc, NAME), NAME);
    size_t size = 2 * sizeof(uintptr_t), alignment;
    if (ask)
        ask(&size, &alignment);
    LP_STORE_RELAXED(&known, size);
    return size;
}

/* Where the address of the table of TLS blocks is. */
static inline uintptr_t lp_descriptor_tls_table(uintptr_t descriptor) {
    return descriptor + lp_descriptor_size();
}

/* It points into itself. pre: the memory is readable. */
static inline bool lp_is_descriptor(uintptr_t address) {
    return lp_word_at(address + LP_DESCRIPTOR_KEY_TABLE) == address + LP_DESCRIPTOR_FIRST_KEYS;
}
