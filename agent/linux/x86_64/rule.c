/* Which rows of x86-64 call frame information have a compact rule. */
#include "agent/unwind/cfi.h"
#include "dwarf_registers.h"
#include "machine.h"
#include "rule_layout.h"

enum {
    OP_DEREF = 0x06,
    OP_LIT0 = 0x30
};

static bool is_at(struct lp_cfi_register saved, enum lp_cfi_place place, int32_t offset) {
    return saved.place == place && saved.offset == offset;
}

/* Whether the CFA is loaded from a register plus an offset. */
static bool cfa_is_loaded(const struct lp_cfi_row *row, uint8_t number, uint64_t *offset) {
    struct lp_reader in = lp_reader_at(row->cfa_expression, row->cfa_expression.start);
    bool from_register = lp_read_byte(&in) == LP_DWARF_OP_BREG0 + number;
    *offset = lp_read_sleb(&in);
    return from_register && lp_read_byte(&in) == OP_DEREF && in.at == in.end;
}

/* The GNU linkers describe a whole PLT by one expression, rsp + 8 + (((rip & 15) >= N) << 3): each entry pushes a
 * word N bytes in. Returns the offset that it gives at `pc`, or 0 for any other expression. */
static uint64_t plt_offset(struct lp_range expression, uintptr_t pc) {
    static const uint8_t before[] = {0x77, 0x08, 0x80, 0x00, 0x3f, 0x1a}, after[] = {0x2a, 0x33, 0x24, 0x22};
    const uint8_t *bytes = (const uint8_t *)expression.start;
    if (expression.end - expression.start != sizeof before + 1 + sizeof after ||
        memcmp(bytes, before, sizeof before) != 0 || memcmp(bytes + sizeof before + 1, after, sizeof after) != 0)
        return 0;
    return (int)(pc & 15) >= bytes[sizeof before] - OP_LIT0 ? 16 : 8;
}

static lp_rule rule_for_expression(const struct lp_cfi_row *row, uintptr_t pc) {
    struct lp_cfi_register fp = row->registers[LP_CFI_FP];
    uint64_t offset = plt_offset(row->cfa_expression, pc);
    if (offset && fp.place == LP_CFI_UNCHANGED)
        return lp_rule_make(LP_RULE_FROM_SP, offset, 0);
    if (cfa_is_loaded(row, LP_DWARF_FP, &offset) && is_at(fp, LP_CFI_AT_FP_OFFSET, 0))
        return lp_rule_make(LP_RULE_REALIGNED, -offset, 0);
    return LP_RULE_COMPLEX;
}

static lp_rule rule_for_register(const struct lp_cfi_row *row) {
    struct lp_cfi_register fp = row->registers[LP_CFI_FP];
    bool fp_is_saved = fp.place == LP_CFI_AT_OFFSET && fp.offset < 0;
    if (!fp_is_saved && fp.place != LP_CFI_UNCHANGED)
        return LP_RULE_COMPLEX;
    if (row->cfa_register != LP_DWARF_SP && row->cfa_register != LP_DWARF_FP)
        return LP_RULE_COMPLEX;
    return lp_rule_make(row->cfa_register == LP_DWARF_SP ? LP_RULE_FROM_SP : LP_RULE_FROM_FP, row->cfa_offset,
                        -(uint64_t)fp.offset);
}

static lp_rule rule_for_row(const struct lp_cfi_row *row, bool is_signal_frame, uintptr_t pc) {
    uint64_t offset;
    if (is_signal_frame)
        return cfa_is_loaded(row, LP_DWARF_SP, &offset) && offset == LP_CONTEXT_SP ? LP_RULE_SIGNAL : LP_RULE_COMPLEX;

    struct lp_cfi_register return_address = row->registers[LP_CFI_RETURN_ADDRESS];
    if (return_address.place == LP_CFI_UNDEFINED)
        return LP_RULE_OUTERMOST;
    if (!is_at(return_address, LP_CFI_AT_OFFSET, -8) || row->registers[LP_CFI_SP].place != LP_CFI_UNCHANGED)
        return LP_RULE_COMPLEX;
    return row->cfa_expression.start ? rule_for_expression(row, pc) : rule_for_register(row);
}

lp_rule lp_rule_learn(const struct lp_unwind_tables *tables, uintptr_t pc, bool is_exact) {
    (void)is_exact;
    struct lp_frame_entry entry;
    if (!lp_eh_frame_find(tables, pc, &entry)) {
        /* No call returns to the first byte of a function. makecontext() plants such an address to end a coroutine. */
        if (lp_eh_frame_find(tables, pc + 1, &entry))
            return LP_RULE_OUTERMOST;
        return tables->rest_is_go ? LP_RULE_GO : LP_RULE_NO_ENTRY;
    }
    struct lp_cfi_row row;
    return lp_cfi_row_at(&entry, pc, &row) ? rule_for_row(&row, entry.is_signal_frame, pc) : LP_RULE_COMPLEX;
}
