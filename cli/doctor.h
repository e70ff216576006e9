/* What `limpet doctor` needs from each system. Context: the main thread. */
#pragma once

#include "profiler/report/table.h"
#include "symbolizer/symbolizer.h"
#include "wire/settings.h"

enum lp_health {
    LP_FINE,
    LP_LIMITED,
    LP_BROKEN
};

struct lp_examination {
    struct lp_page page;
    struct lp_symbol_options symbols;
    bool has_found_broken;
};

/* Prints a finding. `cure` may be NULL. */
LP_PRINTF(4, 5)
void lp_doctor_find(struct lp_examination *examination, enum lp_health verdict, const char *cure, const char *format,
                    ...);

extern const char lp_cure_for_failed_trial[], lp_cure_for_no_clock[], lp_cure_for_no_lines[];

/* Has that limpet record a program that does nothing. Returns a descriptor of the capture, which the caller closes; or
 * -1. */
int lp_doctor_begin_trial(const char *limpet);

/* `settings` are those of a station. */
void lp_doctor_examine_system(struct lp_examination *examination, const struct lp_settings *settings);
