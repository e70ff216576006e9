/* A binary's functions and their bytes, for hooking them. Addresses are the file's.
 * Ownership: all that it lends lasts until it is destroyed. Context: one thread at a time. */
#pragma once

#include "base/cursor.h"
#include "symbolizer/ranges.h"
#include "symbolizer/symbolizer.h"

struct lp_function_symbol {
    const char *name; /* as the linker knows it */
    uint64_t address, size;
    bool is_indirect; /* the address is that of a resolver, which picks the function */
    bool is_exported, is_local, is_weak;
};

struct lp_machine_code {
    LP_VECTOR(struct lp_function_symbol) symbols; /* by address; of aliases, the best known comes last */
    bool has_all_names;                           /* not only the exported ones */
    bool is_native, has_go, has_fortran;
    bool has_llvm; /* clang or rustc has left its name in the file */

    /* After lp_machine_code_read(). */
    struct lp_ranges functions;      /* named or not; one that has another's entry inside it is in pieces */
    LP_VECTOR(struct lp_range) text; /* the executable segments */
};

/* Reads the symbols, from a debug file if need be. Duplicates `fd`, and borrows `options`. */
struct lp_error *lp_machine_code_create(int fd, const char *path, const struct lp_symbol_options *options,
                                        struct lp_machine_code **ret);

/* Accepts NULL. */
void lp_machine_code_destroy(struct lp_machine_code *code);

/* Reads what the rest needs. A second call does nothing. */
void lp_machine_code_read(struct lp_machine_code *code);

/* From `address` to the end of its segment; empty if the file has nothing there. */
struct lp_cursor lp_machine_code_bytes(const struct lp_machine_code *code, uint64_t address);

/* The linker's name of the function at `address`, or NULL. */
const char *lp_machine_code_name(const struct lp_machine_code *code, uint64_t address);

/* What reports call the function, where that may differ from its readable symbol; or NULL. It may read DWARF. The
 * caller frees it. */
char *lp_machine_code_source_name(struct lp_machine_code *code, const struct lp_function_symbol *symbol);

/* If the function shares its code with others, this returns the name of that code, which the caller frees, and moves
 * `*address` there. The name has `wanted` in it, unless that is NULL. It may read DWARF. */
char *lp_machine_code_folded_name(struct lp_machine_code *code, uint64_t *address, const char *wanted);

/* The name of the function that the loader puts into this slot, or NULL. */
const char *lp_machine_code_import(const struct lp_machine_code *code, uint64_t slot);

/* Whether the loader changes the instruction with these bounds. */
bool lp_machine_code_is_relocated(const struct lp_machine_code *code, uint64_t address, size_t size);

/* Whether the file's own symbol tables define a function with such a name. It is quick. */
bool lp_file_has_function(int fd, bool (*is_wanted)(const char *name));
