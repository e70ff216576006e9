/* Finds where the chosen functions were inlined, since no hook sees those calls. It reads all the DWARF of the modules
 * that the choices cover. Ownership: the list owns its names, and borrows its paths from the planner.
 * Context: the planner's thread. */
#pragma once

#include "base/string_pool.h"
#include "injector/hooks/planner.h"

struct lp_inlined_copy {
    const char *function, *path;
    const char *host; /* the function that holds the copy; NULL for LP_INLINING_UNKNOWN */
    enum lp_inlining inlining;
    const char *source_name; /* what stacks call the copy, if that is not `function`; or NULL */
};

struct lp_inlined_copies {
    LP_VECTOR(struct lp_inlined_copy) list;
    struct lp_strings names;
};

/* Leaves out a function that has no hook, where its host has one from the same choice. */
struct lp_inlined_copies lp_find_inlined_copies(const struct lp_planner *planner, const struct lp_hook_choice *choices,
                                                size_t count);
void lp_inlined_copies_deinit(struct lp_inlined_copies *copies);
