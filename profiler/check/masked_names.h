/* The names in a baseline from 1.0.0, which hold their secrets. A name does not show where an argument ends, and a long
 * one has lost its middle. Ownership: the caller frees every result. Context: any thread. */
#pragma once

#include <stdbool.h>

/* `stem` is a name without a number such as #2. */
char *lp_mask_stem(const char *stem);

/* Whether the stem may be the masked name with its secrets. It settles what masking the stem cannot. */
bool lp_stem_fits(const char *full_name, const char *stem);

/* For showing a name that matched no test. */
char *lp_baseline_name_to_show(const char *name);
