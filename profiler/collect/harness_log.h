/* The tests that meson or CTest has run, from its own log: neither tells a test its name.
 * Ownership: a log owns its texts. Context: any thread. */
#pragma once

#include <stdint.h>

#include "profiler/event/secrets.h"

struct lp_logged_test {
    char *name;
    lp_command_words command; /* masked */
    char *directory;          /* without symbolic links; NULL if the log does not say */
    double order;
};

struct lp_harness_log {
    LP_VECTOR(struct lp_logged_test) tests;
    bool is_by_start; /* otherwise the order is that in which they ended */
};

/* A program that has ended. */
struct lp_harness_run {
    const lp_command_words *command;
    const char *directory; /* in which it started */
    uint64_t start, end;   /* in nanoseconds since 1970 */
};

/* Empty unless it is such a harness, and has left a log. */
struct lp_harness_log lp_harness_log_read(struct lp_harness_run run);

static inline void lp_harness_log_deinit(struct lp_harness_log *log) {
    LP_VECTOR_EACH (test, &log->tests) {
        free(test->name);
        free(test->directory);
        lp_command_words_deinit(&test->command);
    }
    LP_VECTOR_DEINIT(&log->tests);
}
