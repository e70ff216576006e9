/* The stubs' unwind information takes the signature off a return address by its width, which is the kernel's choice. It
 * is built for addresses of 48 bits, and corrected in memory where they have fewer. */
#include "agent/linux/module.h"
#include "hooked_call.h"
#include "stubs.h"

static bool overwrite_byte(const struct lp_module *module, uintptr_t address, uintptr_t value) {
    uintptr_t aligned = address & -sizeof address, shift = (address - aligned) * 8;
    return lp_module_overwrite(module, (const uintptr_t *)aligned,
                               (lp_word_at(aligned) & ~((uintptr_t)0xff << shift)) | value << shift);
}

bool lp_stubs_prepare(void) {
    static const uint8_t EXPRESSION[] = {LP_UNSIGNED_LINK}, SHIFTS[] = {LP_UNSIGNED_LINK_SHIFTS};
    static bool is_done;
    uintptr_t unused_bits = (uintptr_t)__builtin_clzll(lp_unsigned_address(UINT64_MAX >> EXPRESSION[SHIFTS[0]]));
    struct lp_module agent;
    if (is_done || unused_bits == EXPRESSION[SHIFTS[0]])
        return true;
    if (!lp_module_at((uintptr_t)lp_stubs, &agent))
        return false;
    uintptr_t at = lp_eh_frame_start(lp_module_segment(&agent, PT_GNU_EH_FRAME));
    for (uintptr_t end = lp_module_segment_at(&agent, at, PF_R).end; at + sizeof EXPRESSION <= end; at++)
        if (lp_word_at(at) == lp_word_at((uintptr_t)EXPRESSION) &&
            !(overwrite_byte(&agent, at + SHIFTS[0], unused_bits) &&
              overwrite_byte(&agent, at + SHIFTS[1], unused_bits)))
            return false;
    return is_done = true;
}
