#include "agent/linux/leaks/memory_map.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "agent/linux/calls.h"
#include "agent/linux/leaks/requests.h"
#include "agent/linux/mappings.h"
#include "agent/linux/text_files.h"
#include "system_call.h"

/* To look at a page of shared memory makes it real, and one of a file may have to come from the disk. So in a larger
 * mapping only the pages that are known of count. */
enum {
    MODEST_SIZE = 16 << 20,
    MODEST_FILE_SIZE = 1 << 30
};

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

static enum lp_region_kind kind_of(const struct lp_mapping *mapping) {
    if (mapping->is_shared || (mapping->name[0] == '/' && !lp_mapping_is_named(mapping, "/anon_hugepage")))
        return LP_REGION_FILE;
    if (is_break(mapping))
        return LP_REGION_BREAK;
    return strcmp(mapping->name, "[stack]") == 0 ? LP_REGION_MAIN_STACK : LP_REGION_ANONYMOUS;
}

static size_t size_of(struct lp_range range) {
    return range.end - range.start;
}

static struct lp_region region_of(const struct lp_mapping *mapping) {
    return (struct lp_region){.range = mapping->range,
                              .kind = kind_of(mapping),
                              .is_readable = mapping->is_readable,
                              .is_writable = mapping->is_writable,
                              .is_shared = mapping->is_shared,
                              .tries_every_page = size_of(mapping->range) <= MODEST_SIZE};
}

static bool is_usual(const struct lp_mapping *mapping) {
    bool may_have_pointers = mapping->is_writable || (kind_of(mapping) != LP_REGION_FILE && !mapping->is_executable);
    return mapping->is_readable && may_have_pointers && !is_left_alone(mapping);
}

static void add_region(struct lp_memory_map *map, struct lp_region region) {
    if (map->count < map->capacity)
        map->regions[map->count++] = region;
}

static void add_if_usual(const char *line, void *map) {
    struct lp_mapping mapping = lp_parse_mapping(line);
    if (is_usual(&mapping))
        add_region(map, region_of(&mapping));
}

/* /proc/self is empty once the main thread has ended. But only there does qemu-user leave its own memory out. */
static bool list_usual(struct lp_memory_map *map) {
    map->count = 0;
    bool is_listed = lp_agent.is_emulated ? lp_each_proc_line("maps", add_if_usual, map)
                                          : lp_each_thread_line(0, "maps", add_if_usual, map);
    return is_listed && map->count > 0 && map->count < map->capacity;
}

