#include "agent/linux/leaks/memory_map.h"

#include <fcntl.h>

#include "agent/agent.h"
#include "agent/linux/calls.h"
#include "agent/linux/mappings.h"
#include "agent/os.h"
#include "system_call.h"

/* To read a device can have effects. */
static bool is_left_alone(const struct lp_mapping *mapping) {
    bool is_device = lp_mapping_is_named(mapping, "/dev/") && !lp_mapping_is_named(mapping, "/dev/zero") &&
                     !lp_mapping_is_named(mapping, "/dev/shm/");
    return is_device || lp_mapping_is_named(mapping, "/sys/") || lp_mapping_is_named(mapping, "anon_inode:") ||
           lp_mapping_is_named(mapping, "[v") || lp_mapping_is_arena(mapping);
}

/* qemu-user gives it no name. */
static bool is_break(const struct lp_mapping *mapping) {
    return strcmp(mapping->name, "[heap]") == 0 ||
           (lp_agent.is_emulated && lp_range_has(mapping->range, (uintptr_t)LP_CALL(brk, 0) - 1));
}

static void add_mapping(const struct lp_mapping *mapping, void *context) {
    struct lp_memory_map *map = context;
    struct lp_region region = {
        .range = mapping->range, .is_writable = mapping->is_writable, .is_shared = mapping->is_shared};
    region.kind = mapping->name[0] == '/' || region.is_shared ? LP_REGION_FILE
                  : is_break(mapping)                         ? LP_REGION_BREAK
                  : strcmp(mapping->name, "[stack]") == 0     ? LP_REGION_MAIN_STACK
                                                              : LP_REGION_ANONYMOUS;
    bool may_have_pointers = region.is_writable || (region.kind != LP_REGION_FILE && !mapping->is_executable);
    if (mapping->is_readable && may_have_pointers && !is_left_alone(mapping) && map->count < map->capacity)
        map->regions[map->count++] = region;
}

bool lp_memory_map_read(struct lp_memory_map *map) {
    bool is_listed = lp_each_mapping(add_mapping, map);
    map->page_table = LP_CALL(openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    bool can_probe = lp_os_can_read((uintptr_t)map); /* a seccomp filter may forbid that */
    return is_listed && can_probe && map->count > 0 && map->count < map->capacity;
}

void lp_memory_map_close(const struct lp_memory_map *map) {
    if (map->page_table >= 0)
        LP_CALL(close, map->page_table);
}

const struct lp_region *lp_region_after(const struct lp_memory_map *map, uintptr_t address) {
    const struct lp_region *first = map->regions;
    for (size_t count = map->count; count > 0;) {
        bool is_before = first[count / 2].range.end <= address;
        first += is_before ? count / 2 + 1 : 0;
        count = is_before ? (count - 1) / 2 : count / 2;
    }
    return first < map->regions + map->count ? first : NULL;
}

bool lp_memory_map_has(const struct lp_memory_map *map, struct lp_range range) {
    const struct lp_region *region = lp_region_after(map, range.start);
    return region && region->kind != LP_REGION_FILE && region->range.start <= range.start &&
           range.end <= region->range.end;
}

enum {
    PAGES_AT_ONCE = 4096,
    MODEST_SIZE = 16 << 20
};

enum page_state {
    PAGE_BLANK, /* the program has not written to it */
    PAGE_READABLE,
    PAGE_DOUBTFUL, /* it may be in swap, or may fault */
};

/* To look at a page of shared memory makes it real, so in a large mapping only those that are known of count. */
static bool can_try_every_page(const struct lp_region *region) {
    return region->range.end - region->range.start <= MODEST_SIZE;
}

static enum page_state state_of_entry(uint64_t entry, const struct lp_region *region) {
    const uint64_t present = (uint64_t)1 << 63, swapped = (uint64_t)1 << 62, of_file = (uint64_t)1 << 61;
    if (entry & present)
        return entry & of_file && !region->is_shared ? PAGE_BLANK : PAGE_READABLE;
    return entry & swapped || (region->is_shared && can_try_every_page(region)) ? PAGE_DOUBTFUL : PAGE_BLANK;
}

/* A process that has changed its user may not read its own page table. */
static void read_states(const struct lp_memory_map *map, const struct lp_region *region, size_t first, size_t count,
                        uint8_t states[PAGES_AT_ONCE]) {
    static uint64_t entries[PAGES_AT_ONCE];
    long size = (long)(count * sizeof *entries);
    if (map->page_table >= 0 && LP_CALL(pread64, map->page_table, entries, size, first * sizeof *entries) == size) {
        for (size_t i = 0; i < count; i++)
            states[i] = (uint8_t)state_of_entry(entries[i], region);
        return;
    }
    bool knows_residents =
        !can_try_every_page(region) && LP_CALL(mincore, first * lp_page_size(), count * lp_page_size(), states) == 0;
    for (size_t i = 0; i < count; i++)
        states[i] = !knows_residents || states[i] & 1 ? PAGE_DOUBTFUL : PAGE_BLANK;
}

/* A reservation can be far larger than what is used of it, and to read the rest would take long. */
static void mark_pages(const struct lp_memory_map *map, struct lp_marker *marker, const struct lp_region *region,
                       struct lp_range range, bool is_allocators) {
    static uint8_t states[PAGES_AT_ONCE];
    size_t first = range.start / lp_page_size(), count = (range.end - 1) / lp_page_size() + 1 - first;
    read_states(map, region, first, count, states);
    for (size_t i = 0; i < count; i++) {
        uintptr_t page = (first + i) * lp_page_size();
        if (states[i] == PAGE_READABLE || (states[i] == PAGE_DOUBTFUL && lp_os_can_read(page)))
            lp_mark_words(marker, (struct lp_range){i ? page : range.start, lp_least(page + lp_page_size(), range.end)},
                          is_allocators);
    }
}

void lp_mark_safely(const struct lp_memory_map *map, struct lp_marker *marker, struct lp_range range,
                    bool is_allocators) {
    for (const struct lp_region *region; range.start < range.end && (region = lp_region_after(map, range.start));) {
        uintptr_t start = range.start > region->range.start ? range.start : region->range.start;
        uintptr_t end =
            lp_least(lp_least(range.end, region->range.end), (start / lp_page_size() + PAGES_AT_ONCE) * lp_page_size());
        if (start >= end)
            return;
        if (region->kind != LP_REGION_FILE && end - start < lp_page_size()) /* too small to hold a guard page */
            lp_mark_words(marker, (struct lp_range){start, end}, is_allocators);
        else
            mark_pages(map, marker, region, (struct lp_range){start, end}, is_allocators);
        range.start = end;
    }
}
