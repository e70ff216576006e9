/* Where A64 code leaves its function (injector/hooks/tail_calls.h). */
#include "injector/aarch64/decoder.h"
#include "injector/hooks/tail_calls.h"

lp_exits lp_find_exits(const struct lp_machine_code *code, const struct lp_range *function) {
    lp_exits exits = {0};
    uint32_t sums = 0; /* a bit for each register that has got the sum of two, as for a switch, since the last branch */
    for (uint64_t at = function->start; at < function->end; at += LP_INSTRUCTION_SIZE) {
        struct lp_instruction each = lp_instruction_at(code, at);
        bool is_add = each.word >> 24 == 0x8b;
        bool is_br = (each.word & 0xfefff000) == 0xd61f0000; /* with or without authentication */
        bool is_blr = each.kind == LP_INSTRUCTION_CALL && each.word >> 26 != 0x25;
        if (is_blr || (is_br && !(sums >> (each.word >> 5 & 31) & 1)))
            LP_VECTOR_PUSH(&exits, {.address = at, .is_jump = is_br});
        else if (each.kind == LP_INSTRUCTION_CALL ||
                 (lp_is_direct_jump(&each) && !lp_range_holds(function, each.target)))
            LP_VECTOR_PUSH(&exits, {.address = at, .target = each.target, .is_jump = lp_is_direct_jump(&each)});
        if (is_add)
            sums |= 1U << lp_first_register(&each);
        else if (lp_is_direct_jump(&each) || each.kind == LP_INSTRUCTION_CALL || each.kind == LP_INSTRUCTION_LAST)
            sums = 0;
    }
    return exits;
}
