/* A viewer shows one process. This picks the one that a person most likely means. Context: any thread. */
#pragma once

#include "profiler/analysis/selection.h"

/* The first of the selected programs that ran under its pid; or 0 if none is selected, or if it is too early to say. */
uint32_t lp_choose_subject(const struct lp_catalog *catalog, const struct lp_selection *selection, bool is_growing);

/* Whether `process` is what `earlier` turned into by exec. */
bool lp_process_succeeds(const struct lp_catalog *catalog, uint32_t process, uint32_t earlier);

/* The last selected program that `process` is known to turn into, or itself. */
uint32_t lp_last_successor(const struct lp_catalog *catalog, const struct lp_selection *selection, uint32_t process);
