/* The options of the commands that record. Ownership: strings are borrowed from the command line. */
#pragma once

#include "cli/viewer_options.h"
#include "injector/hooks/choices.h"
#include "symbolizer/symbolizer.h"
#include "wire/settings.h"

struct lp_recording_options {
    const char *output; /* a pattern; NULL for a capture that has no name */
    bool is_quiet, waits_for_children, records_switches, records_zone_stacks;
    bool waits_for_viewer, is_on_demand, is_paused, has_heap_seed, has_own_output;
    uint64_t max_size, min_zone;
    struct lp_hook_choices hooks;
    struct lp_settings settings;
    struct lp_symbol_options symbols;
    struct lp_viewer_options viewers;
};

/* For a command with options of its own as well: those that need no viewer, and the steps before and after parsing. */
extern const struct lp_option lp_recording_option_table[];
void lp_recording_options_init(struct lp_recording_options *options);
struct lp_error *lp_recording_options_finish(struct lp_recording_options *options);

/* All three steps, with the viewers' options and the command's own, if it has any. Both need their deinit even if this
 * fails. */
struct lp_error *lp_recording_options_parse(struct lp_recording_options *options, struct lp_arguments *arguments,
                                            const struct lp_syntax *syntax, struct lp_option_group own, char **argv);
void lp_recording_options_deinit(struct lp_recording_options *options);

/* For a recording in which no call is hooked: turns off all that would need that. */
void lp_recording_options_keep_to_instrumentation(struct lp_recording_options *options);

/* Fills in %n and %p. The caller frees it. */
char *lp_output_path(const char *pattern, const char *program, uint32_t pid);
