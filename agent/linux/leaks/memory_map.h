/* The process's readable memory, and a safe way to read it. Context: the scanning thread, with the others parked. */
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
    bool is_writable, is_shared;
};

struct lp_memory_map {
    struct lp_region *regions; /* in order */
    size_t count, capacity;
    long page_table; /* a descriptor of /proc's, or negative */
};

/* Leaves out devices, the collector's memory, and files that cannot be written. False if /proc does not tell. */
bool lp_memory_map_read(struct lp_memory_map *map);
void lp_memory_map_close(const struct lp_memory_map *map);

/* The first that ends after `address`, or NULL. */
const struct lp_region *lp_region_after(const struct lp_memory_map *map, uintptr_t address);

bool lp_memory_map_has(const struct lp_memory_map *map, struct lp_range range);

/* lp_mark_words() for what can be read of the range, and has ever been written. */
void lp_mark_safely(const struct lp_memory_map *map, struct lp_marker *marker, struct lp_range range,
                    bool is_allocators);
