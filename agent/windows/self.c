#include "agent/thread.h"
#include "agent/zones.h"
#include "machine.h"

enum {
    LEAF_BITS = 14,
    LEAF_SIZE = 1 << LEAF_BITS
};

static _Atomic(struct lp_thread_self *) leaves[1 << (32 - LEAF_BITS)];

static LP_OUT_OF_LINE struct lp_thread_self *add_leaf(uint32_t tid) {
    static struct lp_thread_self for_want_of_memory = {.activity = LP_ACTIVITY_UNRECORDED};
    struct lp_vector_state vectors;
    lp_vectors_save(&vectors);
    struct lp_thread_self *leaf = lp_os_map(LEAF_SIZE * sizeof *leaf), *earlier = NULL;
    lp_vectors_restore(&vectors);
    if (!leaf)
        return &for_want_of_memory;
    return (atomic_compare_exchange_strong(&leaves[tid >> LEAF_BITS], &earlier, leaf) ? leaf : earlier) +
           tid % LEAF_SIZE;
}

struct lp_thread_self *lp_self_of(uint32_t tid) {
    struct lp_thread_self *leaf = atomic_load_explicit(&leaves[tid >> LEAF_BITS], memory_order_acquire);
    return LP_LIKELY(leaf) ? leaf + tid % LEAF_SIZE : add_leaf(tid);
}

struct lp_thread_self *lp_find_self(void) {
    return lp_self_of(lp_own_teb()->tid);
}
