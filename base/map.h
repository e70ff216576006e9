/* A hash map from 64-bit keys to 64-bit values. A zeroed one is empty. Any key will do, but a value is never zero:
 * zero stands for "absent".
 * Ownership: the map owns its storage. Context: one thread at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct lp_map_entry {
    uint64_t key, value;
};

struct lp_map {
    struct lp_map_entry *entries;
    size_t count, capacity;
};

static inline size_t lp_map_home(const struct lp_map *map, uint64_t key) {
    return (size_t)(((key ^ (key >> 29)) * 0x9e3779b97f4a7c15U) >> 32) & (map->capacity - 1);
}

/* Where `key` is, or where it would go. pre: the map has storage. */
static inline struct lp_map_entry *lp_map_probe(const struct lp_map *map, uint64_t key) {
    size_t at = lp_map_home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static inline uint64_t lp_map_get(const struct lp_map *map, uint64_t key) {
    return map->entries ? lp_map_probe(map, key)->value : 0;
}

/* Adds or replaces. pre: value != 0. */
void lp_map_put(struct lp_map *map, uint64_t key, uint64_t value);

/* Returns the value that was there, or 0. */
uint64_t lp_map_remove(struct lp_map *map, uint64_t key);

/* Leaves the map empty and usable. */
void lp_map_deinit(struct lp_map *map);

static inline void *lp_map_get_pointer(const struct lp_map *map, uint64_t key) {
    return (void *)(uintptr_t)lp_map_get(map, key);
}

static inline void lp_map_put_pointer(struct lp_map *map, uint64_t key, const void *pointer) {
    lp_map_put(map, key, (uintptr_t)pointer);
}

/* Two 32-bit numbers as one key. */
static inline uint64_t lp_pair(uint32_t high, uint32_t low) {
    return high * (UINT64_C(1) << 32) | low;
}

/* The entry after `entry`, the first one for NULL, and NULL at the end; in no particular order. */
struct lp_map_entry *lp_map_next(const struct lp_map *map, const struct lp_map_entry *entry);

/* The map must not gain or lose keys meanwhile. */
#define LP_MAP_EACH(entry, map)                                                                                        \
    for (struct lp_map_entry *entry = lp_map_next(map, NULL); entry; entry = lp_map_next(map, entry))
