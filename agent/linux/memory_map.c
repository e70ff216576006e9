#include "agent/linux/memory_map.h"

#include <fcntl.h>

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
                  : strcmp(line, "[heap]") == 0    ? LP_REGION_BREAK
                  : strcmp(line, "[stack]") == 0   ? LP_REGION_MAIN_STACK
                                                   : LP_REGION_ANONYMOUS;
    bool may_have_pointers = region.is_writable || (region.kind != LP_REGION_FILE && rights[2] != 'x');
    if (rights[0] == 'r' && may_have_pointers && !is_left_alone(line) && map->count < map->capacity)
        map->regions[map->count++] = region;
}

bool lp_memory_map_read(struct lp_memory_map *map) {
    /* Not /proc/self, which is empty once the main thread has ended. */
    long fd = LP_CALL(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC), size = -1;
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
    return size == 0 && map->count > 0 && map->count < map->capacity;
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
    FEW_PAGES = 16
};

/* A reservation can be far larger than what is used of it, and to read the rest would take long. */
static void mark_pages(const struct lp_memory_map *map, struct lp_marker *marker, const struct lp_region *region,
                       struct lp_range range, bool is_allocators) {
    const uint64_t present = (uint64_t)1 << 63, swapped = (uint64_t)1 << 62;
    static uint64_t states[PAGES_AT_ONCE];
    size_t first = range.start / LP_PAGE_SIZE, count = (range.end - 1) / LP_PAGE_SIZE + 1 - first;
    bool is_known = map->page_table >= 0 && LP_CALL(pread64, map->page_table, states, count * sizeof *states,
                                                    first * sizeof *states) == (long)(count * sizeof *states);
    for (size_t i = 0; i < count; i++) {
        uintptr_t page = (first + i) * LP_PAGE_SIZE;
        bool is_present = is_known && states[i] & present;
        bool may_be_elsewhere = !is_known || states[i] & swapped || region->is_shared;
        if (is_present || (may_be_elsewhere && lp_os_can_read(page)))
            lp_mark_words(marker, (struct lp_range){i ? page : range.start, lp_least(page + LP_PAGE_SIZE, range.end)},
                          is_allocators);
    }
}

void lp_mark_safely(const struct lp_memory_map *map, struct lp_marker *marker, struct lp_range range,
                    bool is_allocators) {
    for (const struct lp_region *region; range.start < range.end && (region = lp_region_after(map, range.start));) {
        uintptr_t start = range.start > region->range.start ? range.start : region->range.start;
        uintptr_t end =
            lp_least(lp_least(range.end, region->range.end), (start / LP_PAGE_SIZE + PAGES_AT_ONCE) * LP_PAGE_SIZE);
        if (start >= end)
            return;
        if (region->kind != LP_REGION_FILE && end - start < (size_t)FEW_PAGES * LP_PAGE_SIZE)
            lp_mark_words(marker, (struct lp_range){start, end}, is_allocators);
        else
            mark_pages(map, marker, region, (struct lp_range){start, end}, is_allocators);
        range.start = end;
    }
}
