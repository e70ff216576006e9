/* Files that are made from others, and so must be no more readable than those. Context: the main thread. */
#pragma once

#include <stddef.h>

/* What a file is made from; the strictest of them counts. With none, or with one that is no ordinary file, the new file
 * is for this user alone. Borrows the paths. */
struct lp_originals {
    char *const *paths;
    size_t count;
};

/* Makes or empties a file, and returns a descriptor for writing, or -1 with errno set. A device, a pipe, and a file
 * that is this process's stdout or stderr keep their permissions. */
int lp_derived_file_open(const char *path, struct lp_originals originals);

/* The same, but fails if the name exists. */
int lp_derived_file_create(const char *path, struct lp_originals originals);
