/* The figures that tests had before, as a file that is meant to be committed. docs/ci.md has its format.
 * Ownership: a zeroed baseline is none; one that was read owns its JSON. Context: one thread. */
#pragma once

#include "base/derived_file.h"
#include "profiler/check/losses.h"
#include "profiler/check/shares.h"

struct lp_baseline {
    struct json_object *tests;
    struct json_object *candidates;   /* by name, for a test whose entry is not certain: those that may be its */
    struct json_object *former_names; /* by name, for a test whose entry has other arguments or another harness name */
    struct json_object
        *guesses; /* by name, for a test that may as well be new: the name of an entry that it is held to */
};

/* The fields of a test: each quantity's figure, and its shares. Those of time are the zones. */
extern const char *const LP_FIGURE_FIELDS[LP_HEAP_QUANTITIES], *const LP_SHARE_FIELDS[LP_QUANTITY_TIME + 1];
extern const char LP_BASELINE_VERSION_FIELD[], LP_START_ORDER_FIELD[], LP_HARNESS_NAME_FIELD[], LP_LEAKS_FIELD[];

enum {
    LP_BASELINE_VERSION = 1
};

/* The error names the line. */
struct lp_error *lp_baseline_read(struct lp_baseline *baseline, const char *path);
void lp_baseline_deinit(struct lp_baseline *baseline);

struct lp_baseline_update {
    const char *path;
    struct lp_originals captures; /* a new file is no more readable than these */
    bool keeps_others; /* the file's other tests stay, also those that other processes are adding at the same time */
    const lp_losses *leaks; /* by test; NULL if there was no scan */
    bool allows_unscanned;  /* so a test has its leaks saved even if it was scanned only in part */

    bool may_replace_other_test; /* set by the saving: one that differs from a test of the suite only in a secret */
};

/* Writes the suite's tests, in one step. pre: the tests are named and the frames resolved. */
struct lp_error *lp_baseline_save(const struct lp_suite *suite, struct lp_baseline_update *update);

bool lp_baseline_has(const struct lp_baseline *baseline, const char *test);

/* How many entries may be the test's, if that is not certain; otherwise 0. */
size_t lp_baseline_candidates(const struct lp_baseline *baseline, const char *test);

/* The two differ only if several entries may be the test's. */
struct lp_figure_range {
    uint64_t least, most;
};

/* `zone` is for a time. False if the baseline has no such figure. */
bool lp_baseline_figure(const struct lp_baseline *baseline, const char *test, enum lp_quantity quantity,
                        const char *zone, struct lp_figure_range *ret);

typedef LP_VECTOR(uint64_t) lp_amounts;

/* The most that the function's share can have been, since only the heaviest are kept. Adds those of its lines. */
uint64_t lp_baseline_share(const struct lp_baseline *baseline, const char *test, enum lp_quantity quantity,
                           const char *function, lp_amounts *lines);

/* Whether the function is one of those that are kept. */
bool lp_baseline_lists(const struct lp_baseline *baseline, const char *test, enum lp_quantity quantity,
                       const char *function);

/* Borrowed from the baseline. */
struct lp_baseline_entry {
    struct json_object *fields; /* NULL for a test that is new */
};

/* One of the test's candidates, or its only entry if it has none. */
struct lp_baseline_entry lp_baseline_entry(const struct lp_baseline *baseline, const char *test, size_t candidate);

/* What one stack lost. */
struct lp_known_leak {
    uint64_t blocks, bytes;
};

typedef LP_VECTOR(struct lp_known_leak) lp_known_leaks;

/* False if it was saved without a scan. */
bool lp_baseline_has_leaks(struct lp_baseline_entry entry);

/* Those with this signature. The caller releases them with LP_VECTOR_DEINIT. */
lp_known_leaks lp_baseline_leaks(struct lp_baseline_entry entry, const char *signature);

struct lp_known_leak lp_sum_of_leaks(const lp_known_leaks *leaks);
struct lp_known_leak lp_baseline_total_leaks(struct lp_baseline_entry entry);
