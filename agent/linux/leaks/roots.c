#include "agent/linux/leaks/roots.h"

#include "agent/linux/area.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "descriptor.h"
#include "system_call.h"

/* What these tables lose counts as a root, which can hide a leak but never invent one. */
static struct lp_range thread_stacks[4096], allocator_memory[4096];
static _Atomic size_t thread_stack_count, allocator_memory_count;

void lp_note_thread_stack(struct lp_range home) {
    size_t index = 0, count = lp_least(thread_stack_count, LP_COUNT(thread_stacks));
    while (index < count && thread_stacks[index].end != home.end)
        index++;
    thread_stacks[index < count ? index : thread_stack_count++ % LP_COUNT(thread_stacks)] = home;
}

void lp_forget_thread_stacks(void) {
    thread_stack_count = 0;
}

void lp_note_allocator_memory(struct lp_range range) {
    size_t index = range.start < range.end ? allocator_memory_count++ : SIZE_MAX;
    if (index < LP_COUNT(allocator_memory))
        allocator_memory[index] = range;
}

void lp_forget_allocator_memory(struct lp_range gone) {
    for (size_t i = 0, count = lp_least(allocator_memory_count, LP_COUNT(allocator_memory)); i < count; i++) {
        struct lp_range range = allocator_memory[i];
        if (range.start >= gone.end || range.end <= gone.start || range.start >= range.end)
            continue;
        allocator_memory[i].end = gone.start;
        lp_note_allocator_memory((struct lp_range){gone.end, range.end});
    }
}

/* In order of address. Once the table is full, the last range takes in what malloc has between the later ones. */
static struct lp_range own_breaks[256];
static size_t own_break_count;

void lp_note_own_break(uintptr_t from, uintptr_t to) {
    size_t count = own_break_count;
    while (count > 0 && own_breaks[count - 1].start >= to)
        count--;
    if (count > 0 && (own_breaks[count - 1].end >= lp_least(from, to) || (from < to && count == LP_COUNT(own_breaks))))
        own_breaks[count - 1].end = to;
    else if (from < to)
        own_breaks[count++] = (struct lp_range){from, to};
    own_break_count = count;
}

void lp_roots_add_hole(struct lp_roots *roots, struct lp_range hole) {
    if (hole.start < hole.end && roots->hole_count < roots->hole_capacity)
        roots->holes[roots->hole_count++] = hole;
}

static void leave_module_out(struct lp_roots *roots, const struct link_map *object) {
    struct lp_module module;
    if (lp_module_at((uintptr_t)object->l_ld, &module))
        lp_roots_add_hole(roots, module.range);
}

/* A block is scanned only once it has been reached. Large ones have mappings of their own, among the roots. */
static void mark_between_blocks(const struct lp_roots *roots, struct lp_marker *marker, struct lp_range range) {
    for (size_t i = lp_first_block_after(marker->blocks, marker->count, range.start); range.start < range.end; i++) {
        const struct lp_scanned_block *block = i < marker->count ? &marker->blocks[i] : NULL;
        lp_mark_safely(roots->map, marker,
                       (struct lp_range){range.start, block ? lp_least(block->address, range.end) : range.end}, false);
        range.start = block ? block->address + block->size : range.end;
    }
}

/* What a freed block still points to is not reachable through it. */
static void mark_unknown_blocks(const struct lp_roots *roots, struct lp_marker *marker, struct lp_range heap) {
    size_t i = lp_first_block_after(roots->freed, roots->freed_count, heap.start);
    for (; i < roots->freed_count && roots->freed[i].address < heap.end; i++) {
        mark_between_blocks(roots, marker, (struct lp_range){heap.start, roots->freed[i].address});
        heap.start = roots->freed[i].address + roots->freed[i].size;
    }
    mark_between_blocks(roots, marker, heap);
}

static void leave_heap_out(struct lp_roots *roots, struct lp_marker *marker, struct lp_range heap) {
    lp_roots_add_hole(roots, heap);
    if (roots->heap_has_others)
        mark_unknown_blocks(roots, marker, heap);
}

/* Without address randomisation, the kernel may show the end of the executable's data and the break as one. */
static struct lp_range past_executable(struct lp_range range) {
    struct lp_module module;
    return (struct lp_range){lp_module_at(range.start, &module) ? module.range.end : range.start, range.end};
}

/* Each further heap of glibc is aligned to its greatest size, and begins with its arena and two sizes. */
static void leave_arenas_out(struct lp_roots *roots, struct lp_marker *marker, const struct lp_region *region) {
    const uintptr_t heap_size = 64 << 20;
    if (region->kind == LP_REGION_BREAK)
        leave_heap_out(roots, marker, past_executable(region->range));
    for (uintptr_t at = (region->range.start + heap_size - 1) & -heap_size;
         region->kind == LP_REGION_ANONYMOUS && at < region->range.end && region->is_writable; at += heap_size) {
        if (!lp_os_can_read(at)) /* a guard page need not show in the map */
            continue;
        uintptr_t arena = lp_word_at(at), size = lp_word_at(at + 16), usable = lp_word_at(at + 24);
        if (arena > heap_size && arena % heap_size - 32 <= 32 && size > 0 && size <= usable && usable <= heap_size &&
            (size | usable) % lp_page_size() == 0)
            leave_heap_out(roots, marker, (struct lp_range){at, at + usable});
    }
}

