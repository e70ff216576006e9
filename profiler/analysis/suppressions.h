/* Leaks that are known and excused, in LeakSanitizer's format.
 * Ownership: a zeroed set is empty, and owns its storage. Context: one thread. */
#pragma once

#include "base/error.h"
#include "profiler/analysis/leaks.h"
#include "profiler/event/catalog.h"

struct lp_suppression {
    char *pattern, *place; /* as it was written, and FILE:LINE */
    char *glob, *function_glob;
    uint64_t blocks, bytes; /* that it has excused */
};

struct lp_suppressions {
    LP_VECTOR(struct lp_suppression) list;
};

/* Adds those of a file. */
struct lp_error *lp_suppressions_read(struct lp_suppressions *suppressions, const char *path);
void lp_suppressions_deinit(struct lp_suppressions *suppressions);

/* Whether one matches the leak's stack or its leader's; that one is credited with it. pre: the frames are resolved. */
bool lp_suppressions_excuse(struct lp_suppressions *suppressions, const struct lp_catalog *catalog,
                            const struct lp_leak *leak);
