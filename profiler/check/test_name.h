/* Names a test by its command, without what differs between runs, machines and build folders. Context: any thread. */
#pragma once

#include "profiler/event/catalog.h"

/* How many folders a name keeps of each path. */
struct lp_naming {
    unsigned of_program, of_arguments;
};

/* The fewest that tell the most of these processes apart. */
struct lp_naming lp_naming_for(const struct lp_catalog *catalog, const uint32_t *processes, size_t count);

/* Valid UTF-8, which the caller frees. Baselines hold these names, so the rules must stay as they are. */
char *lp_test_name(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming);

/* The same, but never shortened. */
char *lp_test_full_name(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming);

/* The name that the process would have with these words as its command. */
char *lp_test_name_with(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming,
                        const char *const *words, size_t count);
