/* A recording of the zone socket alone. Context: the main thread of a process that has no others. */
#pragma once

#include "cli/recording_options.h"

/* Returns after Ctrl-C, once the capture is finished. */
struct lp_error *lp_record_without_program(struct lp_recording_options *options);
