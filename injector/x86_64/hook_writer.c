#include "injector/x86_64/hook_writer.h"

#include <string.h>

#include "thunk.h"

enum {
    RET = 0xc3,
    JMP = 0xe9,
    SHORT_JMP = 0xeb
};

/* push %rax; push %rax; lea ...(%rip), %rax, and then mov %rax, 8(%rsp); pop %rax */
static const uint8_t PUSH_START[] = {0x50, 0x50, 0x48, 0x8d, 0x05}, PUSH_END[] = {0x48, 0x89, 0x44, 0x24, 0x08, 0x58};

/* The instructions after the first of that, and those of a thunk. */
static const struct lp_stand_in PUSH_STEPS[] = {{0, 1, 8}, {0, 2, 16}, {0, 9, 16}, {0, 14, 16}, {0, 15, 8}},
                                THUNK_STEPS[] = {{0, 0, 0, true}, {0, 6}, {0, 8}, {0, 12, -8}};

static void note_steps(struct lp_bundle_writer *writer, uint64_t address, const struct lp_stand_in *steps,
                       size_t count) {
    for (const struct lp_stand_in *step = steps; step < steps + count; step++)
        LP_VECTOR_PUSH(&writer->stand_ins,
                       {address, lp_bundle_here(writer) + step->offset, step->pushed, step->begins_hook});
}

/* `rest` is how many bytes of the instruction follow it. */
static void put_module_reference(struct lp_bundle_writer *writer, uint64_t target, size_t rest) {
    LP_VECTOR_PUSH(&writer->fixups, lp_bundle_here(writer));
    lp_buffer_put_fixed(&writer->bytes, target - (lp_bundle_here(writer) + 4 + rest), 4);
}

static void put_jump(struct lp_bundle_writer *writer, uint64_t target) {
    lp_buffer_put_fixed(&writer->bytes, JMP, 1);
    put_module_reference(writer, target, 0);
}

static void put_copy(struct lp_bundle_writer *writer, const struct lp_instruction *instruction) {
    size_t before = instruction->reference_at ? instruction->reference_at : instruction->size;
    lp_buffer_put(&writer->bytes, instruction->bytes, before);
    if (!instruction->reference_at)
        return;
    size_t rest = instruction->size - before - 4;
    put_module_reference(writer, instruction->target, rest);
    lp_buffer_put(&writer->bytes, instruction->bytes + before + 4, rest);
}

/* The callee must return into the module, whose unwind tables know the place. So the call becomes a push and a jump. */
static void put_call(struct lp_bundle_writer *writer, const struct lp_instruction *call) {
    note_steps(writer, call->address, PUSH_STEPS, LP_COUNT(PUSH_STEPS));
    lp_buffer_put(&writer->bytes, PUSH_START, sizeof PUSH_START);
    put_module_reference(writer, call->address + call->size, 0);
    lp_buffer_put(&writer->bytes, PUSH_END, sizeof PUSH_END);
    if (call->kind == LP_INSTRUCTION_CALL) {
        put_jump(writer, call->target);
        return;
    }
    size_t form = lp_bundle_here(writer) + call->opcode_at + 1U;
    put_copy(writer, call);
    writer->bytes.bytes[form] ^= 0x10 ^ 0x20; /* ff /2 is a call, and ff /4 a jump */
}

static void put_branch(struct lp_bundle_writer *writer, const struct lp_instruction *branch,
                       const struct lp_displaced *displaced) {
    const uint8_t *opcode = branch->bytes + branch->opcode_at;
    if (branch->kind == LP_INSTRUCTION_JUMP)
        lp_buffer_put_fixed(&writer->bytes, JMP, 1);
    else
        lp_buffer_put(&writer->bytes, (uint8_t[]){0x0f, 0x80 | (opcode[opcode[0] == 0x0f] & 0x0f)}, 2);
    if (branch->target < displaced->start || branch->target >= displaced->end)
        put_module_reference(writer, branch->target, 0);
    else
        lp_buffer_put_fixed(&writer->bytes, 0, 4); /* for link_branches() */
}

static bool is_branch(const struct lp_instruction *instruction) {
    return instruction->kind == LP_INSTRUCTION_JUMP || instruction->kind == LP_INSTRUCTION_BRANCH;
}

