/* One unit's table from addresses to source lines. A zeroed one is empty.
 * libdw sorts the rows of all sequences together, so those of a large function that the linker discarded, which start
 * at address 0, mingle with the rows of live code. This reader keeps the sequences apart.
 * Ownership: borrows the sections. Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/source_files.h"

struct lp_line_row {
    uint64_t address;
    uint32_t file, line;
};

struct lp_line_table {
    struct lp_source_files files;
    LP_VECTOR(struct lp_line_row) rows;
    LP_VECTOR(size_t) sequence_ends; /* in `rows` */
    struct lp_ranges sequences;
};

/* Reads the table at `offset` in .debug_line, and keeps the sequences that start within `code`. False if it is
 * damaged, which leaves it empty. */
bool lp_line_table_init(struct lp_line_table *table, const struct lp_dwarf_sections *sections, uint64_t offset,
                        const char *compile_folder, struct lp_range code);
void lp_line_table_deinit(struct lp_line_table *table);

/* NULL if no sequence covers the address. */
const struct lp_line_row *lp_line_table_find(const struct lp_line_table *table, uint64_t address);
