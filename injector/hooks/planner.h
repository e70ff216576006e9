/* Plans the hooks of each module that a recording meets (wire/hook_plan.h), and explains the choices that never
 * matched. Ownership: borrows the choices and the options, and each request's file, until it is destroyed. Context: one
 * thread at a time, but another may plan ahead. */
#pragma once

#include <pthread.h>

#include "injector/hooks/choices.h"
#include "symbolizer/symbolizer.h"

struct lp_planned_module {
    char *path;
    int fd;
    bool is_executable;
    struct lp_hook_plan *plan;
    uint64_t early_key; /* if it was planned ahead */
    bool is_taken;      /* by the collector */
};

struct lp_planner {
    struct lp_hook_choices *choices;
    const struct lp_symbol_options *symbols;
    LP_VECTOR(struct lp_planned_module) modules;
    pthread_mutex_t lock;
};

void lp_planner_deinit(struct lp_planner *planner);

/* For a struct lp_hook_planner, whose context is the planner. */
const struct lp_hook_plan *lp_planner_plan(void *context, const struct lp_hook_request *request);

/* Does the work for a request that is about to come, while the process is not held yet. pre: its first id is 0. It does
 * not keep the file. */
void lp_planner_plan_ahead(struct lp_planner *planner, const struct lp_hook_request *request);

#define LP_GENERATED_CODE_REASON "code that is made at run time cannot be hooked"

/* A line for the user on why the choice matched nothing. The caller frees it. With `is_thorough` it reads the modules
 * again, to find the nearest names and the functions that were inlined. */
char *lp_planner_explain(const struct lp_planner *planner, const struct lp_hook_choice *choice, bool is_thorough);