/* `moved` has an entry for each instruction. */
static void link_branches(struct lp_bundle_writer *writer, const struct lp_displaced *displaced,
                          const struct lp_moved_instruction *moved) {
    for (size_t from = 0; from < displaced->instructions.count; from++) {
        const struct lp_instruction *branch = &displaced->instructions.items[from];
        uint32_t end = (uint32_t)moved[from].offset + LP_JUMP_SIZE + (branch->kind == LP_INSTRUCTION_BRANCH);
        for (size_t to = 0; is_branch(branch) && to < displaced->instructions.count; to++)
            if (moved[to].address == branch->target)
                memcpy(writer->bytes.bytes + end - 4, &(uint32_t){(uint32_t)moved[to].offset - end}, 4);
    }
}

static void put_body(struct lp_bundle_writer *writer, const struct lp_displaced *displaced) {
    size_t first = writer->moved.count;
    bool goes_on = true;
    LP_VECTOR_EACH (instruction, &displaced->instructions) {
        bool is_call = instruction->kind == LP_INSTRUCTION_CALL || instruction->kind == LP_INSTRUCTION_INDIRECT_CALL;
        lp_bundle_note_moved(writer, instruction->address, true);
        if (is_call)
            put_call(writer, instruction);
        else if (is_branch(instruction))
            put_branch(writer, instruction, displaced);
        else
            put_copy(writer, instruction);
        goes_on = !is_call && !lp_never_falls_through(instruction);
    }
    link_branches(writer, displaced, &writer->moved.items[first]);
    if (goes_on) {
        lp_bundle_note_moved(writer, displaced->end, false);
        put_jump(writer, displaced->end);
    }
}

static void add_patch(struct lp_bundle_writer *writer, const struct lp_machine_code *code, uint64_t address,
                      uint64_t target, bool is_short) {
    struct lp_patch patch = {address, is_short ? 0 : (uint32_t)target, is_short ? LP_SHORT_JUMP_SIZE : LP_JUMP_SIZE,
                             .after = {is_short ? SHORT_JMP : JMP}};
    memcpy(patch.before, lp_machine_code_bytes(code, address).at, patch.size);
    memcpy(patch.after + 1, &(uint64_t){target - (address + patch.size)}, patch.size - 1);
    LP_VECTOR_PUSH(&writer->patches, patch);
}

/* `entry` is the offset of the word through which it calls. Returns its bytes. */
static uint8_t *put_thunk(struct lp_bundle_writer *writer, uint32_t entry) {
    uint32_t thunk = lp_bundle_here(writer), to_entry = entry - (thunk + LP_THUNK_CALL_SIZE);
    uint8_t thunk_code[LP_THUNK_SIZE] = LP_THUNK_CODE;
    memcpy(thunk_code + LP_THUNK_CALL_SIZE - sizeof to_entry, &to_entry, sizeof to_entry);
    lp_buffer_put(&writer->bytes, thunk_code, sizeof thunk_code);
    return writer->bytes.bytes + thunk;
}

/* It begins like any thunk, but returns where that would go on to a stub. */
static void put_heap_thunk(struct lp_bundle_writer *writer, struct lp_heap_role role, uint64_t address) {
    note_steps(writer, address, THUNK_STEPS, LP_COUNT(THUNK_STEPS) - 1);
    uint8_t *thunk = put_thunk(writer, offsetof(struct lp_bundle, heap_entry));
    thunk[LP_THUNK_CALL_SIZE + LP_SHORT_JUMP_SIZE] = RET;
    memcpy(thunk + LP_THUNK_SIZE - sizeof role, &role, sizeof role);
}

void lp_bundle_add_hook(struct lp_bundle_writer *writer, const struct lp_machine_code *code,
                        const struct lp_patch_job *job, const struct lp_displaced *displaced, uint64_t jump_at) {
    uint32_t thunk = lp_bundle_begin_hook(writer, job);
    if (!(job->label.flags & LP_HOOK_SKIPS_CALL)) {
        note_steps(writer, displaced->start, THUNK_STEPS, LP_COUNT(THUNK_STEPS));
        put_thunk(writer, offsetof(struct lp_bundle, entry));
    }
    if (job->heap.action)
        put_heap_thunk(writer, job->heap, displaced->start);
    put_body(writer, displaced);
    add_patch(writer, code, jump_at, thunk, false);
    if (jump_at != displaced->start)
        add_patch(writer, code, displaced->start, jump_at, true);
}
