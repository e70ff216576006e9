/* Where each thread of a running process stands. Nothing is loaded into it, and it is held only for a moment.
 * Ownership: a zeroed list is empty, and owns its text. Context: as for injector/attach.h. */
#pragma once

#include "symbolizer/symbolizer.h"

struct lp_stack_line {
    char *function, *place; /* a file and line, or else the module */
    bool is_inlined;
};

struct lp_thread_stack {
    uint32_t tid;
    uint32_t holder; /* the thread that has the mutex for which it waits, or 0 */
    bool is_deadlocked;
    char name[32];
    uint64_t digest;                       /* the same for the same frames */
    LP_VECTOR(struct lp_stack_line) lines; /* innermost first */
};

typedef LP_VECTOR(struct lp_thread_stack) lp_thread_stacks;

struct lp_error *lp_thread_stacks_take(uint32_t pid, const struct lp_symbol_options *symbols, lp_thread_stacks *ret);
void lp_thread_stacks_deinit(lp_thread_stacks *stacks);
