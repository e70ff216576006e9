/* The allocators that limpet hooks by their own names. To add one, or a function of a new release, add a row to
 * allocator_table.c; tests/e2e/test_allocator_apis.py holds the rows to each allocator's header. A list of names is one
 * string with spaces between them, and is NULL if it is empty. Context: any thread. */
#pragma once

#include <stdbool.h>

#include "wire/heap_role.h"

/* With LP_HEAP_NONE, the functions only sound as if they could allocate or free. */
struct lp_allocator_functions {
    struct lp_heap_role role;
    const char *names;    /* without the prefix */
    bool has_arena_forms; /* each also exists behind each of `arena_forms`, with the arena as its first argument */
};

struct lp_known_allocator {
    const char *name;

    /* A module has the allocator if, behind one of `prefixes`, it defines one of `markers`. A prefix of any other
     * spelling needs one of `rare_markers` too. All markers contain "alloc". */
    const char *prefixes, *markers, *rare_markers;
    const char *obsolete_with; /* a function of the releases in which it is only a wrapper of malloc */

    const struct lp_allocator_functions *functions; /* up to a row without names */
    const char *arena_forms;
    enum lp_arena_style arena_style;
    bool can_replace_malloc;

    /* Functions of a well-known program, by their whole names, into which it has the allocator inlined. They count in a
     * module that defines `wrapper_marker`. */
    const struct lp_allocator_functions *wrappers;
    const char *wrapper_marker;

    /* The rest are globs. */
    const char *libraries;  /* files that hold nothing else */
    const char *mappers;    /* functions that get memory from the system, while it starts and in its own threads */
    const char *slow_paths; /* functions that an inlined copy of its fast paths would call */
    const char *internals;  /* its own functions, the last two kinds among them */
};

/* Up to a row without a name. */
extern const struct lp_known_allocator lp_known_allocators[];

/* Those of C and C++, for a module that replaces them. */
extern const struct lp_known_allocator lp_standard_allocator;
