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

    /* A name may hold a secret of a command that is yet to run, so the catalog gets it only at the end. */
    struct lp_strings unmasked;
    struct lp_map name_of_process;
    LP_VECTOR(struct lp_process_secrets) secrets;
};

struct lp_process_secrets {
    uint32_t process;
    lp_command_words values;
};

struct lp_finished_harness {
    uint32_t process;
    struct lp_harness_log log;
};

/* What a program's agent found as it started. A variable that is not set is empty. */
void lp_harness_names_begin(struct lp_harness_names *names, uint32_t process, const char *directory,
                            const char *const values[LP_TEST_VARIABLE_COUNT]);

/* The command as it was before masking. */
void lp_harness_names_note_command(struct lp_harness_names *names, uint32_t process, const char *const *words,
                                   size_t count);

/* Reads a harness's log, before another run replaces it. */
void lp_harness_names_end(struct lp_harness_names *names, const struct lp_catalog *catalog, uint32_t process);

/* Gives the processes their names, and leaves `names` empty. pre: every process has ended. */
void lp_harness_names_finish(struct lp_harness_names *names, struct lp_catalog *catalog);
