#include "agent/linux/leaks/memory_map.h"

#include <fcntl.h>

#include "agent/agent.h"
#include "agent/linux/calls.h"
#include "agent/linux/text_files.h"
#include "agent/os.h"
#include "system_call.h"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* To read a device can have effects. */
static bool is_left_alone(const char *name) {
    bool is_device = starts_with(name, "/dev/") && !starts_with(name, "/dev/zero") && !starts_with(name, "/dev/shm/");
    return is_device || starts_with(name, "/sys/") || starts_with(name, "anon_inode:") || starts_with(name, "[v") ||
           starts_with(name, "/memfd:limpet");
}

/* qemu-user gives it no name. */
static bool is_break(const char *name, struct lp_range range) {
    return strcmp(name, "[heap]") == 0 || (lp_agent.is_emulated && lp_range_has(range, (uintptr_t)LP_CALL(brk, 0) - 1));
}

static void add_line(struct lp_memory_map *map, const char *line) {
    struct lp_region region = {{lp_read_number(&line, 16)}};
    line++;
    region.range.end = lp_read_number(&line, 16);
    const char *rights = ++line;
    for (int field = 0; field < 4; field++) {
        line += strcspn(line, " ");
        line += strspn(line, " ");
    }
    region.is_writable = rights[1] == 'w';
    region.is_shared = rights[3] == 's';
    region.kind = *line == '/' || region.is_shared ? LP_REGION_FILE
                  : is_break(line, region.range)   ? LP_REGION_BREAK
                  : strcmp(line, "[stack]") == 0   ? LP_REGION_MAIN_STACK
                                                   : LP_REGION_ANONYMOUS;
    bool may_have_pointers = region.is_writable || (region.kind != LP_REGION_FILE && rights[2] != 'x');
    if (rights[0] == 'r' && may_have_pointers && !is_left_alone(line) && map->count < map->capacity)
        map->regions[map->count++] = region;
}

bool lp_memory_map_read(struct lp_memory_map *map) {
    /* /proc/self is empty once the main thread has ended. But only there does qemu-user leave its own memory out. */
    const char *path = lp_agent.is_emulated ? "/proc/self/maps" : "/proc/thread-self/maps";
    long fd = LP_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), size = -1;
    static char text[4096];
    char line[160]; /* the start of a name is enough */
    for (size_t length = 0; fd >= 0 && (size = LP_CALL(read, fd, text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + size; at++) {
            line[length] = *at == '\n' ? '\0' : *at;
            if (*at == '\n')
                add_line(map, line);
            length = *at == '\n' ? 0 : lp_least(length + 1, sizeof line - 1);
        }
    }
    if (fd >= 0)
        LP_CALL(close, fd);
    map->page_table = LP_CALL(openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    bool can_probe = lp_os_can_read((uintptr_t)map); /* a seccomp filter may forbid that */
    return size == 0 && can_probe && map->count > 0 && map->count < map->capacity;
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
