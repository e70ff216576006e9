#include "agent/unwind/stacks.h"

#include "agent/thread.h"
#include "stubs.h"

_Static_assert(sizeof(struct lp_snapshot_record) + LP_SNAPSHOT_BYTES_MAX <= LP_RECORD_SIZE_MAX, "snapshots must fit");
_Static_assert(sizeof(struct lp_stack_record) + (LP_STACK_DEPTH_MAX + 1) * sizeof(uint64_t) <= LP_RECORD_SIZE_MAX,
               "stacks must fit");

static bool send_walk(struct lp_walker *walker, struct lp_ring *ring, uint16_t id) {
    const struct lp_frames *frames = lp_walker_latest(walker);
    size_t kept = lp_walker_shared(walker), count = frames->count - kept;
    struct lp_stack_record *stack = lp_ring_begin(ring, LP_RECORD_STACK, sizeof *stack + count * sizeof(uint64_t), id);
    if (!stack) {
        lp_walker_forget(walker);
        return false;
    }
    stack->kept = kept;
    for (size_t i = 0; i < count; i++)
        stack->pcs[i] = frames->items[count - 1 - i].pc;
    lp_ring_end(ring, &stack->record);
    return true;
}

/* As much of the stack from `sp` up as is readable and fits in a snapshot. */
static struct lp_range snapshot_range(uintptr_t sp) {
    /* A function that is returning has its saved registers just below the stack pointer. */
    uintptr_t start = lp_os_can_read(sp - LP_RED_ZONE) ? sp - LP_RED_ZONE : sp;
    uintptr_t limit = start + LP_SNAPSHOT_BYTES_MAX, end = start;
    if (lp_range_has(lp_self.home, sp) && lp_os_can_read(sp)) /* after an overflow it is not */
        end = lp_self.home.end;
    else
        while (end < limit && lp_os_can_read(end))
            end = (end | (LP_SMALL_PAGE - 1)) + 1;
    return (struct lp_range){start, end == start ? start : lp_least(end, limit)};
}

static LP_OUT_OF_LINE bool send_snapshot(struct lp_ring *ring, const struct lp_registers *registers) {
    struct lp_range range = snapshot_range(registers->values[LP_DWARF_SP]);
    size_t size = range.end - range.start;
    struct lp_snapshot_record *snapshot = lp_ring_begin(ring, LP_RECORD_SNAPSHOT, sizeof *snapshot + size, 0);
    if (!snapshot)
        return false;
    snapshot->registers = *registers;
    if (LP_HAS_LINK_REGISTER)
        snapshot->registers.values[LP_DWARF_RETURN_ADDRESS] =
            lp_true_return_address(registers->values[LP_DWARF_RETURN_ADDRESS]);
    snapshot->top = lp_self.home.end;
    snapshot->address = range.start;
    /* Not by memcpy: a sanitizer's would object to reading between the program's variables. */
    for (size_t i = 0; i + sizeof(uintptr_t) <= size; i += sizeof(uintptr_t))
        *(volatile uintptr_t *)&snapshot->bytes[i] = lp_true_return_address(lp_word_at(range.start + i));
    lp_ring_end(ring, &snapshot->record);
    return true;
}

/* The collector starts from here, where every register is known, and leaves out the agent's frames. */
static LP_OUT_OF_LINE uint16_t define_by_snapshot(struct lp_ring *ring) {
    struct lp_registers registers = {0};
    lp_registers_here(&registers);
    send_snapshot(ring, &registers);
    return LP_STACK_ID_LATEST;
}

uint16_t lp_stack_define(struct lp_hook_stacks *stacks, struct lp_ring *ring, uintptr_t frame,
                         const struct lp_stack_miss *miss) {
    struct lp_walk_start start = {
        .pc = lp_true_return_address(lp_word_at(frame + LP_FRAME_RETURN_ADDRESS)) - 1,
        .sp = lp_caller_sp(frame),
        .fp = lp_word_at(frame),
        .home = lp_self.home,
        .ring = ring,
        .checks = &stacks->checks,
        .frame_record = frame,
    };
    if (!lp_walk(&stacks->walker, &start))
        return define_by_snapshot(ring);
    uint16_t id = lp_agent.is_short_of_memory ? 0 : lp_stack_cache_add(&stacks->cache, miss, &stacks->checks);
    send_walk(&stacks->walker, ring, id);
    return id;
}

bool lp_stack_of_interruption(struct lp_walker *walker, struct lp_ring *ring, const struct lp_registers *registers) {
    struct lp_walk_start start = {
        .pc = registers->pc,
        .sp = registers->values[LP_DWARF_SP],
        .fp = registers->values[LP_DWARF_FP],
        .link = registers->values[LP_DWARF_RETURN_ADDRESS],
        .home = lp_self.home,
        .ring = ring,
    };
    return lp_walk(walker, &start) ? send_walk(walker, ring, LP_STACK_ID_LATEST) : send_snapshot(ring, registers);
}
