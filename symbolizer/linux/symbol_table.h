/* The functions and variables in ELF symbol tables. A zeroed one is empty. Load it, then find.
 * Ownership: it keeps its own copy of the names, and lends them until it is released. Context: one thread at a time. */
#pragma once

#include "base/map.h"
#include "symbolizer/linux/section.h"

struct lp_elf_symbol {
    const char *name; /* as the linker knows it */
    uint64_t address, size;
    uint8_t binding;
    bool is_outdated;
    bool is_indirect; /* its address is that of a resolver */
    bool is_dynamic;
};

struct lp_symbol_table {
    LP_VECTOR(struct lp_section) names;
    LP_VECTOR(struct lp_elf_symbol) symbols;
    LP_VECTOR(struct lp_elf_symbol) variables;
    struct lp_ranges ranges, variable_ranges;
    struct lp_map aliases; /* from the hash of a reserved name to the symbol that gives its public one */
};

/* Adds the section .symtab or .dynsym. False if there is none. */
bool lp_symbol_table_add(struct lp_symbol_table *table, struct lp_elf *elf, const char *section_name);

/* Adds all that a binary and its debug file have, and readies the table for look-ups. Either may be NULL. Returns
 * whether that was a full table, and not only the exported names. */
bool lp_symbol_table_load(struct lp_symbol_table *table, struct lp_elf *own, struct lp_elf *separate);

/* The variable that holds `address`, or NULL. */
const struct lp_elf_symbol *lp_symbol_table_find_variable(struct lp_symbol_table *table, uint64_t address);

/* The best known name of the function whose size covers `address`, or NULL. */
const char *lp_symbol_table_find(const struct lp_symbol_table *table, uint64_t address);

/* The better known alias of a reserved name, as malloc is of __libc_malloc; otherwise `name` itself. */
const char *lp_symbol_table_public_name(const struct lp_symbol_table *table, const char *name);

/* Leaves the table empty and usable. */
void lp_symbol_table_deinit(struct lp_symbol_table *table);
