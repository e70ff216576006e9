/* The warning about memory that passes the hooks, made from the entries of the processes. Context: any thread. */
#pragma once

#include "profiler/event/catalog.h"

#define LP_UNSEEN_MEMORY "unseen-memory"

/* The caller frees it. pre: the process has unseen memory. */
char *lp_unseen_memory_text(const struct lp_catalog *catalog, uint32_t process);

typedef LP_VECTOR(uint32_t) lp_process_ids;

/* Leaves those that have unseen memory, with the most first, and only one for each name and cause. */
void lp_keep_worst_unseen(const struct lp_catalog *catalog, lp_process_ids *processes);

/* Adds a warning for each of those among all the processes. A capture has them only once it is complete. */
void lp_warn_of_unseen_memory(struct lp_catalog *catalog);
