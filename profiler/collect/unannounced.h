/* Finds the programs that were started behind the hooks and without the agent, of which only the kernel has told.
 * Context: the collector's thread. */
#pragma once

#include "profiler/collect/tree.h"

/* Adds them to the collection's missed programs, or warns if there may be some that the log lacks.
 * pre: the log was ended before the tree last took in its images. */
void lp_find_unannounced(struct lp_tree *tree, const struct lp_exec_log *log);
