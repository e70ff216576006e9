/* A binary's PDB, as DbgHelp reads it. No symbol server is ever asked.
 * Context: each belongs to one thread at a time; a lock keeps the threads apart in DbgHelp, which has none. */
#pragma once

#include "symbolizer/trouble.h"
#include "symbolizer/windows/pe_symbols.h"

struct lp_pdb;

/* NULL if the binary has none that can be found. */
struct lp_pdb *lp_pdb_create(const struct lp_pe_file *file, const struct lp_symbol_options *options,
                             struct lp_trouble *trouble);

/* Accepts NULL. */
void lp_pdb_destroy(struct lp_pdb *pdb);

/* Its count is 0 if the PDB knows nothing of the address. Valid until the next call. */
struct lp_symbols lp_pdb_symbolize(struct lp_pdb *pdb, uint64_t address);

void lp_pdb_list_functions(const struct lp_pdb *pdb, struct lp_pe_symbols *symbols);
