#include "base/map.h"

#include <stdlib.h>

#include "base/memory.h"

static void grow(struct lp_map *map) {
    struct lp_map grown = {.count = map->count, .capacity = LP_MAX(map->capacity * 2, 16)};
    grown.entries = lp_allocate(grown.capacity, sizeof *grown.entries);
    LP_MAP_EACH (entry, map)
        *lp_map_probe(&grown, entry->key) = *entry;
    free(map->entries);
    *map = grown;
}

void lp_map_put(struct lp_map *map, uint64_t key, uint64_t value) {
    if (map->count * 8 >= map->capacity * 5)
        grow(map);
    struct lp_map_entry *entry = lp_map_probe(map, key);
    map->count += entry->value == 0;
    *entry = (struct lp_map_entry){key, value};
}

uint64_t lp_map_remove(struct lp_map *map, uint64_t key) {
    uint64_t value = lp_map_get(map, key);
    if (!value)
        return 0;

    /* Entries that probed past the hole move back into it, so that no tombstones build up. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(lp_map_probe(map, key) - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        size_t from_home = (at - lp_map_home(map, map->entries[at].key)) & mask;
        if (from_home >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
    return value;
}

void lp_map_deinit(struct lp_map *map) {
    free(map->entries);
    *map = (struct lp_map){0};
}

struct lp_map_entry *lp_map_next(const struct lp_map *map, const struct lp_map_entry *entry) {
    for (size_t at = entry ? (size_t)(entry - map->entries) + 1 : 0; at < map->capacity; at++)
        if (map->entries[at].value)
            return &map->entries[at];
    return NULL;
}
