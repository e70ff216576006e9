#include "profiler/collect/address_space.h"

#include <string.h>

#include "dwarf_registers.h"

enum {
    AGENT_FRAME = UINT32_MAX
};

void lp_address_space_deinit(struct lp_address_space *space) {
    LP_VECTOR_DEINIT(&space->mappings);
    lp_map_deinit(&space->frame_of_pc);
}

static void unload_range(struct lp_address_space *space, uint64_t start, uint64_t end) {
    size_t kept = 0;
    LP_VECTOR_EACH (mapping, &space->mappings)
        if (mapping->end <= start || mapping->start >= end)
            space->mappings.items[kept++] = *mapping;
    space->mappings.count = kept;
    lp_map_deinit(&space->frame_of_pc);
}

void lp_address_space_load(struct lp_address_space *space, struct lp_mapping mapping) {
    unload_range(space, mapping.start, mapping.end);
    LP_VECTOR_PUSH(&space->mappings, mapping);
}

void lp_address_space_unload(struct lp_address_space *space, uint64_t start) {
    unload_range(space, start, start + 1);
}

struct lp_mapping *lp_address_space_mapping(const struct lp_address_space *space, uint64_t address) {
    LP_VECTOR_EACH (mapping, &space->mappings)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}

static uint32_t find_frame(struct lp_address_space *space, uint64_t pc) {
    if (pc == LP_PC_TRUNCATED)
        return LP_MARKER_TRUNCATED;
    const struct lp_mapping *mapping = lp_address_space_mapping(space, pc);
    if (mapping)
        return mapping->is_agent ? AGENT_FRAME : lp_code_index_frame(space->index, mapping->module, pc - mapping->bias);
    if (!space->generated_module)
        space->generated_module = lp_code_index_generated_module(space->index);
    return lp_code_index_frame(space->index, space->generated_module, pc);
}

uint32_t lp_address_space_frame(struct lp_address_space *space, uint64_t pc) {
    uint32_t frame = find_frame(space, pc);
    return frame == AGENT_FRAME ? 0 : frame;
}

uint32_t lp_address_space_call(struct lp_address_space *space, uint32_t caller, uint64_t pc) {
    uint32_t frame = (uint32_t)lp_map_get(&space->frame_of_pc, pc);
    if (!frame) {
        frame = find_frame(space, pc);
        lp_map_put(&space->frame_of_pc, pc, frame);
    }
    return frame == AGENT_FRAME ? caller : lp_code_index_stack(space->index, caller, frame);
}

struct stack_copy {
    const struct lp_snapshot_record *snapshot;
    size_t size;
};

static bool read_stack(void *context, uint64_t address, uint64_t *ret) {
    const struct stack_copy *copy = context;
    uint64_t offset = address - copy->snapshot->address;
    if (offset >= copy->size || copy->size - offset < sizeof *ret)
        return false;
    memcpy(ret, copy->snapshot->bytes + offset, sizeof *ret);
    return true;
}

static int compare_offset(const void *offset, const void *moved) {
    return LP_COMPARE(*(const uint64_t *)offset, ((const struct lp_moved_instruction *)moved)->offset);
}

/* Where an instruction was before a hook moved it; 0 for one of the hook's own. */
static uint64_t original_pc(const struct lp_address_space *space, uint64_t pc) {
    LP_VECTOR_EACH (mapping, &space->mappings) {
        uint64_t offset = pc - mapping->bundle;
        if (!mapping->plan || offset >= mapping->plan->bundle_size)
            continue;
        const struct lp_moved_instruction *moved =
            bsearch(&offset, mapping->plan->moved, mapping->plan->moved_count, sizeof *moved, compare_offset);
        return moved ? mapping->bias + moved->address : 0;
    }
    return pc;
}

/* Fills `pcs` from the innermost frame out, and returns how many there are. */
static size_t unwind(struct lp_address_space *space, struct stack_copy *copy, uint64_t pcs[LP_STACK_DEPTH_MAX + 1]) {
    const struct lp_registers *sent = &copy->snapshot->registers;
    struct lp_frame_registers registers = {.known = sent->known, .pc = sent->pc, .pc_is_exact = true};
    _Static_assert(sizeof registers.values == sizeof sent->values, "the two kinds of register set differ");
    memcpy(registers.values, sent->values, sizeof registers.values);

    size_t count = 0;
    enum lp_frame_step step = LP_FRAME_STEPPED;
    while (step == LP_FRAME_STEPPED && registers.pc && count < LP_STACK_DEPTH_MAX) {
        uint64_t original = registers.pc_is_exact ? original_pc(space, registers.pc) : registers.pc;
        if (!original)
            break;
        registers.pc = original;
        uint64_t pc = registers.pc - !registers.pc_is_exact;
        const struct lp_mapping *mapping = lp_address_space_mapping(space, pc);
        struct lp_frame_table *table = mapping ? lp_code_index_frame_table(space->index, mapping->module) : NULL;
        pcs[count++] = pc;
        step = lp_frame_table_step(table, mapping ? mapping->bias : 0, &(struct lp_frame_memory){read_stack, copy},
                                   &registers);
    }
    /* The loader's entry point has no tables, but its frame is the last thing on the stack. */
    bool is_at_top = registers.values[LP_DWARF_SP] - copy->snapshot->top + 4 * sizeof(uint64_t) <= 4 * sizeof(uint64_t);
    if (step != LP_FRAME_OUTERMOST && registers.pc && !is_at_top)
        pcs[count++] = LP_PC_TRUNCATED;
    return count;
}

uint32_t lp_address_space_unwind(struct lp_address_space *space, const struct lp_snapshot_record *snapshot,
                                 size_t size) {
    uint64_t pcs[LP_STACK_DEPTH_MAX + 1];
    if (snapshot->registers.pc && !original_pc(space, snapshot->registers.pc))
        return LP_MARKER_LIMPET;
    uint32_t stack = 0;
    for (size_t count = unwind(space, &(struct stack_copy){snapshot, size}, pcs); count > 0; count--)
        stack = lp_address_space_call(space, stack, pcs[count - 1]);
    return stack;
}
