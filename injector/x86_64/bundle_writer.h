/* Puts a bundle together (wire/patches.h). Ownership: a zeroed one is empty. Context: one thread at a time. */
#pragma once

#include "base/buffer.h"
#include "injector/x86_64/decoder.h"
#include "wire/hook_plan.h"

/* The instructions at a function's entry that must run from the bundle instead. */
struct lp_displaced {
    LP_VECTOR(struct lp_instruction) instructions;
    uint64_t start, end;
};

/* An instruction of the bundle, and the place in the module where the thread would be without it. */
struct lp_stand_in {
    uint64_t address;
    uint32_t offset;
    int8_t pushed; /* how many bytes lower the stack pointer is than it would be there */
    bool begins_hook;
};

struct lp_bundle_writer {
    struct lp_buffer bytes;
    LP_VECTOR(uint32_t) fixups;
    LP_VECTOR(struct lp_patch) patches;
    LP_VECTOR(struct lp_moved_instruction) moved, copies; /* the second lacks the jumps back */
    LP_VECTOR(struct lp_stand_in) stand_ins;
};

enum {
    LP_JUMP_SIZE = 5,
    LP_SHORT_JUMP_SIZE = 2
};

/* Adds the thunk, and a jump to it at `jump_at`. If that is not the function's start, a short jump there leads to it.
 * pre: a call is the last instruction, and a jump to one of the others lands on its first byte. */
void lp_bundle_add_hook(struct lp_bundle_writer *writer, const struct lp_machine_code *code, struct lp_hook_label label,
                        const struct lp_displaced *displaced, uint64_t jump_at);

/* Hands all that was written over to the plan. */
void lp_bundle_finish(struct lp_bundle_writer *writer, const struct lp_machine_code *code, struct lp_hook_plan *plan);
