#include "symbolizer/frame_table.h"

#include <dwarf.h>

#include "base/memory.h"
#include "symbolizer/cpu.h"
#include "symbolizer/linux/dwarf_file.h"
#include "symbolizer/linux/expression.h"

struct lp_frame_table {
    struct lp_elf *elf;
    Dwarf_CFI *eh_frame, *debug_frame; /* either may be NULL */
    struct lp_dwarf_sections sections;
    struct lp_dwarf_file debug_file;
};

/* Everything is read here, so that a later change to the file cannot reach the table. */
struct lp_frame_table *lp_frame_table_create(int fd) {
    struct lp_elf *elf = lp_elf_create(fd, "");
    if (!elf)
        return NULL;
    struct lp_frame_table *table = LP_NEW(struct lp_frame_table);
    table->elf = elf;
    table->eh_frame = dwarf_getcfi_elf(elf->handle);
    table->sections.parts[LP_DEBUG_FRAME] = lp_section_read(elf, ".debug_frame");
    if (table->sections.parts[LP_DEBUG_FRAME].size > 0 &&
        lp_dwarf_file_init(&table->debug_file, &table->sections, elf->header.e_machine, false))
        table->debug_frame = dwarf_getcfi(table->debug_file.dwarf);

    bool is_native = elf->header.e_machine == lp_cpu.elf_machine;
    if (is_native && (table->eh_frame || table->debug_frame) && lp_elf_is_unchanged(elf))
        return table;
    lp_frame_table_destroy(table);
    return NULL;
}

void lp_frame_table_destroy(struct lp_frame_table *table) {
    if (!table)
        return;
    dwarf_cfi_end(table->eh_frame);
    lp_dwarf_file_deinit(&table->debug_file);
    lp_dwarf_sections_deinit(&table->sections);
    lp_elf_destroy(table->elf);
    free(table);
}

static void set_register(struct lp_frame_registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static bool follow_rule(const Dwarf_Op *ops, size_t count, const struct lp_expression_inputs *inputs, uint64_t *ret) {
    if (count == 1 && ops[0].atom == DW_OP_regx)
        return lp_register_value(inputs->registers, ops[0].number, ret);
    if (!lp_expression_evaluate(ops, count, inputs, ret))
        return false;
    return ops[count - 1].atom == DW_OP_stack_value || inputs->memory->read(inputs->memory->context, *ret, ret);
}

/* For a register with no rule, libdw's defaults cannot be trusted: on x86-64, version 0.188 keeps rax in place of rbx,
 * and keeps the return address too. So the ABI decides. */
static bool recover(Dwarf_Frame *frame, unsigned number, const struct lp_expression_inputs *inputs, uint64_t *ret) {
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0)
        return false;
    if (count > 0)
        return follow_rule(ops, count, inputs, ret);
    return lp_cpu.kept_registers >> number & 1 && lp_register_value(inputs->registers, number, ret);
}

static bool is_undefined(Dwarf_Frame *frame, int number) {
    Dwarf_Op room[3], *ops;
    size_t count;
    return dwarf_frame_register(frame, number, room, &ops, &count) == 0 && count == 0 && ops;
}

/* The table of glibc's lazy binding for arm64 leaves out what the PLT has pushed, and so has the return address above
 * the CFA. */
static uint64_t left_out_of_frame(Dwarf_Frame *frame, int return_column) {
    Dwarf_Op room[3], *ops;
    size_t count;
    bool is_above = dwarf_frame_register(frame, return_column, room, &ops, &count) == 0 && count == 2 &&
                    ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst && ops[1].number == 8;
    return is_above ? 16 : 0;
}

static enum lp_frame_step step(Dwarf_Frame *frame, struct lp_expression_inputs inputs,
                               struct lp_frame_registers *caller) {
    int return_column = dwarf_frame_info(frame, NULL, NULL, &caller->pc_is_exact);
    if (return_column < 0 || return_column >= LP_DWARF_REGISTERS)
        return LP_FRAME_STUCK;
    if (is_undefined(frame, return_column))
        return LP_FRAME_OUTERMOST;

    Dwarf_Op *ops;
    size_t count;
    uint64_t cfa, value;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !lp_expression_evaluate(ops, count, &inputs, &cfa))
        return LP_FRAME_STUCK;
    inputs.cfa = &cfa;
    for (unsigned number = 0; number < lp_cpu.register_count; number++)
        if (recover(frame, number, &inputs, &value))
            set_register(caller, number, value);
    if (!lp_register_value(caller, lp_cpu.stack_pointer, &value))
        set_register(
            caller, lp_cpu.stack_pointer,
            LP_MAX(cfa + left_out_of_frame(frame, return_column), inputs.registers->values[lp_cpu.stack_pointer]));
    if (!lp_register_value(caller, (uint64_t)return_column, &caller->pc))
        return LP_FRAME_STUCK;
    caller->values[return_column] = caller->pc = lp_cpu_code_address(caller->pc);
    if (caller->pc == inputs.registers->pc && cfa == inputs.registers->values[lp_cpu.stack_pointer])
        return LP_FRAME_STUCK; /* a link register that a call has overwritten */

    /* A return address of zero is the other way to end a stack; but a signal may well have come at address zero. */
    return caller->pc == 0 && !caller->pc_is_exact ? LP_FRAME_OUTERMOST : LP_FRAME_STEPPED;
}

enum lp_frame_step lp_frame_table_step(struct lp_frame_table *table, uint64_t bias,
                                       const struct lp_frame_memory *memory, struct lp_frame_registers *registers) {
    if (lp_cpu_step_over_signal(memory, registers))
        return LP_FRAME_STEPPED;
    uint64_t address = registers->pc - bias - !registers->pc_is_exact;
    Dwarf_Frame *frame;
    if (!table || (dwarf_cfi_addrframe(table->eh_frame, address, &frame) != 0 &&
                   dwarf_cfi_addrframe(table->debug_frame, address, &frame) != 0))
        return LP_FRAME_STUCK;

    /* The rule for a PLT entry computes with the program counter. */
    struct lp_frame_registers callee = *registers, caller = {0};
    set_register(&callee, lp_cpu.program_counter, callee.pc);
    enum lp_frame_step result =
        step(frame, (struct lp_expression_inputs){.registers = &callee, .memory = memory, .bias = bias}, &caller);
    free(frame);
    if (result == LP_FRAME_STEPPED)
        *registers = caller;
    return result;
}
