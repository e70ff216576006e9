/* What a binary's DWARF says about an address. Each unit is indexed when an address first falls in it.
 * Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/debug_search.h"
#include "symbolizer/linux/symbol_table.h"

struct lp_symbol_list {
    LP_VECTOR(struct lp_symbol) list;
};

struct lp_debug_info;

/* NULL if `file` has no usable DWARF.
 * Ownership: reads `file` only during the call; borrows `search` and `symbols` until it is destroyed. */
struct lp_debug_info *lp_debug_info_create(struct lp_elf *file, const struct lp_debug_search *search,
                                           const struct lp_symbol_table *symbols);

/* Accepts NULL. */
void lp_debug_info_destroy(struct lp_debug_info *info);

/* Appends the inlined functions at `address`, innermost first, to `inlined`, and returns the function that holds them.
 * Any part of the result may be unknown, even its name. The strings are borrowed until `info` is destroyed. */
struct lp_symbol lp_debug_info_find(struct lp_debug_info *info, uint64_t address, struct lp_symbol_list *inlined);

/* Whether a unit describes the address. */
bool lp_debug_info_covers(const struct lp_debug_info *info, uint64_t address);

void lp_debug_info_visit_inlined(struct lp_debug_info *info, struct lp_inlined_visitor visitor);

/* Whether the function at `jump`, which only jumps to `target`, had the same code until gcc folded the two. */
bool lp_debug_info_is_folded_jump(struct lp_debug_info *info, uint64_t jump, uint64_t target);

/* The name of the Fortran program that was inlined into main, which is at `address`; or NULL. */
const char *lp_debug_info_main_program(struct lp_debug_info *info, uint64_t address);

enum lp_line_cover {
    LP_NO_LINES,
    LP_OWN_LINES,
    LP_TOOLCHAIN_LINES /* those of Rust's standard library, which say nothing about how the program was built */
};

/* It is quick, since it reads no unit. */
enum lp_line_cover lp_debug_info_line_cover(struct lp_debug_info *info, uint64_t address);

struct lp_parameters lp_debug_info_parameters(struct lp_debug_info *info, uint64_t entry);
lp_local_arrays lp_debug_info_char_arrays(struct lp_debug_info *info, uint64_t address);
