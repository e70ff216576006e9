#include "agent/linux/leaks/frames.h"

#include "agent/linux/module.h"
#include "agent/linux/next.h"
#include "agent/modules.h"
#include "agent/thread.h"
#include "agent/unwind/cfi.h"
#include "machine.h"
#include "stubs.h"

struct lp_frame_cursor lp_frame_of_caller(uintptr_t frame) {
    return (struct lp_frame_cursor){.pc = lp_true_return_address(lp_word_at(frame + LP_FRAME_RETURN_ADDRESS)) - 1,
                                    .sp = lp_caller_sp(frame),
                                    .fp = lp_word_at(frame),
                                    .home = lp_self.home};
}

struct lp_frame_cursor lp_frame_of_context(const ucontext_t *context, struct lp_range home) {
    struct lp_registers registers;
    lp_registers_of_context(context, &registers);
    return (struct lp_frame_cursor){.pc = registers.pc,
                                    .sp = registers.values[LP_DWARF_SP],
                                    .fp = registers.values[LP_DWARF_FP],
                                    .link = LP_HAS_LINK_REGISTER ? registers.values[LP_DWARF_RETURN_ADDRESS] : 0,
                                    .home = home};
}

static bool is_on_stack(const struct lp_frame_cursor *at, uintptr_t cfa) {
    if (lp_range_has(at->home, at->sp))
        return cfa >= at->sp && cfa <= at->home.end;
    return cfa - at->sp <= LP_SMALL_PAGE && lp_os_can_read(cfa - 1);
}

/* Leaves `*value` alone if the register has not been saved. */
static bool restore(const struct lp_frame_cursor *at, struct lp_cfi_register saved, uintptr_t cfa, uintptr_t *value) {
    uintptr_t slot = cfa + (uintptr_t)saved.offset;
    if (saved.place != LP_CFI_AT_OFFSET || !lp_range_has((struct lp_range){at->sp - LP_RED_ZONE, cfa}, slot))
        return saved.place == LP_CFI_UNCHANGED;
    *value = lp_word_at(slot);
    return true;
}

static bool read_word(void *unused, uint64_t address, uint64_t *ret) {
    (void)unused;
    if (address % sizeof *ret != 0 || !lp_os_can_read(address))
        return false;
    *ret = lp_word_at(address);
    return true;
}

enum lp_frame_outcome lp_leave_frame(struct lp_frame_cursor *at, struct lp_frame_layout *ret) {
    struct lp_unwind_tables tables;
    struct lp_frame_entry entry;
    struct lp_cfi_row row;
    if (!lp_module_tables(at->pc, &lp_self.thread->events, &tables) || !lp_eh_frame_find(&tables, at->pc, &entry))
        return lp_is_bare_signal_frame(at->sp, at->fp, read_word, NULL) ? LP_FRAME_IS_COMPLEX : LP_FRAME_IS_LAST;
    if (!lp_cfi_row_at(&entry, at->pc, &row) || row.cfa_expression.start ||
        (row.cfa_register != LP_DWARF_FP && row.cfa_register != LP_DWARF_SP))
        return LP_FRAME_IS_COMPLEX;
    uintptr_t cfa = (row.cfa_register == LP_DWARF_FP ? at->fp : at->sp) + row.cfa_offset;
    uintptr_t return_address = at->link, fp = at->fp;
    if (row.registers[LP_CFI_RETURN_ADDRESS].place == LP_CFI_UNDEFINED || !is_on_stack(at, cfa) ||
        (cfa == at->sp && !at->link))
        return LP_FRAME_IS_LAST;
    if (!restore(at, row.registers[LP_CFI_RETURN_ADDRESS], cfa, &return_address) ||
        !restore(at, row.registers[LP_CFI_FP], cfa, &fp))
        return LP_FRAME_IS_COMPLEX;
    *ret = (struct lp_frame_layout){.function = entry.code.start,
                                    .below = {at->sp, cfa + (uintptr_t)row.lowest_save},
                                    .above = {cfa + (uintptr_t)row.highest_save + sizeof cfa, cfa}};
    *at = (struct lp_frame_cursor){lp_true_return_address(return_address) - 1, cfa, fp, .home = at->home};
    return LP_FRAME_LEFT;
}

bool lp_is_libc_code(uintptr_t pc) {
    struct lp_module module;
    return lp_module_at(pc, &module) && module.object == lp_next.libc;
}

/* The first thread's stack ends at its top, and any other's in libc. A program that has no tables at all tells nothing
 * either way. */
bool lp_may_be_on_inner_stack(struct lp_frame_cursor at) {
    enum {
        NEAR_TOP = 64
    };
    struct lp_frame_layout frame;
    enum lp_frame_outcome outcome;
    bool has_tables = false;
    while ((outcome = lp_leave_frame(&at, &frame)) == LP_FRAME_LEFT)
        has_tables = has_tables || !(lp_is_agent_code(frame.function) || lp_is_libc_code(frame.function));
    return outcome == LP_FRAME_IS_LAST && has_tables && at.home.end - at.sp > NEAR_TOP && !lp_is_libc_code(at.pc);
}
