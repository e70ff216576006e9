/* The process's memory, and a safe way to read it. Context: the scanning thread, on a visit, with the others parked. */
#pragma once

#include "agent/leaks/marker.h"

enum lp_region_kind {
    LP_REGION_ANONYMOUS,
    LP_REGION_BREAK, /* the heap that grows from the executable */
    LP_REGION_MAIN_STACK,
    LP_REGION_FILE, /* or shared: a page may be missing */
};

struct lp_region {
    struct lp_range range;
    enum lp_region_kind kind;
    bool is_readable, is_writable, is_shared;
    bool tries_every_page; /* also those that are not known to be in memory */
    bool is_new;           /* lp_memory_map_widen() has added it, or some of its pages */
};

struct lp_memory_map {
    struct lp_region *regions; /* in order */
    size_t count, capacity;
    long page_table; /* a descriptor of /proc's, or negative */
};

/* Lists the memory in which pointers usually are. False if /proc does not tell. Either way it needs closing. */
bool lp_memory_map_read(struct lp_memory_map *map);

/* Adds what takes longer to find or to read: memory that has been written and then protected, and shared pages that
 * are not mapped in. Unreadable regions are readable until the map is closed. False if the map is now useless. */
bool lp_memory_map_widen(struct lp_memory_map *map);

void lp_memory_map_close(const struct lp_memory_map *map);

/* The first that ends after `address`, or NULL. */
const struct lp_region *lp_region_after(const struct lp_memory_map *map, uintptr_t address);

bool lp_memory_map_has(const struct lp_memory_map *map, struct lp_range range);

/* Visits the parts of the range that can be read and have ever been written, in order. pre: it is within the region. */
void lp_each_used_part(const struct lp_memory_map *map, const struct lp_region *region, struct lp_range range,
                       void (*visit)(struct lp_range part, void *context), void *context);

/* Marks from those parts, as the marker's pass asks. */
void lp_mark_safely(const struct lp_memory_map *map, struct lp_marker *marker, struct lp_range range,
                    bool is_allocators);
