/* Recognises the language runtimes and the allocators that keep a heap of their own, with or without symbols.
 * Ownership: `fd` stays the caller's, and its offset does not move. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/vector.h"

/* A module may hold one that it never uses, as CPython holds mimalloc. So most count only once the module has taken a
 * mapping of the size with which they begin. This is the least of those sizes. */
enum {
    LP_RUNTIME_MAPPING_MIN = 2 << 20
};

struct lp_runtime {
    const char *name;       /* as it stands in a sentence, and for an allocator as a hook plan has it */
    bool is_allocator;      /* it can be hooked, if it has symbols */
    uint64_t least_mapping; /* 0 if it is in use wherever it is loaded */
};

typedef LP_VECTOR(struct lp_runtime) lp_runtimes;

/* Those in the module. Unless it `has_mapped` LP_RUNTIME_MAPPING_MIN, only those that need no mapping are sought, which
 * is quick; otherwise all of its constants may be read. The caller releases the list. */
lp_runtimes lp_find_runtimes(int fd, const char *path, bool has_mapped);
