#include "symbolizer/cpu.h"

#include <string.h>

#include "dwarf_registers.h"

enum {
    RBX = 3,
    R12 = 12,
    R13 = 13,
    R14 = 14,
    R15 = 15,
    ELF_MACHINE_X86_64 = 62
};

const struct lp_cpu lp_cpu = {
    .elf_machine = ELF_MACHINE_X86_64,
    .register_count = LP_DWARF_PC + 1,
    .stack_pointer = LP_DWARF_SP,
    .program_counter = LP_DWARF_PC,
    .kept_registers = 1 << RBX | 1 << LP_DWARF_FP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    .least_plt_entry = 8,
    .greatest_plt_entry = 16,
    .argument_registers = {5, 4, 1, 2, 8, 9},
};

uint64_t lp_cpu_code_address(uint64_t return_address) {
    return return_address;
}

bool lp_cpu_step_over_signal(const struct lp_frame_memory *memory, struct lp_frame_registers *registers) {
    (void)memory, (void)registers;
    return false;
}

static bool take_opcode(struct lp_cursor *code, const char *opcode) {
    size_t size = strlen(opcode);
    if (lp_cursor_left(code) < size || memcmp(code->at, opcode, size) != 0)
        return false;
    code->at += size;
    return true;
}

bool lp_cpu_plt_slot(struct lp_cursor code, uint64_t address, uint64_t *ret) {
    const uint8_t *start = code.at;
    take_opcode(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (take_opcode(&code, "\x41\xbb"))     /* mov $index, %r11d, from mold */
        lp_take_fixed(&code, 4);
    take_opcode(&code, "\xf2");          /* bnd */
    if (!take_opcode(&code, "\xff\x25")) /* jmp *offset(%rip) */
        return false;
    int32_t offset = (int32_t)lp_take_fixed(&code, 4);
    *ret = address + (uint64_t)(code.at - start + offset);
    return !code.failed;
}
