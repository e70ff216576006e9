/* The source files that a line table's header lists. A zeroed one is empty.
 * Ownership: borrows the sections, and owns the paths that it lends. Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/dwarf_file.h"

struct lp_source_file {
    const char *name;
    uint64_t folder;
    char *path; /* made when first asked for */
};

struct lp_source_files {
    LP_VECTOR(const char *) folders; /* the first is the compiler's working folder */
    LP_VECTOR(struct lp_source_file) files;
};

/* What reading the lists takes from the rest of the unit. */
struct lp_line_format {
    const struct lp_dwarf_sections *sections;
    const char *compile_folder; /* or NULL */
    uint64_t version;
    size_t offset_size;
};

/* Reads the lists of folders and files. Damage fails the cursor. */
void lp_source_files_init(struct lp_source_files *files, struct lp_cursor *in, const struct lp_line_format *format);
void lp_source_files_deinit(struct lp_source_files *files);

/* The path of the file that DWARF calls `index`, or NULL. */
const char *lp_source_files_path(struct lp_source_files *files, uint64_t index);
