/* Shorter forms of the names of functions. Context: any thread. */
#pragma once

/* Stands between the names of functions that share their code. */
#define LP_FOLDED_DIVIDER " or "

/* Returns the first of such names, which the caller frees, and moves `*names` to the next, or to NULL. */
char *lp_take_folded_name(const char **names);

/* "std::map<int, int>::find" becomes "std::map<…>::find". The caller frees it. */
char *lp_without_template_arguments(const char *name);
