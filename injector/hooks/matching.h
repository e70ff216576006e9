/* Finds the functions of one binary that choices name, by any name that a report may print for them.
 * Context: one thread at a time. */
#pragma once

#include "injector/hooks/choices.h"
#include "symbolizer/machine_code.h"

typedef LP_VECTOR(struct lp_hook_choice *) lp_choice_list;

struct lp_match_taker {
    /* Borrows the symbol and the name for the call. The name is spelt as in the choice, so that a gate finds its zone.
     */
    void (*take)(void *context, struct lp_hook_choice *choice, const struct lp_function_symbol *symbol,
                 const char *name);
    void *context;
};

/* Of aliases, the best known is taken first. `module` is the file's name. pre: each choice has a glob. */
void lp_match_symbols(const lp_choice_list *choices, struct lp_machine_code *code, const char *module,
                      struct lp_match_taker taker);
