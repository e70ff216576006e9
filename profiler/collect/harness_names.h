/* Gives processes the names by which their harnesses know them as tests.
 * Ownership: a zeroed one is empty. Context: the collector's thread. */
#pragma once

#include "profiler/collect/harness_log.h"
#include "profiler/event/catalog.h"
#include "wire/test_variables.h"

struct lp_harness_names {
    struct lp_strings directories;      /* apart from the catalog's strings, which are stored */
    struct lp_map directory_of_process; /* for those that began by exec */
    LP_VECTOR(struct lp_finished_harness) harnesses;
};

struct lp_finished_harness {
    uint32_t process;
    struct lp_harness_log log;
};

/* What a program's agent found as it started. A variable that is not set is empty. */
void lp_harness_names_begin(struct lp_harness_names *names, struct lp_catalog *catalog, uint32_t process,
                            const char *directory, const char *const values[LP_TEST_VARIABLE_COUNT]);

/* Reads a harness's log, before another run replaces it. */
void lp_harness_names_end(struct lp_harness_names *names, const struct lp_catalog *catalog, uint32_t process);

/* Names the processes that the logs list, and leaves `names` empty. pre: every process has ended. */
void lp_harness_names_finish(struct lp_harness_names *names, struct lp_catalog *catalog);
