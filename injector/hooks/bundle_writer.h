/* Puts a bundle together (wire/patches.h). Ownership: a zeroed one is empty. Context: one thread at a time. */
#pragma once

#include "base/buffer.h"
#include "injector/hooks/patcher.h"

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

static inline uint32_t lp_bundle_here(const struct lp_bundle_writer *writer) {
    return (uint32_t)writer->bytes.size;
}

/* Writes the label, and returns where the thunk is to follow. */
uint32_t lp_bundle_begin_hook(struct lp_bundle_writer *writer, const struct lp_patch_job *job);

/* What follows stands for the module's instruction at `address`. With `is_copy`, a thread that is there may go on here.
 */
void lp_bundle_note_moved(struct lp_bundle_writer *writer, uint64_t address, bool is_copy);

/* Hands all that was written over to the plan. */
void lp_bundle_finish(struct lp_bundle_writer *writer, const struct lp_machine_code *code, struct lp_hook_plan *plan);

/* Each system has its own. Appends the unwind tables for all the stand-ins, for the program's own unwinder, and returns
 * the offset of their index. */
uint32_t lp_bundle_put_frames(struct lp_bundle_writer *writer, const struct lp_machine_code *code);
