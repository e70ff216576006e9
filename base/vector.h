/* A growable array of any type. A zeroed one is empty.
 * Ownership: the vector owns its storage, not what its items point to. Growing it moves the items.
 * Context: one thread at a time. The macros evaluate `vector` more than once. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define LP_VECTOR(type)                                                                                                \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

#define LP_VECTOR_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

/* Makes room for `wanted` items in all. */
#define LP_VECTOR_RESERVE(vector, wanted)                                                                              \
    ((wanted) > (vector)->capacity ? (void)((vector)->items = lp_vector_grow((vector)->items, &(vector)->capacity,     \
                                                                             (wanted), LP_VECTOR_ITEM_SIZE(vector)))   \
                                   : (void)0)

#define LP_VECTOR_PUSH(vector, ...)                                                                                    \
    do {                                                                                                               \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                                            \
        LP_VECTOR_RESERVE(vector, (vector)->count + 1);                                                                \
        (vector)->items[(vector)->count++] = pushed_;                                                                  \
    } while (0)

/* Appends zeroed items until there are at least `wanted`. */
#define LP_VECTOR_EXTEND(vector, wanted)                                                                               \
    ((wanted) > (vector)->count                                                                                        \
         ? (void)((vector)->items = lp_vector_extend((vector)->items, &(vector)->count, &(vector)->capacity, (wanted), \
                                                     LP_VECTOR_ITEM_SIZE(vector)))                                     \
         : (void)0)

/* Declares `item` as a pointer to each item in turn. The vector must not grow meanwhile. */
#define LP_VECTOR_EACH(item, vector)                                                                                   \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                                         \
         item && (size_t)(item - (vector)->items) < (vector)->count; item++)

#define LP_VECTOR_SORT(vector, compare)                                                                                \
    ((vector)->count > 1 ? qsort((vector)->items, (vector)->count, LP_VECTOR_ITEM_SIZE(vector), compare) : (void)0)

/* Leaves the vector empty and usable. */
#define LP_VECTOR_DEINIT(vector)                                                                                       \
    (free((void *)(vector)->items), (vector)->items = NULL, (void)((vector)->count = (vector)->capacity = 0))

__attribute__((returns_nonnull)) void *lp_vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
__attribute__((returns_nonnull)) void *lp_vector_extend(void *items, size_t *count, size_t *capacity, size_t wanted,
                                                        size_t item_size);
