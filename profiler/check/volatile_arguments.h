/* Whether two tests' names may be one command, with another port, seed, pid, time or temporary name.
 * Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* From the least alike. */
enum lp_variation {
    LP_OTHER_COMMAND,
    LP_NEXT_CASE,     /* they differ in numbers that are round or consecutive */
    LP_COULD_VARY,    /* in other small numbers, or in something else than plain words */
    LP_MAY_VARY,      /* they could also be two cases of one test program */
    LP_LIKELY_VARIES, /* they differ in a UUID, or in what looks like a port */
    LP_MUST_VARY,     /* they differ only where the command says that it is a port, a pid or temporary */
    LP_SAME_COMMAND
};

/* Gives LP_OTHER_COMMAND for all below LP_MAY_VARY. */
enum lp_variation lp_variation_between(const char *name, const char *other);

/* Tells those apart, and gives no more than LP_COULD_VARY. */
enum lp_variation lp_loose_variation_between(const char *name, const char *other);

/* Whether they have equally many words, of which at most `count` differ. It is far quicker. */
bool lp_differ_in_at_most(const char *name, const char *other, size_t count);
