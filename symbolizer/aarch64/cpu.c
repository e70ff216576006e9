#include "symbolizer/cpu.h"

#include "dwarf_registers.h"
#include "elf_machine.h"
#include "instructions.h"
#include "signal_frame.h"

const struct lp_cpu lp_cpu = {
    .elf_machine = LP_ELF_MACHINE,
    .register_count = LP_DWARF_SP + 1,
    .stack_pointer = LP_DWARF_SP,
    .program_counter = LP_DWARF_PC,
    .kept_registers = UINT64_C(0xfff) << 19, /* x19 to x29, and a leaf's link register */
    .least_plt_entry = 4,
    .greatest_plt_entry = 24,
    .argument_registers = {0, 1, 2, 3, 4, 5},
};

uint64_t lp_cpu_code_address(uint64_t return_address) {
    return lp_a64_unsigned(return_address);
}

bool lp_cpu_step_over_signal(const struct lp_frame_memory *memory, struct lp_frame_registers *registers) {
    uint64_t sp = registers->values[LP_DWARF_SP];
    if (!lp_is_bare_signal_frame(sp, registers->values[LP_DWARF_FP], memory->read, memory->context))
        return false;
    struct lp_frame_registers interrupted = {.known = UINT32_MAX, .pc_is_exact = true};
    for (uint64_t number = 0; number <= LP_DWARF_PC; number++)
        if (!memory->read(memory->context, sp + LP_SIGNAL_REGISTERS + number * sizeof sp, &interrupted.values[number]))
            return false;
    interrupted.pc = interrupted.values[LP_DWARF_PC];
    *registers = interrupted;
    return true;
}

/* An entry may begin with `bti c`, and goes on with adrp x16, PAGE; ldr x17, [x16, OFFSET]. */
bool lp_cpu_plt_slot(struct lp_cursor code, uint64_t address, uint64_t *ret) {
    uint32_t page = (uint32_t)lp_take_fixed(&code, sizeof page);
    if (page == 0xd503245f) {
        page = (uint32_t)lp_take_fixed(&code, sizeof page);
        address += sizeof page;
    }
    uint32_t load = (uint32_t)lp_take_fixed(&code, sizeof load);
    *ret = (((address >> 12) + lp_a64_adr_operand(page)) << 12) + (load >> 10 & 0xfff) * sizeof *ret;
    return lp_a64_is_adrp(page) && (page & 31) == 16 && (load & 0xffc003ff) == 0xf9400211;
}
