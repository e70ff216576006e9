/* Recognises the libraries whose containers and strings stand in for those of the standard library.
 * Context: any thread. */
#pragma once

#include "profiler/analysis/roles.h"

/* LP_ROLE_CONTAINER, LP_ROLE_LIBRARY, or LP_ROLE_PROGRAM for the code of none of them. `module` is a file name. It and
 * `file` may be empty. */
enum lp_role lp_role_in_container_library(const char *function, const char *file, const char *module);
