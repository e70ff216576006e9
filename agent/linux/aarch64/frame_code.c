#include "agent/linux/aarch64/frame_code.h"

#include "instructions.h"
#include "rule_layout.h"

enum {
    FP = 29,
    LINK = 30,
    SP = 31,
    STRETCH_MAX = 24 * LP_INSTRUCTION_SIZE
};

/* What a run of instructions has done. Places count from its first stack pointer. */
struct run {
    uint64_t sp, fp_slot, link_slot;
    bool has_fp, has_link; /* it has loaded or stored them there */
};

static uint32_t word_at(uintptr_t address) {
    return *(const uint32_t *)address;
}

static bool is_branch(uint32_t word) {
    return (word & 0x1c000000) == 0x14000000 && word >> 24 != 0xd5; /* not the hints, which sign and check */
}

static void note_slot(struct run *run, uint32_t number, uint64_t slot) {
    if (number == FP)
        *run = (struct run){run->sp, slot, run->link_slot, true, run->has_link};
    else if (number == LINK)
        *run = (struct run){run->sp, run->fp_slot, slot, run->has_fp, true};
}

/* Follows a load or a store at the stack pointer. `direction` is 1 for the first, if its registers are to be noted. */
static bool follow_transfer(struct run *run, uint32_t word, uint32_t direction) {
    bool is_pair = (word & 0x3a0003e0) == 0x280003e0, is_indexed = (word & 0x3b2007e0) == 0x380007e0;
    bool is_vector = word >> 26 & 1;
    if (!is_pair && !is_indexed && (word & 0xff8003e0) != 0xf90003e0)
        return false;
    uint64_t size = is_vector ? 4U << (word >> 30) : word >> 31 ? 8 : 4;
    uint64_t offset = is_pair      ? lp_a64_field(word, 15, 7) * size
                      : is_indexed ? lp_a64_field(word, 12, 9)
                                   : (uint64_t)(word >> 10 & 0xfff) * 8;
    bool moves = is_pair ? word >> 23 & 1 : is_indexed, moves_after = moves && !(word >> (is_pair ? 24 : 11) & 1);
    uint64_t slot = run->sp + (moves_after ? 0 : offset);
    run->sp += moves ? offset : 0;
    if (!is_vector && (word >> 22 & 1) == direction) {
        note_slot(run, word & 31, slot);
        note_slot(run, is_pair ? word >> 10 & 31 : 0, slot + size);
    }
    return true;
}

/* False if the instruction may change one of the three registers in some other way. */
static bool follow(struct run *run, uint32_t word, uint32_t direction) {
    if ((word & 0xbf8003ff) == 0x910003ff) { /* add or sub sp, sp, ... */
        uint64_t amount = (uint64_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);
        run->sp += word >> 30 & 1 ? -amount : amount;
        return true;
    }
    bool is_hint = (word & 0xfffff01f) == 0xd503201f, sets_flags_only = (word & 0x2400001f) == 0x2000001f;
    return follow_transfer(run, word, direction) || is_hint || sets_flags_only || (word & 31) < FP ||
           ((word & 31) == FP && run->has_fp && !direction);
}

/* The frame reaches from `sp` up to `top`. */
static lp_rule rule_of(const struct run *run, uint64_t sp, uint64_t top) {
    if (!run->has_link)
        return run->has_fp ? 0 : lp_rule_make(LP_RULE_LEAF, top - sp, 0, false);
    bool fits = !run->has_fp || run->fp_slot + 8 == run->link_slot;
    return fits ? lp_rule_make(LP_RULE_FROM_SP, top - sp, top - run->link_slot, run->has_fp) : 0;
}

/* A jump may also lead to a case of a switch or to the function's cold part. A tail call follows a frame's end. */
static bool ends_function(struct lp_range function, uintptr_t at) {
    uint32_t word = word_at(at);
    if (word == 0xd65f03c0 || (word & ~0x400U) == 0xd65f0bff) /* ret, retaa and retab */
        return true;
    bool is_jump = word >> 26 == 5 ? !lp_range_has(function, at + lp_a64_field(word, 0, 26) * LP_INSTRUCTION_SIZE)
                                   : (word & 0xfffffc1f) == 0xd61f0000;
    struct run before = {0};
    for (uintptr_t back = at; is_jump && !before.sp && back > function.start && at - back < STRETCH_MAX;) {
        back -= LP_INSTRUCTION_SIZE;
        is_jump = !is_branch(word_at(back)) && follow(&before, word_at(back), 1);
    }
    return is_jump && (int64_t)before.sp > 0;
}

lp_rule lp_rule_of_epilogue(struct lp_range function, uintptr_t pc) {
    struct run run = {0};
    for (uintptr_t at = pc; at + LP_INSTRUCTION_SIZE <= function.end && at - pc < STRETCH_MAX;
         at += LP_INSTRUCTION_SIZE) {
        if (is_branch(word_at(at)))
            return ends_function(function, at) ? rule_of(&run, 0, run.sp) : 0;
        if (!follow(&run, word_at(at), 1))
            return 0;
    }
    return 0;
}

lp_rule lp_rule_of_prologue(struct lp_range function, uintptr_t pc) {
    uintptr_t at = pc;
    while (at > function.start && pc - at < STRETCH_MAX && !is_branch(word_at(at - LP_INSTRUCTION_SIZE)))
        at -= LP_INSTRUCTION_SIZE;
    struct run run = {0};
    for (; at < pc; at += LP_INSTRUCTION_SIZE)
        if (!follow(&run, word_at(at), 0))
            return 0;
    return (int64_t)run.sp < 0 ? rule_of(&run, run.sp, 0) : 0;
}
