/* Names a test by its command, without what differs between runs, machines and build folders. Context: any thread. */
#pragma once

#include "profiler/event/catalog.h"

/* Valid UTF-8, which the caller frees. Baselines hold these names, so the rules must stay as they are. */
char *lp_test_name(const struct lp_catalog *catalog, uint32_t process);
