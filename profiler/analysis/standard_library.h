/* Recognises the standard libraries of C, C++ and Rust, wherever they are installed. Context: any thread. */
#pragma once

#include <stdbool.h>

/* `module` is a file name. It and `file` may be empty. */
bool lp_is_standard_library(const char *function, const char *file, const char *module);
