/* Writes the code of one hook into a bundle. Context: one thread at a time. */
#pragma once

#include "injector/hooks/bundle_writer.h"
#include "injector/x86_64/decoder.h"

/* The instructions at a function's entry that must run from the bundle instead. */
struct lp_displaced {
    LP_VECTOR(struct lp_instruction) instructions;
    uint64_t start, end;
};

enum {
    LP_JUMP_SIZE = 5,
    LP_SHORT_JUMP_SIZE = 2
};

/* Adds the thunk, and a jump to it at `jump_at`. If that is not the function's start, a short jump there leads to it.
 * pre: a call is the last instruction, and a jump to one of the others lands on its first byte. */
void lp_bundle_add_hook(struct lp_bundle_writer *writer, const struct lp_machine_code *code,
                        const struct lp_patch_job *job, const struct lp_displaced *displaced, uint64_t jump_at);
