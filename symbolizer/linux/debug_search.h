/* Finds the files that hold a binary's debug data, and accepts only those that are proved to belong to it.
 * Ownership: the caller destroys each file that is found. Context: one thread at a time. */
#pragma once

#include "symbolizer/linux/elf_image.h"
#include "symbolizer/symbolizer.h"
#include "symbolizer/trouble.h"

/* It borrows all three. */
struct lp_debug_search {
    struct lp_elf *binary;
    const struct lp_symbol_options *options;
    struct lp_trouble *trouble;
};

/* Places to try, in order. A zeroed one is empty. */
struct lp_paths {
    LP_VECTOR(char *) list;
};

/* The separate file with the binary's DWARF or, failing that, with its .symtab; or NULL. Pass false for `use_link` if
 * the binary's contents can no longer be trusted. */
struct lp_elf *lp_find_debug_file(const struct lp_debug_search *search, bool use_link);

/* The file into which dwz moved what `debug_file` shares with others, or NULL. */
struct lp_elf *lp_find_supplement(const struct lp_debug_search *search, struct lp_elf *debug_file);

/* Where a .dwo or .dwp file of this name may be. `compile_folder` may be NULL. */
struct lp_paths lp_split_file_paths(const struct lp_debug_search *search, const char *name, const char *compile_folder);

/* The file's name, once symbolic links are followed. The caller frees it. */
char *lp_real_name(const char *path);

void lp_paths_deinit(struct lp_paths *paths);
