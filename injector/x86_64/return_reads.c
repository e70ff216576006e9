/* How x86-64 code gets at its return address (injector/hooks/return_use.h). */
#include <string.h>

#include "injector/hooks/return_use.h"
#include "injector/x86_64/arrivals.h"

static const uint64_t SP = LP_MADE_UP_SP, FP = LP_MADE_UP_FP;

/* The slot that the bytes load a whole register from, if they are such a move from the stack; or 0. */
static uint64_t loaded_slot(const uint8_t *at, size_t left) {
    if (left < 8 || (at[0] & 0xfb) != 0x48 || at[1] != 0x8b)
        return 0;
    uint8_t form = at[2] & 0xc7;
    if (form == 0x45)
        return at[3] == 8 ? FP + 8 : 0;
    if (at[3] != 0x24)
        return 0;
    return form == 0x04   ? SP
           : form == 0x44 ? SP + (uint64_t)(int8_t)at[4]
           : form == 0x84 ? SP + (uint64_t)lp_int32_at(at + 4)
                          : 0;
}

/* Where compiled code would fetch it from at `at`, or 0. A realigned frame keeps a copy in the usual place. */
static uint64_t likely_slot(const struct lp_return_use *use, const struct lp_range *function, uint64_t at) {
    static const uint8_t FRAME_SETUP[] = {0x55, 0x48, 0x89, 0xe5};
    uint64_t slot = lp_return_slot(use, at);
    if (slot)
        return slot > FP - SP / 2 && slot < FP + SP / 2 ? FP + 8 : slot;
    struct lp_cursor in = lp_machine_code_bytes(use->decoder->code, function->start);
    bool has_frame = in.at && memmem(in.at, LP_MIN(lp_cursor_left(&in), 8), FRAME_SETUP, sizeof FRAME_SETUP);
    return at == function->start ? SP : has_frame ? FP + 8 : 0;
}

bool lp_reads_return_address(struct lp_return_use *use, const struct lp_range *function) {
    struct lp_cursor in = lp_machine_code_bytes(use->decoder->code, function->start);
    uint64_t usual = 0; /* a function's frame mostly has one size, so the tables need not be asked at each load */
    for (uint64_t at = function->start; at < function->end && in.at < in.end; at++, in.at++) {
        uint64_t slot = loaded_slot(in.at, lp_cursor_left(&in));
        if (!slot || (usual > SP && slot != usual && slot != SP))
            continue;
        uint64_t here = likely_slot(use, function, at);
        usual = here > SP ? here : usual;
        if (slot == here && lp_may_be_opcode(use->decoder, at + 1))
            return true;
    }
    return false;
}

bool lp_hands_return_address_on(struct lp_return_use *use, const struct lp_range *function) {
    struct lp_cursor in = lp_machine_code_bytes(use->decoder->code, function->start);
    for (uint64_t at = function->start; at < function->end && in.at < in.end; at++, in.at++) {
        uint64_t target = lp_jump_target(in.at, lp_cursor_left(&in), at);
        bool minds = target ? !lp_range_holds(function, target) && lp_code_minds_caller(use, target)
                            : in.at[0] == 0xff && lp_code_minds_caller(use, at); /* a jump like a PLT entry's */
        if (minds && lp_may_be_opcode(use->decoder, at))
            return true;
    }
    return false;
}

bool lp_is_entered_by_call(const struct lp_return_use *use, uint64_t address) {
    uint64_t slot = lp_return_slot(use, address);
    return !slot || slot == SP;
}
