/* The functions for LP_PLAN_DETOURS_MALLOC. */
#pragma once

#define LP_DETOURED_FUNCTIONS(X)                                                                                       \
    X(malloc)                                                                                                          \
    X(free) X(calloc) X(realloc) X(reallocarray) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) X(pvalloc)
