/* Notes in a recording's catalog the calls that the user chose and no hook could see. Context: the collector's thread.
 */
#pragma once

#include "profiler/event/catalog.h"

/* For the end of a recording. `planner` is its struct lp_planner. */
void lp_note_unhooked(void *planner, struct lp_catalog *catalog);
