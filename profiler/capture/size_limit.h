/* How large a capture may grow, by --max-size and by the free space of its disk. Context: the writer's thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct lp_size_limit {
    uint64_t max_size; /* the user's, or 0; filled in by the caller */

    uint64_t bytes; /* UINT64_MAX if there is no limit */
    enum {
        LP_LIMIT_MAX_SIZE,
        LP_LIMIT_HALF_OF_FREE,
        LP_LIMIT_RESERVE
    } cause;
    uint64_t free_at_start, free;
};

/* Looks at the disk again. `size` is what has been written to `fd`; with 0, the free space is the start's. */
void lp_size_limit_update(struct lp_size_limit *limit, int fd, uint64_t size);

/* The warning for a capture that ends at `size` because of this limit. The caller frees the message. */
char *lp_size_limit_explain(const struct lp_size_limit *limit, uint64_t size, const char **ret_code);
