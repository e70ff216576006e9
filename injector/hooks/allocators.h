/* Finds the allocators of injector/hooks/allocator_table.h in a module, and chooses their functions. If one of them
 * cannot be patched, none is recorded, since a missed free would make a false peak and a false leak.
 * Ownership: borrows the code and the request. Context: one thread at a time. */
#pragma once

#include "injector/hooks/allocator_table.h"
#include "injector/hooks/targets.h"

struct lp_found_allocator {
    const struct lp_known_allocator *known;
    char *prefix;
};

struct lp_module_allocators {
    LP_VECTOR(struct lp_found_allocator) list;
    bool defines_malloc;
    bool is_library; /* the module holds nothing else */
    bool is_linked_in;
    bool may_be_inlined; /* the code shows that it is, or cannot show that it is not */
    bool is_given_up;    /* its hooks only report that it is in use */
};

/* Quick, and false for nearly all modules that have none. */
bool lp_module_may_have_allocator(const struct lp_hook_request *request);

/* Gives the targets their heap roles. The caller releases `ret` with lp_allocators_deinit(). */
void lp_allocators_find(struct lp_module_allocators *ret, struct lp_hook_targets *targets, struct lp_machine_code *code,
                        const struct lp_hook_request *request);

/* After the targets have been patched. If a function that matters was refused, this gives the allocators up and returns
 * true: the targets must then be patched again. */
bool lp_allocators_reconsider(struct lp_module_allocators *allocators, struct lp_hook_targets *targets);

/* Notes in the plan and its bundle what is hooked. */
void lp_allocators_describe(const struct lp_module_allocators *allocators, struct lp_hook_plan *plan);

void lp_allocators_deinit(struct lp_module_allocators *allocators);
