/* Whether two tests' names may be one command, with another port, seed, pid, time or temporary name.
 * Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* From the least alike. */
enum lp_variation {
    LP_OTHER_COMMAND,
    LP_MAY_VARY,  /* they could also be two cases of one test program */
    LP_MUST_VARY, /* they differ only where the command says that it is a port, a pid or temporary */
    LP_SAME_COMMAND
};

enum lp_variation lp_variation_between(const char *name, const char *other);

/* Whether they have equally many words, of which at most `count` differ. It is far quicker. */
bool lp_differ_in_at_most(const char *name, const char *other, size_t count);
