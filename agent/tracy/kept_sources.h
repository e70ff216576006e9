/* Lasting copies of places in the source, one for all that are equal. Context: any thread; takes no lock. */
#pragma once

#include "agent/tracy/client.h"

enum {
    LP_KEPT_SOURCE_BITS = 21
};

struct lp_counted_text {
    const char *text; /* may be NULL */
    size_t size;
};

/* Takes the name, the function and the file. Returns a number of LP_KEPT_SOURCE_BITS. When there is no room for more,
 * that is the number of a source which stands for all the rest. */
uint32_t lp_keep_source(const struct lp_counted_text texts[3], uint32_t line, uint32_t colour);

const struct limpet_source *lp_kept_source(uint32_t number);