static void leave_allocator_out(struct lp_roots *roots, struct lp_marker *marker) {
    if (lp_next.allocator != lp_next.libc && !lp_records_itself(lp_next.malloc))
        leave_module_out(roots, lp_next.allocator);
    for (size_t i = 0; i < lp_allocators.library_count; i++)
        lp_roots_add_hole(roots, lp_allocators.libraries[i]);
    for (size_t i = 0; i < roots->map->count; i++)
        leave_arenas_out(roots, marker, &roots->map->regions[i]);
    for (size_t i = 0; i < lp_least(allocator_memory_count, LP_COUNT(allocator_memory)); i++)
        leave_heap_out(roots, marker, allocator_memory[i]);
}

static void mark_value(struct lp_marker *marker, const void *word) {
    lp_mark_words(marker, (struct lp_range){(uintptr_t)word, (uintptr_t)word + sizeof(uintptr_t)}, false);
}

/* libc's descriptor would hold a thread's argument, if the agent had not put its area there. */
static void leave_agent_out(struct lp_roots *roots, struct lp_marker *marker) {
    leave_module_out(roots, lp_own_object());
    const struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++) {
        uintptr_t stack = (uintptr_t)lp_area_signal_stack(area);
        lp_roots_add_hole(roots, (struct lp_range){stack, stack + LP_SIGNAL_STACK_SIZE});
        lp_roots_add_hole(roots, (struct lp_range){(uintptr_t)area, (uintptr_t)area + lp_area_size()});
        if (lp_area_is_in_use(area))
            mark_value(marker, &area->start.argument);
    }
}

/* The true start of a thread's stack is a little higher than the agent takes it to be. */
static uintptr_t safe_start(struct lp_range home) {
    return home.start + lp_page_size();
}

static void take_thread(struct lp_roots *roots, struct lp_marker *marker, const struct lp_parked_thread *thread) {
    const struct lp_region *region = lp_region_after(roots->map, thread->sp);
    lp_mark_words(marker, thread->registers, false);
    lp_mark_words(marker, thread->vectors, false);
    if (region && region->kind == LP_REGION_MAIN_STACK && lp_range_has(thread->home, thread->sp))
        lp_roots_add_hole(roots, (struct lp_range){region->range.start, thread->sp});
    else if (lp_range_has(thread->home, thread->sp))
        lp_roots_add_hole(roots, (struct lp_range){safe_start(thread->home), thread->sp});
    if (thread->signal_stack_top - thread->sp < LP_SIGNAL_STACK_SIZE) /* in a handler that was not moved */
        lp_mark_words(marker, (struct lp_range){thread->sp, thread->signal_stack_top}, false);
}

/* The descriptor shows that the stack has not been unmapped since. It is live until the thread is joined. */
static void leave_out_if_dead(struct lp_roots *roots, struct lp_marker *marker, struct lp_range home) {
    uintptr_t descriptor = home.end, tls = descriptor + lp_descriptor_size(), end = tls + lp_tls_above_descriptor();
    if (!lp_memory_map_has(roots->map, (struct lp_range){safe_start(home), end}) || !lp_os_can_read(descriptor) ||
        !lp_is_descriptor(descriptor))
        return;
    int32_t tid = (int32_t)lp_word_at(descriptor + LP_DESCRIPTOR_TID);
    if (tid > 0)
        return;
    lp_roots_add_hole(roots, (struct lp_range){safe_start(home), tid < 0 ? tls : descriptor});
    lp_roots_add_hole(roots, (struct lp_range){tls, end});
    mark_value(marker, (const void *)lp_descriptor_tls_table(descriptor));
}

static void sort_holes(struct lp_range *holes, size_t count) {
    for (size_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t i = gap; i < count; i++) {
            struct lp_range hole = holes[i];
            size_t at = i;
            for (; at >= gap && holes[at - gap].start > hole.start; at -= gap)
                holes[at] = holes[at - gap];
            holes[at] = hole;
        }
    }
}

static void mark_between_holes(const struct lp_roots *roots, struct lp_marker *marker, struct lp_range libc) {
    uintptr_t start = 0;
    for (size_t i = 0; i <= roots->hole_count; i++) {
        struct lp_range hole = i < roots->hole_count ? roots->holes[i] : (struct lp_range){UINTPTR_MAX, UINTPTR_MAX};
        mark_between_blocks(roots, marker, (struct lp_range){start, hole.start});
        start = hole.end > start ? hole.end : start;
    }
    lp_mark_safely(roots->map, marker, libc, true);
}

void lp_roots_mark(struct lp_roots *roots, struct lp_marker *marker) {
    struct lp_module libc = {0};
    lp_module_at((uintptr_t)lp_next.libc->l_ld, &libc);
    lp_roots_add_hole(roots, libc.range);
    leave_allocator_out(roots, marker);
    leave_agent_out(roots, marker);
    for (size_t i = 0; i < roots->parking->count; i++)
        if (roots->parking->threads[i].is_parked)
            take_thread(roots, marker, &roots->parking->threads[i]);
    for (size_t i = 0; i < lp_least(thread_stack_count, LP_COUNT(thread_stacks)); i++)
        leave_out_if_dead(roots, marker, thread_stacks[i]);
    for (size_t i = 0; i < own_break_count; i++)
        mark_between_blocks(roots, marker, own_breaks[i]);
    sort_holes(roots->holes, roots->hole_count);
    mark_between_holes(roots, marker, libc.range);
}
