/* The command line of `limpet check`. Ownership: strings are borrowed from it. Context: the main thread. */
#pragma once

#include "cli/recording_options.h"
#include "profiler/check/baseline.h"

enum lp_verdict_form {
    LP_FORM_JSON,
    LP_FORM_JUNIT,
    LP_FORM_MARKDOWN,
    LP_FORM_SARIF,
    LP_FORM_COUNT
};

struct lp_check_options {
    struct lp_arguments arguments; /* a program if they follow dashes, and otherwise one capture */
    struct lp_recording_options recording;
    struct lp_selection selection;
    struct lp_gates gates;
    struct lp_baseline baseline;
    const char *baseline_path, *new_baseline_path;
    const char *outputs[LP_FORM_COUNT]; /* patterns, "-" for stdout, or NULL */
    bool is_wrapper;
    LP_VECTOR(const char *) inputs; /* that no output may replace */
};

/* Needs its deinit even if this fails, and must not move. It also finds out whether the outputs can be written, since a
 * suite may run for long. */
struct lp_error *lp_check_options_init(struct lp_check_options *options, char **argv);
void lp_check_options_deinit(struct lp_check_options *options);

/* The error for an operand that is no capture, if it names a program; or else NULL. */
struct lp_error *lp_check_ask_for_dashes(const char *operand);
