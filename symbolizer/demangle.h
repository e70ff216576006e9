/* From a linker's name for a function to a person's.
 * Ownership: the caller frees every returned string. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The qualified name of a C++ or Rust function, a routine in a Fortran module or an OpenMP region, without
 * parameters, return type or hash; NULL if `symbol` is not mangled. */
char *lp_demangle(const char *symbol);

/* Whether it starts as the names of C++ and Rust do, which hold types as well. */
static inline bool lp_symbol_is_mangled(const char *symbol) {
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* The length of `symbol` without its @VERSION and the suffixes of a compiler's clones, such as .isra.0.cold. */
size_t lp_symbol_stem_length(const char *symbol);

/* The stem of `symbol`, demangled if it is mangled. Never NULL. */
char *lp_readable_name(const char *symbol);
