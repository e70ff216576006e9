/* Shorter forms of the names of functions. Context: any thread. */
#pragma once

/* "std::map<int, int>::find" becomes "std::map<…>::find". The caller frees it. */
char *lp_without_template_arguments(const char *name);
