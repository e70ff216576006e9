#include "agent/linux/leaks/glibc_heap.h"

#include "agent/linux/dynamic.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"
#include "agent/os.h"
#include "system_call.h"

enum {
    WORD = sizeof(uintptr_t),
    CHUNK_HEADER = 2 * WORD, /* the size of the chunk before, and then its own size with flags */
    PREVIOUS_IS_IN_USE = 1,
    BIN_COUNT = 127
};

/* An arena has its top chunk, its last remainder, and then the two links of each bin. Those of an empty bin lead to a
 * chunk's header before themselves, and the last bin is always empty. */
static bool is_empty_bin(uintptr_t at) {
    return lp_word_at(at) == at - CHUNK_HEADER && lp_word_at(at + WORD) == at - CHUNK_HEADER;
}

struct lp_range lp_glibc_main_bins(void) {
    const size_t size = (size_t)(BIN_COUNT + 1) * 2 * WORD;
    struct lp_module libc;
    if (lp_next.allocator != lp_next.libc || !lp_module_at((uintptr_t)lp_next.libc->l_ld, &libc))
        return (struct lp_range){0};
    struct lp_range data = lp_module_segment_at(&libc, libc.range.end - 1, PF_W);
    for (uintptr_t end = data.end & -(uintptr_t)WORD; end >= data.start + size; end -= WORD)
        if (is_empty_bin(end - 2 * (size_t)WORD))
            return (struct lp_range){end - size, end};
    return (struct lp_range){0};
}

struct search {
    void (*visit)(struct lp_range heap, void *context);
    void *context;
    uintptr_t top;    /* the main arena's last chunk */
    uintptr_t passed; /* the end of the last heap that was found */
};

/* Where the chain of the main arena's chunks from `start` ends, or 0 if there is none. It ends with the top chunk, or
 * with two bare headers. */
static uintptr_t end_of_chunks(uintptr_t start, uintptr_t top) {
    uintptr_t readable_page = start, previous_size = 0;
    for (uintptr_t chunk = start;;) {
        if (chunk - readable_page >= lp_page_size() && !lp_os_can_read(readable_page = chunk & -lp_page_size()))
            return 0;
        uintptr_t size = lp_word_at(chunk + WORD) & ~(uintptr_t)PREVIOUS_IS_IN_USE, next = chunk + size;
        if (size % CHUNK_HEADER != 0 || next <= chunk)
            return 0;
        if (next % lp_page_size() == 0 && (chunk == top || (size == CHUNK_HEADER && previous_size == CHUNK_HEADER)))
            return next;
        chunk = next;
        previous_size = size;
    }
}

static void find_main_heaps(struct lp_range used, void *context) {
    struct search *search = context;
    for (uintptr_t page = used.start; page < used.end; page += lp_page_size()) {
        if (page < search->passed || lp_word_at(page) != 0 || !(lp_word_at(page + WORD) & PREVIOUS_IS_IN_USE))
            continue;
        /* A mapping of the program's may begin with its own size, and lie just before a heap. */
        if (lp_word_at(page + WORD) % lp_page_size() == PREVIOUS_IS_IN_USE && page != search->top)
            continue;
        uintptr_t end = end_of_chunks(page, search->top);
        if (end) {
            search->visit((struct lp_range){page, end}, search->context);
            search->passed = end;
        }
    }
}

/* Each heap of another arena is aligned to its greatest size, which is 64 MiB or four huge pages. It begins with its
 * arena, the heap before it, and two sizes. An arena lies behind those words in its first heap. */
static void find_other_heaps(const struct lp_region *region, const struct search *search) {
    const uintptr_t alignment = 8 << 20, size_max = (uintptr_t)4 << 30;
    for (uintptr_t at = (region->range.start + alignment - 1) & -alignment; at < region->range.end; at += alignment) {
        if (!lp_os_can_read(at)) /* a guard page need not show in the map */
            continue;
        const uintptr_t *words = (const uintptr_t *)at;
        uintptr_t arena = words[0], previous = words[1], size = words[2], usable = words[3];
        bool has_arena = arena > alignment && arena % alignment - 32 <= 32 &&
                         (previous ? previous % alignment == 0 : arena - at < alignment);
        if (has_arena && size > 0 && size <= usable && usable <= size_max && (size | usable) % lp_page_size() == 0)
            search->visit((struct lp_range){at, at + usable}, search->context);
    }
}

/* Without address randomisation, the kernel may show the end of the executable's data and the break as one. What lies
 * past the break that libc knows of, the program has taken with the system call. */
static struct lp_range libcs_part_of_break(struct lp_range range) {
    static const char name[] = "__curbrk";
    const uintptr_t *end = lp_object_function(lp_object_defining(lp_first_object(), name), name);
    struct lp_module module;
    return (struct lp_range){lp_module_at(range.start, &module) ? module.range.end : range.start,
                             end ? lp_least(*end, range.end) : range.end};
}

void lp_each_glibc_heap(const struct lp_memory_map *map, void (*visit)(struct lp_range heap, void *context),
                        void *context) {
    struct lp_range bins = lp_glibc_main_bins();
    struct search search = {visit, context, .top = bins.start ? lp_word_at(bins.start) : 0};
    /* The main arena maps its memory if it is told to use huge pages, or once the break cannot grow. */
    const struct lp_region *top = lp_region_after(map, search.top);
    bool is_mapped = search.top && !lp_range_has(bins, search.top) && top && top->kind == LP_REGION_ANONYMOUS;
    for (const struct lp_region *region = map->regions; region < map->regions + map->count; region++) {
        if (region->kind == LP_REGION_BREAK)
            visit(libcs_part_of_break(region->range), context);
        if (region->kind != LP_REGION_ANONYMOUS || !region->is_writable)
            continue;
        find_other_heaps(region, &search);
        if (is_mapped)
            lp_each_used_part(map, region, region->range, find_main_heaps, &search);
    }
}

/* glibc tells debuggers where some fields are, by three numbers of which the offset is the last. */
static bool find_field(const char *name, uintptr_t *ret) {
    const uint32_t *description = lp_object_function(lp_next.libc, name);
    *ret = description ? description[2] : 0;
    return description;
}

/* The loader has three lists of descriptors in a row: those in use, those on the program's stacks, and the cache. */
bool lp_glibc_has_cached_stack(const struct lp_memory_map *map, uintptr_t descriptor) {
    enum {
        CACHED_MAX = 4096
    };
    const uintptr_t *loader = lp_object_function(lp_next.libc, "__nptl_rtld_global");
    uintptr_t link, lists;
    if (!loader || !find_field("_thread_db_pthread_list", &link) ||
        !find_field("_thread_db_rtld_global__dl_stack_user", &lists))
        return false;
    uintptr_t head = *loader + lists + 2 * (size_t)WORD, at = lp_word_at(head);
    for (int i = 0; i < CACHED_MAX && at != head && lp_memory_map_has(map, (struct lp_range){at, at + WORD}); i++) {
        if (at == descriptor + link)
            return true;
        at = lp_word_at(at);
    }
    return false;
}
