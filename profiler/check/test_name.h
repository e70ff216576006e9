/* Names a test by its command, without what differs between runs, machines and build folders. Context: any thread. */
#pragma once

#include "profiler/event/catalog.h"

/* How many folders a name keeps of each path. */
struct lp_naming {
    unsigned of_program, of_arguments;
};

enum {
    LP_NAMING_COUNT = 7
};

/* All that are in use, from the fewest folders. */
extern const struct lp_naming LP_NAMINGS[LP_NAMING_COUNT];

/* The fewest that tell the most of these processes apart. */
struct lp_naming lp_naming_for(const struct lp_catalog *catalog, const uint32_t *processes, size_t count);

/* Valid UTF-8, which the caller frees. Baselines hold these names, so the rules must stay as they are. */
char *lp_test_name(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming);

/* The same, but never shortened. */
char *lp_test_full_name(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming);

/* What the harness calls the test that the process is part of; NULL if that is unknown. */
char *lp_test_harness_name(const struct lp_catalog *catalog, uint32_t id);

/* The name that the process would have with these words as its command. */
char *lp_test_name_with(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming,
                        const char *const *words, size_t count);
