/* From an address in a binary to its functions, files and lines, inlined ones included. An address here is a file
 * address: one as the binary's own headers give it, before the loader adds its bias.
 * Context: each object belongs to one thread at a time; different objects may be used at once. Not signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

struct lp_symbol_options {
    LP_VECTOR(const char *) debug_dirs; /* searched before the system's */
    bool no_inline;                     /* give only the function that the code was inlined into */
    bool debuginfod;                    /* may ask the servers in DEBUGINFOD_URLS */
    bool reads_parameters;              /* lp_binary_parameters() needs it; it takes further large sections */
    bool postpones_system;              /* a recording leaves out the names that this machine can give later */
};

struct lp_symbol {
    const char *function; /* demangled, never NULL; "libfoo.so+0x1a20" where the binary has no name for it */
    const char *file;     /* or NULL */
    uint32_t line;        /* or 0 */
};

/* The function around an address; all zero if that is unknown. */
struct lp_extent {
    uint32_t offset, size; /* the first is the address's, from the function's start */
    bool is_forwarder;     /* it has no name, and only forwards to the allocator */
};

/* Innermost first: each symbol but the last was inlined into the next, whose line is that of the call. */
struct lp_symbols {
    const struct lp_symbol *items;
    size_t count; /* at least 1 */
    struct lp_extent extent;
};

/* An executable or shared library, with whatever debug files belong to it. */
struct lp_binary;

/* Reads only the headers, so it is quick; debug files are sought at the first look-up.
 * Ownership: duplicates `fd`, which stays the caller's. `path` names the binary, and says where its debug files may
 * be. Borrows `options` until the binary is destroyed. */
struct lp_error *lp_binary_create(int fd, const char *path, const struct lp_symbol_options *options,
                                  struct lp_binary **ret);

/* Accepts NULL. */
void lp_binary_destroy(struct lp_binary *binary);

/* Never fails: damaged or missing debug data gives fewer facts. Pass a return address minus one.
 * Ownership: the result is valid until the next call on this binary. */
struct lp_symbols lp_binary_symbolize(struct lp_binary *binary, uint64_t address);

struct lp_binary_survey {
    bool has_lines; /* DWARF, its own or in a debug file */
    bool has_names; /* a full symbol table */
    bool defines_malloc, has_sanitizer;

    /* These sizes of functions are 0 where they are not known. They leave out Rust's standard library if that has lines
     * of its own. */
    uint64_t code_size, size_with_lines;
    bool has_toolchain_lines;
};

struct lp_binary_survey lp_binary_survey(struct lp_binary *binary);

/* Its names are lent until the binary is destroyed, and equal names have one address. */
struct lp_inlined_call {
    const char *function, *host; /* the second has an entry of its own, and holds the code */
    uint64_t start, end;         /* of one piece of its code */
    bool lacks_namespaces;       /* `function` may be only the last part of its name */
};

struct lp_inlined_visitor {
    void (*visit)(void *context, const struct lp_inlined_call *call);
    void *context;
};

/* Visits each piece of every call that was inlined, for which it reads all the DWARF. False if some of that is lost or
 * damaged. */
bool lp_binary_visit_inlined(struct lp_binary *binary, struct lp_inlined_visitor visitor);

/* The name that DWARF gives the function at `address`, or NULL. It is valid until the next call on this binary. */
const char *lp_binary_source_name(struct lp_binary *binary, uint64_t address);

/* Whether the code at this address was built without the DWARF that would show inlined calls. */
bool lp_binary_lacks_debug_info(struct lp_binary *binary, uint64_t address);

enum {
    LP_PARAMETERS_MAX = 6
};

/* A function's integers and pointers, in the order of its source. */
struct lp_parameters {
    size_t count;        /* 0 if DWARF does not say, or if a structure is passed or returned */
    bool may_have_moved; /* its compiler changes local functions without renaming them */
    struct lp_parameter {
        enum {
            LP_PARAMETER_GONE,
            LP_PARAMETER_IN_MEMORY,
            LP_PARAMETER_IN_REGISTER
        } home; /* at the entry */
        unsigned dwarf_register, size;
    } items[LP_PARAMETERS_MAX];
};

struct lp_parameters lp_binary_parameters(struct lp_binary *binary, uint64_t entry);

/* A local variable, at an offset from the canonical frame address or else from a register. */
struct lp_local_array {
    bool is_from_cfa;
    unsigned dwarf_register;
    int64_t offset;
    uint64_t size;
};

typedef LP_VECTOR(struct lp_local_array) lp_local_arrays;

/* The arrays of plain char that are in scope at `address`, as far as DWARF says. The caller releases the list. */
lp_local_arrays lp_binary_char_arrays(struct lp_binary *binary, uint64_t address);

/* What spoilt this binary's symbols so far, as a line for the user, or NULL. A binary that is merely stripped has no
 * trouble. Borrowed until the binary is destroyed. */
const char *lp_binary_trouble(const struct lp_binary *binary);
