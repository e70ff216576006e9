/* Which frames of an x86-64 function table have a compact rule. */
#include "agent/unwind/rule.h"

#include "dwarf_registers.h"
#include "pe_frames.h"
#include "rule_layout.h"

lp_rule lp_rule_learn(const struct lp_unwind_tables *tables, uintptr_t pc, bool is_exact) {
    struct lp_pe_frame frame;
    if (!lp_pe_frame_at(&tables->pe, (uint32_t)(pc - tables->range.start), is_exact, &frame))
        return LP_RULE_NO_ENTRY;
    uint8_t base = frame.return_address.base;
    int64_t cfa = (int64_t)frame.return_address.offset + (int64_t)sizeof pc;
    bool saves_fp = frame.saved >> LP_DWARF_FP & 1;
    struct lp_pe_place fp = frame.places[LP_DWARF_FP];
    if (frame.is_interrupted || (base != LP_DWARF_SP && base != LP_DWARF_FP) ||
        (saves_fp && (fp.base != base || fp.offset == cfa)))
        return LP_RULE_COMPLEX;
    return lp_rule_make(base == LP_DWARF_SP ? LP_RULE_FROM_SP : LP_RULE_FROM_FP, (uint64_t)cfa,
                        saves_fp ? (uint64_t)(cfa - fp.offset) : 0);
}
