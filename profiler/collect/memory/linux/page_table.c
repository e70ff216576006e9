#include "profiler/collect/memory/page_table.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/macros.h"

/* pagemap holds the process's lock for only this many pages at a time, where smaps holds it for a whole mapping. */
enum {
    PAGES_AT_ONCE = 512,
    PAGES_PER_MAPPING_MAX = 4 << 20,
    PAGES_MAX = 16 << 20
};

struct mapping {
    struct lp_address_range range;
    bool is_accessible, is_private, is_anonymous;
};

/* A line is "start-end rwxp offset device inode name". */
static struct mapping parse_mapping(char *line) {
    struct mapping mapping = {.range.start = strtoull(line, &line, 16)};
    mapping.range.end = *line ? strtoull(line + 1, &line, 16) : 0;
    char rights[5] = "", inode[2] = "";
    if (sscanf(line, "%4s %*s %*s %1s", rights, inode) != 2)
        return (struct mapping){0};
    mapping.is_accessible = strncmp(rights, "---", 3) != 0;
    mapping.is_private = rights[3] == 'p';
    mapping.is_anonymous = inode[0] == '0';
    return mapping;
}

typedef LP_VECTOR(struct mapping) mapping_list;

static mapping_list read_mappings(uint32_t tid) {
    mapping_list mappings = {0};
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/maps", tid);
    FILE *file = fopen(path, "re");
    if (!file)
        return mappings;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;)
        LP_VECTOR_PUSH(&mappings, parse_mapping(line));
    free(line);
    fclose(file);
    return mappings;
}

struct search {
    int pagemap;
    uint64_t page_size, pages_left;
    lp_resident_ranges found;
};

static bool is_anonymous_page(uint64_t entry) {
    const uint64_t present = (uint64_t)1 << 63, of_file = (uint64_t)1 << 61;
    return (entry & (present | of_file)) == present;
}

/* Looks at the whole pages within the range. */
static void search_range(struct search *search, struct lp_address_range range) {
    uint64_t page = (range.start + search->page_size - 1) / search->page_size;
    uint64_t end = LP_MIN(range.end / search->page_size, page + LP_MIN(search->pages_left, PAGES_PER_MAPPING_MAX));
    while (page < end) {
        uint64_t entries[PAGES_AT_ONCE], count = LP_MIN(end - page, PAGES_AT_ONCE), resident = 0;
        size_t size = count * sizeof *entries;
        if (pread(search->pagemap, entries, size, (off_t)(page * sizeof *entries)) != (ssize_t)size)
            return;
        for (size_t i = 0; i < count; i++)
            resident += is_anonymous_page(entries[i]);
        struct lp_address_range pages = {page * search->page_size, (page + count) * search->page_size};
        if (resident > 0)
            LP_VECTOR_PUSH(&search->found, {pages, resident * search->page_size});
        page += count;
        search->pages_left -= count;
    }
}

static void search_outside(struct search *search, struct lp_address_range range, const lp_range_set *skipped) {
    while (range.start < range.end) {
        struct lp_address_range hole = lp_range_set_first_in(skipped, range);
        search_range(search, (struct lp_address_range){range.start, hole.start});
        range.start = hole.end;
    }
}

lp_resident_ranges lp_find_anonymous_pages(uint32_t pid, const lp_range_set *skipped) {
    uint32_t tid = lp_proc_live_thread(pid);
    mapping_list mappings = read_mappings(tid);
    struct search search = {.pagemap = lp_proc_open(tid, "pagemap", O_RDONLY),
                            .page_size = (uint64_t)sysconf(_SC_PAGESIZE),
                            .pages_left = PAGES_MAX};
    if (search.pagemap >= 0) {
        LP_VECTOR_EACH (mapping, &mappings)
            if (mapping->is_accessible && mapping->is_private && mapping->is_anonymous)
                search_outside(&search, mapping->range, skipped);
        close(search.pagemap);
    }
    LP_VECTOR_DEINIT(&mappings);
    return search.found;
}

lp_range_set lp_find_accessible_memory(uint32_t pid) {
    lp_range_set set = {0};
    mapping_list mappings = read_mappings(lp_proc_live_thread(pid));
    LP_VECTOR_EACH (mapping, &mappings)
        if (mapping->is_accessible)
            lp_range_set_add(&set, mapping->range);
    LP_VECTOR_DEINIT(&mappings);
    return set;
}

bool lp_huge_pages_are_default(void) {
    char choices[64];
    lp_proc_read("/sys/kernel/mm/transparent_hugepage/enabled", choices, sizeof choices);
    return strstr(choices, "[always]");
}
