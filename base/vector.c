#include "base/vector.h"

#include <string.h>

#include "base/memory.h"

void *lp_vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    *capacity = LP_MAX(LP_MAX(wanted, 8), *capacity * 2);
    return lp_reallocate(items, *capacity, item_size);
}

void *lp_vector_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size) {
    if (wanted > *capacity)
        items = lp_vector_grow(items, capacity, wanted, item_size);
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}
