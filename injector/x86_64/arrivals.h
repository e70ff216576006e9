/* Finds what jumps into a stretch of code. Decoding a whole binary would take seconds, so it looks for bytes that could
 * be such a jump, and decodes only the functions in which it finds some.
 * Ownership: borrows the decoder. Context: one thread at a time. */
#pragma once

#include "injector/hooks/patcher.h"
#include "injector/x86_64/decoder.h"

/* How far from a function's entry the questions may reach. */
enum {
    LP_ARRIVAL_REACH = 256
};

struct lp_arrival {
    uint64_t target, source;
    bool is_jump; /* otherwise it is a call, or the address is taken: it could then come from anywhere */
};

struct lp_arrivals {
    struct lp_decoder *decoder;
    LP_VECTOR(struct lp_arrival) far; /* by target */
};

void lp_arrivals_init(struct lp_arrivals *arrivals, struct lp_decoder *decoder, const struct lp_patch_job *jobs,
                      size_t count);
void lp_arrivals_deinit(struct lp_arrivals *arrivals);

/* The span that holds the opcodes of all that arrives in `targets`: empty if nothing does, and everything if its source
 * cannot be told. Sources outside `sources` are ignored. */
struct lp_range lp_arrivals_into(struct lp_arrivals *arrivals, struct lp_range targets, struct lp_range sources);

/* Where the bytes would jump to, if they are a direct jump with its opcode at `address`; or 0. */
static inline uint64_t lp_jump_target(const uint8_t *bytes, size_t left, uint64_t address) {
    if (left >= 2 && ((bytes[0] & 0xf0) == 0x70 || (bytes[0] & 0xfc) == 0xe0 || bytes[0] == 0xeb))
        return address + 2 + (uint64_t)(int8_t)bytes[1];
    if (left >= 5 && bytes[0] == 0xe9)
        return lp_reference_target(bytes + 1, address + 1);
    return left >= 6 && bytes[0] == 0x0f && (bytes[1] & 0xf0) == 0x80 ? lp_reference_target(bytes + 2, address + 2) : 0;
}