bool lp_memory_map_read(struct lp_memory_map *map) {
    bool is_listed = list_usual(map);
    map->page_table = LP_CALL(openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    return is_listed && lp_os_can_read((uintptr_t)map); /* a seccomp filter may forbid that */
}

/* smaps has a line as in maps, and then figures, of which the flags come last. */
struct survey {
    struct lp_memory_map *map;
    struct lp_region region;
    bool is_usual, is_candidate, has_own_pages;
};

static bool is_on_disk(const char *path) {
    struct statfs system;
    return LP_CALL(statfs, path, &system) == 0 && system.f_type != TMPFS_MAGIC && system.f_type != RAMFS_MAGIC &&
           system.f_type != HUGETLBFS_MAGIC;
}

/* io_uring's entries have a word for the program, which is often the only pointer to a request in flight. To change
 * the protection of code could take its guards off. */
static void begin_entry(struct survey *survey, const struct lp_mapping *mapping) {
    *survey = (struct survey){survey->map, region_of(mapping), is_usual(mapping)};
    survey->is_candidate = (!is_left_alone(mapping) || lp_mapping_is_named(mapping, "anon_inode:[io_uring]")) &&
                           (mapping->is_readable || !mapping->is_executable);
    struct lp_region *region = &survey->region;
    region->is_new = !survey->is_usual || (region->is_shared && !region->tries_every_page);
    if (survey->is_candidate && region->is_shared && !region->tries_every_page)
        region->tries_every_page = size_of(region->range) <= MODEST_FILE_SIZE && is_on_disk(mapping->name);
}

static bool has_some(const char *line, const char *label) {
    const char *figure = lp_after_label(line, label);
    return figure && *figure != '0';
}

static void survey_line(const char *line, void *context) {
    struct survey *survey = context;
    struct lp_region *region = &survey->region;
    if (line[0] < 'A' || line[0] > 'Z') {
        struct lp_mapping mapping = lp_parse_mapping(line);
        begin_entry(survey, &mapping);
    } else if (has_some(line, "Anonymous:")) {
        survey->has_own_pages = true;
    } else if (has_some(line, "Swap:") && !region->is_shared) {
        /* Only the page table tells which. To try an unused page of private memory is slow, but harmless. */
        survey->has_own_pages = region->tries_every_page = true;
        region->is_new |= survey->map->page_table < 0;
    } else if (lp_after_label(line, "VmFlags:")) {
        bool may_be_written = region->is_shared ? strstr(line, " mw") != NULL : survey->has_own_pages;
        if (survey->is_usual || (survey->is_candidate && may_be_written))
            add_region(survey->map, *region);
    }
}

static bool set_readable(const struct lp_region *region, bool is_readable) {
    int protection = (is_readable ? PROT_READ : 0) | (region->is_writable ? PROT_WRITE : 0);
    return LP_CALL(mprotect, region->range.start, size_of(region->range), protection) == 0;
}

bool lp_memory_map_widen(struct lp_memory_map *map) {
    map->count = 0;
    if (lp_agent.is_emulated || !lp_each_thread_line(0, "smaps", survey_line, &(struct survey){map}) ||
        map->count == 0 || map->count == map->capacity)
        return list_usual(map);
    size_t kept = 0;
    for (const struct lp_region *region = map->regions; region < map->regions + map->count; region++)
        if (region->is_readable || set_readable(region, true))
            map->regions[kept++] = *region;
    map->count = kept;
    return true;
}

void lp_memory_map_close(const struct lp_memory_map *map) {
    for (const struct lp_region *region = map->regions; region < map->regions + map->count; region++)
        if (!region->is_readable)
            set_readable(region, false);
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
    PAGES_AT_ONCE = 4096
};

enum page_state {
    PAGE_BLANK, /* the program has not written to it */
    PAGE_READABLE,
    PAGE_DOUBTFUL, /* it may be in swap, or may fault */
};

static enum page_state state_of_entry(uint64_t entry, const struct lp_region *region) {
    const uint64_t present = (uint64_t)1 << 63, swapped = (uint64_t)1 << 62, of_file = (uint64_t)1 << 61;
    if (entry & present)
        return entry & of_file && !region->is_shared ? PAGE_BLANK : PAGE_READABLE;
    return entry & swapped || (region->is_shared && region->tries_every_page) ? PAGE_DOUBTFUL : PAGE_BLANK;
}

/* A process that has changed its user may not read its own page table. And a shared page can be in memory without
 * being in that, as after a fork. */
static void read_states(const struct lp_memory_map *map, const struct lp_region *region, size_t first, size_t count,
                        uint8_t states[PAGES_AT_ONCE]) {
    static uint64_t entries[PAGES_AT_ONCE];
    long size = (long)(count * sizeof *entries);
    if (map->page_table >= 0 && !(region->is_shared && region->is_new) &&
        LP_CALL(pread64, map->page_table, entries, size, first * sizeof *entries) == size) {
        for (size_t i = 0; i < count; i++)
            states[i] = (uint8_t)state_of_entry(entries[i], region);
        return;
    }
    bool knows_residents =
        !region->tries_every_page && LP_CALL(mincore, first * lp_page_size(), count * lp_page_size(), states) == 0;
    for (size_t i = 0; i < count; i++)
        states[i] = !knows_residents || states[i] & 1 ? PAGE_DOUBTFUL : PAGE_BLANK;
}

/* A reservation can be far larger than what is used of it, and to read the rest would take long. */
void lp_each_used_part(const struct lp_memory_map *map, const struct lp_region *region, struct lp_range range,
                       void (*visit)(struct lp_range part, void *context), void *context) {
    static uint8_t states[PAGES_AT_ONCE];
    size_t first = range.start / lp_page_size(), count = (range.end - 1) / lp_page_size() + 1 - first;
    struct lp_range part = {range.start, range.start};
    for (size_t i = 0; i < count; i++) {
        if (i % PAGES_AT_ONCE == 0)
            read_states(map, region, first + i, lp_least(count - i, PAGES_AT_ONCE), states);
        uintptr_t page = (first + i) * lp_page_size();
        uint8_t state = states[i % PAGES_AT_ONCE];
        bool is_used = state == PAGE_READABLE || (state == PAGE_DOUBTFUL && lp_os_can_read(page));
        if (!is_used && part.start < part.end)
            visit(part, context);
        part.end = lp_least(page + lp_page_size(), range.end);
        part.start = is_used ? part.start : part.end;
    }
    if (part.start < part.end)
        visit(part, context);
}

struct marking {
    struct lp_marker *marker;
    bool is_allocators, is_new;
};

static void mark_part(struct lp_range part, void *context) {
    const struct marking *marking = context;
    if (marking->marker->pass != LP_PASS_AGAIN || marking->is_new)
        lp_mark_words(marking->marker, part, marking->is_allocators);
    if (marking->marker->pass != LP_PASS_FIRST)
        lp_mark_disguised(marking->marker, part);
}

void lp_mark_safely(const struct lp_memory_map *map, struct lp_marker *marker, struct lp_range range,
                    bool is_allocators) {
    for (const struct lp_region *region; range.start < range.end && (region = lp_region_after(map, range.start));) {
        struct lp_range part = {range.start > region->range.start ? range.start : region->range.start,
                                lp_least(range.end, region->range.end)};
        struct marking marking = {marker, is_allocators, region->is_new};
        if (part.start >= part.end)
            return;
        if (region->kind != LP_REGION_FILE && size_of(part) < lp_page_size()) /* too small to hold a guard page */
            mark_part(part, &marking);
        else
            lp_each_used_part(map, region, part, mark_part, &marking);
        range.start = part.end;
    }
}
