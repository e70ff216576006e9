/* Whether two tests' names may be one command, with another port, seed, pid, time or temporary name.
 * Context: any thread. */
#pragma once

/* From the least alike. */
enum lp_variation {
    LP_OTHER_COMMAND,
    LP_MAY_VARY,  /* they could also be two cases of one test program */
    LP_MUST_VARY, /* they differ only where the command says that it is a port, a pid or temporary */
    LP_SAME_COMMAND
};

enum lp_variation lp_variation_between(const char *name, const char *other);
