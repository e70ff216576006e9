/* Which processes a command looks at, and when. A zeroed one selects all. Ownership: borrows the globs.
 * Context: any thread. */
#pragma once

#include "profiler/analysis/period.h"

struct lp_selection {
    /* A glob matches a program's file name, or its path as it was started. */
    LP_VECTOR(const char *) included, excluded;
    LP_VECTOR(uint32_t) pids;
    struct lp_period period; /* the functions below are about the processes alone */
};

enum lp_mention {
    LP_UNMENTIONED,
    LP_INCLUDED,
    LP_EXCLUDED
};

enum lp_mention lp_selection_mention(const struct lp_selection *selection, const struct lp_catalog *catalog,
                                     uint32_t process);
enum lp_mention lp_selection_mention_of(const struct lp_selection *selection, const char *path, const char *first_word,
                                        uint32_t pid);

bool lp_selection_has(const struct lp_selection *selection, const struct lp_catalog *catalog, uint32_t process);

/* The same for a program that was not recorded, of which only the path is known. */
bool lp_selection_has_unrecorded(const struct lp_selection *selection, const struct lp_catalog *catalog,
                                 const struct lp_unrecorded_program *program);

static inline bool lp_selection_is_all(const struct lp_selection *selection) {
    return selection->included.count + selection->excluded.count + selection->pids.count == 0;
}

void lp_selection_deinit(struct lp_selection *selection);
