/* Tells, by names alone, the code that a person can act on from the code that merely passes an allocation on.
 * Context: any thread. */
#pragma once

enum lp_role {
    LP_ROLE_PROGRAM = 1,
    LP_ROLE_UNNAMED,   /* stripped, so it could be anything */
    LP_ROLE_WRAPPER,   /* stands for the allocator: operator new, xmalloc, jv_mem_alloc */
    LP_ROLE_STANDARD,  /* the language's library: fopen, std::vector, Rust's alloc */
    LP_ROLE_CONTAINER, /* a container or a string of Qt, GLib, Boost or Abseil */
    LP_ROLE_LIBRARY,   /* the rest of those libraries */
    LP_ROLE_START_UP,  /* what runs a program, its threads and its constructors */
};

/* `file` and `module_path` may be empty. */
enum lp_role lp_role_of(const char *function, const char *file, const char *module_path);
