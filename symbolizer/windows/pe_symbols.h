/* The names and the bounds of a PE file's functions, from its exports, its COFF symbols and its function table.
 * Ownership: a zeroed one is empty, and owns the names. Context: one thread at a time. */
#pragma once

#include "symbolizer/machine_code.h"
#include "symbolizer/windows/pe_file.h"

struct lp_pe_symbols {
    LP_VECTOR(struct lp_function_symbol) list; /* by address; of aliases, the best known comes last */
    struct lp_ranges functions;                /* named or not */
    bool has_all_names;
};

/* Takes `name`. A size of 0 is worked out. */
void lp_pe_symbols_add(struct lp_pe_symbols *symbols, char *name, uint64_t address, uint64_t size);

/* Adds the file's own to those that are there, and puts all in order. */
void lp_pe_symbols_load(struct lp_pe_symbols *symbols, const struct lp_pe_file *file);

/* The best name of the function around `address`, or of the variable at it; or NULL. */
const struct lp_function_symbol *lp_pe_symbols_find(const struct lp_pe_symbols *symbols, uint64_t address);

void lp_pe_symbols_deinit(struct lp_pe_symbols *symbols);
