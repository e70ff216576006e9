/* The process and the times that are chosen for a timeline. Context: the main thread. */
#pragma once

#include "base/error.h"
#include "profiler/feed/options.h"

/* So that a mistake shows before anything is replayed. Fills in the times, and passes on the capture's warnings.
 * Borrows the descriptor. */
struct lp_error *lp_check_replay_choices(struct lp_feed_options *feed, int fd, const char *path);
