/* Turns the paths of source files into those that the project's repository knows them by.
 * Ownership: a zeroed one has no root. It owns the paths that it lends. Context: one thread. */
#pragma once

#include <stdbool.h>

#include "base/string_pool.h"

struct lp_source_path {
    const char *text; /* without . and .., and relative to the root if the file is inside */
    bool is_inside;
};

struct lp_repository {
    char *root; /* or NULL */
    struct lp_strings files, paths;
    LP_VECTOR(struct lp_source_path) path_of_file; /* by the number in `files` */
};

/* The root is that of the working folder's Git repository if one of the files is there, or else that of the first file
 * that has one. Without Git, it is the folder of the CI job, or the working folder. */
void lp_repository_init(struct lp_repository *repository, const struct lp_strings *files);
void lp_repository_deinit(struct lp_repository *repository);

struct lp_source_path lp_repository_path(struct lp_repository *repository, const char *file);
