#include "agent/linux/leaks/roots.h"

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/leaks/frames.h"
#include "agent/linux/leaks/glibc_heap.h"
#include "agent/linux/leaks/lsan.h"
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

static void add_heap(struct lp_range heap, void *roots) {
    lp_roots_add_hole(roots, heap);
}

static void leave_allocator_out(struct lp_roots *roots, struct lp_marker *marker) {
    if (lp_next.allocator != lp_next.libc && !lp_malloc_is_patched())
        leave_module_out(roots, lp_next.allocator);
    for (size_t i = 0; i < lp_allocators.library_count; i++)
        lp_roots_add_hole(roots, lp_allocators.libraries[i]);
    size_t first_heap = roots->hole_count;
    lp_each_glibc_heap(roots->map, add_heap, roots);
    for (size_t i = 0; i < lp_least(allocator_memory_count, LP_COUNT(allocator_memory)); i++)
        lp_roots_add_hole(roots, allocator_memory[i]);
    for (size_t i = first_heap; i < roots->hole_count && roots->heap_has_others; i++)
        mark_unknown_blocks(roots, marker, roots->holes[i]);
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
            lp_mark_value(marker, (uintptr_t)area->start.argument);
    }
}

/* The true start of a thread's stack is a little higher than the agent takes it to be. */
static uintptr_t safe_start(struct lp_range home) {
    return home.start + lp_page_size();
}

static void mark_registers(struct lp_marker *marker, struct lp_range saved) {
    lp_mark_words(marker, saved, false);
    if (marker->pass != LP_PASS_FIRST)
        lp_mark_disguised(marker, saved);
}

static bool is_dead_below(const struct lp_roots *roots, const struct lp_parked_thread *thread) {
    if (!lp_range_has(thread->home, thread->sp))
        return false;
    return !lp_may_be_on_inner_stack(thread->context ? lp_frame_of_context(thread->context, thread->home)
                                                     : lp_frame_of_caller(roots->exit_frame));
}

static void take_thread(struct lp_roots *roots, struct lp_marker *marker, const struct lp_parked_thread *thread) {
    const struct lp_region *region = lp_region_after(roots->map, thread->sp);
    mark_registers(marker, thread->registers);
    mark_registers(marker, thread->vectors);
    bool is_main = region && region->kind == LP_REGION_MAIN_STACK;
    if (is_dead_below(roots, thread))
        lp_roots_add_hole(roots,
                          (struct lp_range){is_main ? region->range.start : safe_start(thread->home), thread->sp});
    if (!thread->signal_stack_top)
        return;
    /* Natively the kernel would hold this pointer. */
    lp_mark_value(marker, (uintptr_t)((const struct lp_signal_stack *)thread->signal_stack_top)->program.ss_sp);
    if (thread->signal_stack_top - thread->sp < LP_SIGNAL_STACK_SIZE) /* in a handler that was not moved */
        mark_registers(marker, (struct lp_range){thread->sp, thread->signal_stack_top});
}

extern void *__libc_stack_end;

/* The arguments and the environment lie above that. A child that another thread has forked has no such thread. */
static struct lp_range stack_of_ended_main(const struct lp_roots *roots) {
    uintptr_t end = (uintptr_t)__libc_stack_end;
    const struct lp_region *region = lp_region_after(roots->map, end);
    for (size_t i = 0; i < roots->parking->count && region && region->kind == LP_REGION_MAIN_STACK; i++)
        if (roots->parking->threads[i].has_ended && !lp_agent.image.forked_from)
            if (roots->parking->threads[i].tid == lp_agent.image.inner_pid)
                return (struct lp_range){region->range.start, end};
    return (struct lp_range){0};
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
    bool is_released = tid < 0 || lp_glibc_has_cached_stack(roots->map, descriptor);
    lp_roots_add_hole(roots, (struct lp_range){safe_start(home), is_released ? tls : descriptor});
    lp_roots_add_hole(roots, (struct lp_range){tls, end});
    lp_mark_value(marker, lp_word_at(lp_descriptor_tls_table(descriptor)));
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

void lp_roots_mark_range(struct lp_roots *roots, struct lp_marker *marker, struct lp_range range) {
    sort_holes(roots->holes, roots->hole_count);
    for (size_t i = 0; i <= roots->hole_count; i++) {
        struct lp_range hole = i < roots->hole_count ? roots->holes[i] : (struct lp_range){UINTPTR_MAX, UINTPTR_MAX};
        mark_between_blocks(roots, marker, (struct lp_range){range.start, lp_least(hole.start, range.end)});
        range.start = hole.end > range.start ? hole.end : range.start;
    }
}

struct search {
    const struct lp_roots *roots;
    struct lp_marker *marker;
};

static void mark_registered(struct lp_range region, void *context) {
    const struct search *search = context;
    lp_mark_safely(search->roots->map, search->marker, region, false);
}

void lp_roots_mark(struct lp_roots *roots, struct lp_marker *marker, struct lp_range postponed) {
    struct lp_module libc = {0};
    lp_module_at((uintptr_t)lp_next.libc->l_ld, &libc);
    lp_roots_add_hole(roots, libc.range);
    leave_allocator_out(roots, marker);
    leave_agent_out(roots, marker);
    marker->watched = stack_of_ended_main(roots);
    lp_roots_add_hole(roots, marker->watched);
    roots->ended_stack_end = marker->watched.end;
    for (size_t i = 0; i < roots->parking->count; i++)
        if (roots->parking->threads[i].is_parked)
            take_thread(roots, marker, &roots->parking->threads[i]);
    for (size_t i = 0; i < lp_least(thread_stack_count, LP_COUNT(thread_stacks)); i++)
        leave_out_if_dead(roots, marker, thread_stacks[i]);
    for (size_t i = 0; i < own_break_count; i++)
        mark_between_blocks(roots, marker, own_breaks[i]);
    lp_each_lsan_root_region(mark_registered, &(struct search){roots, marker});
    lp_roots_mark_range(roots, marker, (struct lp_range){0, postponed.start});
    lp_roots_mark_range(roots, marker, (struct lp_range){postponed.end, UINTPTR_MAX});

    struct lp_range bins = lp_glibc_main_bins();
    lp_mark_safely(roots->map, marker, (struct lp_range){libc.range.start, bins.start}, true);
    lp_mark_safely(roots->map, marker, (struct lp_range){bins.end ? bins.end : libc.range.start, libc.range.end}, true);
}

void lp_roots_mark_ended_stack(const struct lp_roots *roots, struct lp_marker *marker) {
    struct lp_range in_use = {marker->watched.end, roots->ended_stack_end};
    marker->watched = (struct lp_range){0};
    lp_mark_safely(roots->map, marker, in_use, false);
}
