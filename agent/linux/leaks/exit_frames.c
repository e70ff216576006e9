#include "agent/linux/leaks/exit_frames.h"

#include "agent/linux/dynamic.h"
#include "agent/linux/next.h"
#include "agent/modules.h"
#include "agent/unwind/cfi.h"
#include "machine.h"

struct climb {
    uintptr_t return_address, sp, fp;
    uintptr_t function;           /* of the frame that was left last */
    struct lp_range below, above; /* its locals, on either side of the registers that it has saved */
};

static bool leave_frame(struct climb *at, struct lp_ring *ring) {
    struct lp_unwind_tables tables;
    struct lp_frame_entry entry;
    struct lp_cfi_row row;
    uintptr_t pc = at->return_address - 1;
    if (!lp_module_tables(pc, ring, &tables) || !lp_eh_frame_find(&tables, pc, &entry) ||
        !lp_cfi_row_at(&entry, pc, &row) || row.cfa_expression.start)
        return false;
    uintptr_t cfa = (row.cfa_register == LP_DWARF_FP ? at->fp : at->sp) + row.cfa_offset;
    struct lp_range below = {at->sp, cfa + (uintptr_t)row.lowest_save};
    struct lp_range above = {cfa + (uintptr_t)row.highest_save + sizeof cfa, cfa};
    struct lp_cfi_register fp = row.registers[LP_CFI_FP], return_address = row.registers[LP_CFI_RETURN_ADDRESS];
    if (return_address.place != LP_CFI_AT_OFFSET || cfa - at->sp > LP_SMALL_PAGE)
        return false;
    *at = (struct climb){lp_unsigned_address(lp_word_at(cfa + (uintptr_t)return_address.offset)),
                         cfa,
                         fp.place == LP_CFI_AT_OFFSET ? lp_word_at(cfa + (uintptr_t)fp.offset) : at->fp,
                         entry.code.start,
                         below,
                         above};
    return true;
}

void lp_leave_exit_frames_out(struct lp_roots *roots, uintptr_t frame, struct lp_ring *ring) {
    struct climb at = {lp_word_at(frame + LP_FRAME_RETURN_ADDRESS), lp_caller_sp(frame), lp_word_at(frame)};
    if (!leave_frame(&at, ring))
        return;
    struct climb handler_loop = at;
    if (!leave_frame(&at, ring) || (at.function != (uintptr_t)lp_object_function(lp_next.libc, "exit") &&
                                    at.function != (uintptr_t)lp_object_function(lp_next.libc, "quick_exit")))
        return;
    const struct lp_range locals[] = {handler_loop.below, handler_loop.above, at.below, at.above};
    for (size_t i = 0; i < LP_COUNT(locals); i++)
        lp_roots_add_hole(roots, locals[i]);
}
