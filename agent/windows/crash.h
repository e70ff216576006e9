/* Records where each fault strikes, before any handler of the program sees it. The collector takes the last one for the
 * crash if the process then ends with that status. Context: an errand. */
#pragma once

void lp_crashes_watch(void);
void lp_crashes_stop_watching(void);
