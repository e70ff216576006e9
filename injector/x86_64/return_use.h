/* Finds the functions that would notice a stub in place of their caller.
 * Ownership: borrows the decoder. Context: one thread at a time. */
#pragma once

#include "injector/x86_64/decoder.h"
#include "symbolizer/frame_table.h"

struct lp_return_use {
    struct lp_decoder *decoder;
    struct lp_frame_table *frames; /* or NULL */
    struct lp_map verdicts;        /* by address */
};

void lp_return_use_init(struct lp_return_use *use, struct lp_decoder *decoder, int fd);
void lp_return_use_deinit(struct lp_return_use *use);

/* Why the function must not be called by a stub, or NULL. */
const char *lp_return_use_refusal(struct lp_return_use *use, uint64_t address);
