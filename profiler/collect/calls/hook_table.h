/* The hooks of a whole recording. Each module is planned once, when an agent first asks for it.
 * Ownership: borrows the planner. Context: the collector's thread. */
#pragma once

#include "profiler/collect/code_index.h"
#include "wire/hook_plan.h"

struct lp_hook {
    struct lp_hook_purpose purpose;
    uint32_t zone;      /* or 0 */
    bool has_details;   /* a stack or arguments come with each call */
    bool is_plain;      /* it is a zone and nothing else */
    uint64_t new_entry; /* the address of a zone's function, until it is called */
};

/* A zeroed one plans nothing. */
struct lp_hook_table {
    struct lp_hook_planner planner;
    LP_VECTOR(struct lp_hook) hooks;
    struct lp_map plan_of_module; /* by module and flags */
    struct lp_map zone_of_name;   /* by module and name */
    uint32_t refusals;
};

/* `process` is the one that asks. Never NULL. */
const struct lp_hook_plan *lp_hook_table_plan(struct lp_hook_table *table, struct lp_code_index *code, uint32_t module,
                                              uint32_t flags, uint32_t process);

/* At the first call. Only zones that are called have their source looked up. */
void lp_hook_meet(struct lp_hook *hook, struct lp_code_index *code);

void lp_hook_table_deinit(struct lp_hook_table *table);
