/* From a linker's name for a function to a person's.
 * Ownership: the caller frees every returned string. Context: any thread. */
#pragma once

#include <stddef.h>

/* The qualified C++ or Rust name, without parameters, return type or hash; NULL if `symbol` is not mangled. */
char *lp_demangle(const char *symbol);

/* The length of `symbol` without its @VERSION and the suffixes of a compiler's clones, such as .isra.0.cold. */
size_t lp_symbol_stem_length(const char *symbol);

/* The stem of `symbol`, demangled if it is mangled. Never NULL. */
char *lp_readable_name(const char *symbol);
