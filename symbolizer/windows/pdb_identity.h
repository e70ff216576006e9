/* Finds a binary's PDB, and accepts only one that is proved to belong to it. Context: any thread. */
#pragma once

#include "symbolizer/symbolizer.h"
#include "symbolizer/trouble.h"
#include "symbolizer/windows/pe_file.h"

/* The folder that has it, or NULL. The caller frees it. */
char *lp_find_pdb_folder(const struct lp_pe_file *file, const struct lp_symbol_options *options,
                         struct lp_trouble *trouble);
