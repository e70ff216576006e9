/* Plans the hooks of each module that a recording meets (wire/hook_plan.h), and explains the choices that never
 * matched. Ownership: borrows the choices and the options, and each request's file, until it is destroyed. Context: one
 * thread at a time. */
#pragma once

#include "injector/hooks/choices.h"
#include "symbolizer/symbolizer.h"

struct lp_planned_module {
    char *path;
    int fd;
    bool is_executable;
    struct lp_hook_plan *plan;
};

struct lp_planner {
    struct lp_hook_choices *choices;
    const struct lp_symbol_options *symbols;
    LP_VECTOR(struct lp_planned_module) modules;
};

void lp_planner_deinit(struct lp_planner *planner);

/* For a struct lp_hook_planner, whose context is the planner. */
const struct lp_hook_plan *lp_planner_plan(void *context, const struct lp_hook_request *request);

/* A line for the user on why the choice matched nothing. The caller frees it. With `is_thorough` it reads the modules
 * again, to find the nearest names and the functions that were inlined. */
char *lp_planner_explain(const struct lp_planner *planner, const struct lp_hook_choice *choice, bool is_thorough);
