/* glibc's descriptor of a thread, on x86-64. It is the top of the thread's stack, above the static TLS.
 * Context: signal-safe. */
#pragma once

#include "agent/linux/dynamic.h"
#include "agent/linux/next.h"

/* Where it has the thread's id, which a join sets to -1. */
enum {
    LP_DESCRIPTOR_TID = 720
};

/* It varies even within a release of glibc, which publishes it for debuggers. */
static inline size_t lp_descriptor_size(void) {
    enum {
        LEAST_SIZE = 2304
    };
    static _Atomic size_t known;
    if (LP_LOAD_RELAXED(&known))
        return LP_LOAD_RELAXED(&known);
    const Elf64_Sym *symbol = lp_object_symbol(lp_next.libc, "_thread_db_sizeof_pthread");
    size_t size = symbol ? *(const uint32_t *)(lp_next.libc->l_addr + symbol->st_value) : LEAST_SIZE;
    LP_STORE_RELAXED(&known, size);
    return size;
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
