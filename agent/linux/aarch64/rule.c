/* Which rows of arm64 call frame information have a compact rule. */
#include "agent/linux/aarch64/frame_code.h"
#include "agent/unwind/cfi.h"
#include "dwarf_registers.h"
#include "instructions.h"
#include "rule_layout.h"

static lp_rule rule_for_row(const struct lp_cfi_row *row) {
    struct lp_cfi_register fp = row->registers[LP_CFI_FP], link = row->registers[LP_CFI_RETURN_ADDRESS];
    bool is_from_sp = row->cfa_register == LP_DWARF_SP;
    if (link.place == LP_CFI_UNDEFINED)
        return LP_RULE_OUTERMOST;
    if (row->cfa_expression.start || row->registers[LP_CFI_SP].place != LP_CFI_UNCHANGED ||
        (!is_from_sp && row->cfa_register != LP_DWARF_FP))
        return LP_RULE_COMPLEX;
    if (link.place == LP_CFI_UNCHANGED && fp.place == LP_CFI_UNCHANGED && is_from_sp)
        return lp_rule_make(LP_RULE_LEAF, row->cfa_offset, 0, false);

    bool saves_fp = fp.place == LP_CFI_AT_OFFSET && (int64_t)fp.offset + 8 == link.offset;
    if (link.place != LP_CFI_AT_OFFSET || link.offset >= 0 || (!saves_fp && fp.place != LP_CFI_UNCHANGED))
        return LP_RULE_COMPLEX;
    return lp_rule_make(is_from_sp ? LP_RULE_FROM_SP : LP_RULE_FROM_FP, row->cfa_offset, -(uint64_t)link.offset,
                        saves_fp);
}

/* The table of glibc's lazy binding leaves out what the PLT has pushed, up to its last instruction. */
static void add_what_plt_pushed(struct lp_cfi_row *row) {
    struct lp_cfi_register *link = &row->registers[LP_CFI_RETURN_ADDRESS];
    if (row->cfa_offset == (uint64_t)-16) {
        row->cfa_offset = 0;
        link->place = LP_CFI_UNCHANGED;
    } else if (link->place == LP_CFI_AT_OFFSET && link->offset == 8) {
        row->cfa_offset += 16;
        link->offset -= 16;
    }
}

/* That table says nothing of the return address until behind its landing pad, either. */
static bool read_row(const struct lp_frame_entry *entry, uintptr_t pc, struct lp_cfi_row *ret) {
    bool is_bindings_pad = pc == entry->code.start && lp_cfi_row_at(entry, pc + LP_INSTRUCTION_SIZE, ret) &&
                           ret->registers[LP_CFI_RETURN_ADDRESS].offset == 8 && ret->cfa_offset == 0;
    if (!is_bindings_pad && !lp_cfi_row_at(entry, pc, ret))
        return false;
    add_what_plt_pushed(ret);
    return true;
}

static lp_rule corrected(lp_rule rule, struct lp_range function, uintptr_t pc) {
    lp_rule by_code = 0;
    if (rule == lp_rule_make(LP_RULE_LEAF, 0, 0, false))
        by_code = lp_rule_of_prologue(function, pc);
    else if (lp_rule_kind(rule) <= LP_RULE_LEAF)
        by_code = lp_rule_of_epilogue(function, pc);
    return by_code && by_code != LP_RULE_COMPLEX ? by_code : rule;
}

static lp_rule rule_at(const struct lp_unwind_tables *tables, uintptr_t pc) {
    struct lp_frame_entry entry;
    struct lp_cfi_row row;
    if (!lp_eh_frame_find(tables, pc, &entry))
        return tables->rest_is_go ? LP_RULE_GO : LP_RULE_NO_ENTRY;
    if (entry.is_signal_frame) /* old kernels have such an entry, which leads past the interrupted function */
        return LP_RULE_NO_ENTRY;
    if (!read_row(&entry, pc, &row))
        return LP_RULE_COMPLEX;
    lp_rule rule = rule_for_row(&row);
    bool is_readable = entry.code.start >= tables->code.start && entry.code.end <= tables->code.end;
    return is_readable && (pc | entry.code.start) % LP_INSTRUCTION_SIZE == 0 ? corrected(rule, entry.code, pc) : rule;
}

static bool begins_function(const struct lp_unwind_tables *tables, uintptr_t address) {
    struct lp_frame_entry entry;
    return lp_eh_frame_find(tables, address, &entry) && entry.code.start == address && !entry.is_signal_frame;
}

lp_rule lp_rule_learn(const struct lp_unwind_tables *tables, uintptr_t pc, bool is_exact) {
    (void)is_exact;
    lp_rule rule = rule_at(tables, pc);
    /* makecontext() ends a coroutine by a return address at a function's first byte. No leaf has made that call. */
    bool has_made_no_call = lp_rule_kind(rule) == LP_RULE_LEAF || rule == LP_RULE_NO_ENTRY;
    return pc % LP_INSTRUCTION_SIZE && has_made_no_call && begins_function(tables, pc + 1) ? LP_RULE_OUTERMOST : rule;
}
