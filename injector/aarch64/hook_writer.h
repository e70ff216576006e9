/* Writes the code of one hook into a bundle. Context: one thread at a time. */
#pragma once

#include "injector/aarch64/decoder.h"
#include "injector/hooks/bundle_writer.h"

/* The instructions that run from the bundle: from `start`, which the patch replaces, up to `end`. */
struct lp_displaced {
    uint64_t entry; /* of the function; a landing pad there comes before `start` */
    uint64_t start, end;
};

/* Whether an indirect call may land on it where BTI is in force. One that signs the return address serves too. */
bool lp_is_landing_pad(uint32_t word);

/* Adds the thunk, and the patch that jumps to it. pre: no instruction is a call or is fixed. */
void lp_bundle_add_hook(struct lp_bundle_writer *writer, const struct lp_machine_code *code,
                        const struct lp_patch_job *job, struct lp_displaced displaced);
