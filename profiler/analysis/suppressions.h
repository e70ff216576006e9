/* Leaks that are known and excused, in LeakSanitizer's format: by the user's files, or by the programs themselves.
 * Ownership: a zeroed set is empty, and owns its storage. Context: one thread, and one catalog. */
#pragma once

#include "base/error.h"
#include "profiler/analysis/leak_pattern.h"
#include "profiler/analysis/leaks.h"
#include "profiler/event/catalog.h"

struct lp_suppression {
    char *pattern, *place; /* as it was written, and FILE:LINE */
    struct lp_leak_pattern matcher;
    bool is_programs;       /* then it is only an entry for the reports, and has no matcher */
    uint64_t blocks, bytes; /* that it has excused */
};

struct lp_suppressions {
    /* Those of the files; and then those of programs that have excused something or were refused. */
    LP_VECTOR(struct lp_suppression) list;

    /* The catalog's facts by subject, as chains of their numbers plus one. */
    struct lp_map last_fact;
    LP_VECTOR(uint32_t) earlier_fact;

    struct lp_map rules_of_text; /* of programs */
};

/* Adds those of a file. */
struct lp_error *lp_suppressions_read(struct lp_suppressions *suppressions, const char *path);
void lp_suppressions_deinit(struct lp_suppressions *suppressions);

/* Whether one matches the leak's stack or its leader's; that one is credited with it. The list may grow.
 * pre: the frames are resolved. */
bool lp_suppressions_excuse(struct lp_suppressions *suppressions, const struct lp_catalog *catalog,
                            const struct lp_leak *leak);
