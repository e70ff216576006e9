/* What Ctrl-C does after lp_recorder_harden(). Context: any thread. */
#pragma once

#include "cli/recorder.h"
#include "profiler/collect/windows/station_parts.h"

/* The next one ends the station's wait for children and viewers. NULL takes that back. */
void lp_interrupts_dismiss(struct lp_station *station);

/* It ends limpet again. */
void lp_interrupts_stand_down(void);
