/* Makes the patches and the thunks for functions of one binary, or says why one cannot be made safe. Each processor has
 * its own. Ownership: borrows the code, which must have been read. Context: one thread at a time. */
#pragma once

#include "base/map.h"
#include "symbolizer/machine_code.h"
#include "wire/hook_plan.h"

struct lp_patch_job {
    uint64_t address;
    struct lp_hook_label label;
    const char *refusal; /* static text that follows "it"; a job that comes with one is left alone */
    bool loops_to_entry; /* filled in */
    struct lp_heap_role heap;
    const char *name;
};

typedef LP_VECTOR(uint64_t) lp_address_list;

/* Fills in the plan's bundle and moved instructions, which the caller frees. `fd` is the binary's. */
void lp_patch_functions(const struct lp_machine_code *code, int fd, struct lp_patch_job *jobs, size_t count,
                        struct lp_hook_plan *plan);

/* The addresses of the direct calls and jumps that lead to one of the map's keys. The caller releases the list. */
lp_address_list lp_calls_of(const struct lp_machine_code *code, const struct lp_map *functions);

/* The functions that an indirect function's resolver can pick. The caller releases the list. */
lp_address_list lp_resolver_choices(const struct lp_machine_code *code, uint64_t resolver);
