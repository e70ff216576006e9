/* Finds the functions that would notice a stub in place of their caller.
 * Ownership: borrows the decoder. Context: one thread at a time. */
#pragma once

#include "decoder.h"
#include "injector/hooks/patcher.h"
#include "symbolizer/frame_table.h"

struct lp_return_use {
    struct lp_decoder *decoder;
    struct lp_frame_table *frames; /* or NULL */
    struct lp_map verdicts;        /* by address */
    unsigned depth;                /* of the tail calls that are being followed */
};

void lp_return_use_init(struct lp_return_use *use, struct lp_decoder *decoder, int fd);
void lp_return_use_deinit(struct lp_return_use *use);

/* Why the function must not be called by a stub, or NULL. */
const char *lp_return_use_refusal(struct lp_return_use *use, const struct lp_patch_job *job);

/* Each processor has its own of these three. */
bool lp_is_entered_by_call(const struct lp_return_use *use, uint64_t address);
bool lp_reads_return_address(struct lp_return_use *use, const struct lp_range *function);
bool lp_hands_return_address_on(struct lp_return_use *use, const struct lp_range *function);

/* The rest is for them. Whether a jump there, or through that slot, would show the stub to a function that looks at it.
 */
bool lp_code_minds_caller(struct lp_return_use *use, uint64_t address);
bool lp_import_minds_caller(const struct lp_return_use *use, uint64_t slot);

/* Register values from which the unwind tables' answer shows what it is relative to. */
#define LP_MADE_UP_SP ((uint64_t)1 << 36)
#define LP_MADE_UP_FP ((uint64_t)2 << 36)
#define LP_MADE_UP_LINK ((uint64_t)3 << 36)

/* Where the return address is at `pc`, by those: 0 if the tables do not say, and UINT64_MAX if there is none. */
uint64_t lp_return_slot(const struct lp_return_use *use, uint64_t pc);
