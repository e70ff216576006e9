/* The instructions are those of DWARF 5, section 6.4.2. */
#include "agent/unwind/cfi.h"

#include "dwarf_registers.h"

enum instruction {
    NOP = 0x00,
    ADVANCE_LOC1 = 0x02,
    ADVANCE_LOC2 = 0x03,
    ADVANCE_LOC4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SF = 0x11,
    DEF_CFA_SF = 0x12,
    DEF_CFA_OFFSET_SF = 0x13,
    VAL_OFFSET = 0x14,
    VAL_OFFSET_SF = 0x15,
    VAL_EXPRESSION = 0x16,
    NEGATE_RA_STATE = 0x2d, /* arm64 signs its return address; a walk strips every one */
    GNU_ARGS_SIZE = 0x2e,

    /* These hold their operand in their low bits. */
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    OPERAND_MASK = 0x3f,
};

struct machine {
    const struct lp_frame_entry *entry;
    struct lp_reader in;
    uintptr_t location;
    struct lp_cfi_row *row;
    struct lp_cfi_register initial[LP_CFI_FOLLOWED];
    struct lp_cfi_row remembered[3]; /* compilers nest one deep */
    size_t depth;
};

static int followed_index(uint64_t number) {
    switch (number) {
    case LP_DWARF_FP:
        return LP_CFI_FP;
    case LP_DWARF_SP:
        return LP_CFI_SP;
    case LP_DWARF_RETURN_ADDRESS:
        return LP_CFI_RETURN_ADDRESS;
    default:
        return -1;
    }
}

static void note_save(struct lp_cfi_row *row, int32_t offset) {
    if (offset > row->highest_save || !row->highest_save)
        row->highest_save = offset;
    if (offset < row->lowest_save)
        row->lowest_save = offset;
}

static void set_register(struct machine *machine, uint64_t number, enum lp_cfi_place place, uint64_t offset) {
    int index = followed_index(number);
    bool fits = (uint64_t)(int32_t)offset == offset;
    if (index >= 0)
        machine->row->registers[index] = (struct lp_cfi_register){fits ? place : LP_CFI_ELSEWHERE, (int32_t)offset};
    if (place == LP_CFI_AT_OFFSET && fits)
        note_save(machine->row, (int32_t)offset);
}

static void restore_register(struct machine *machine, uint64_t number) {
    int index = followed_index(number);
    if (index >= 0)
        machine->row->registers[index] = machine->initial[index];
}

static struct lp_reader read_expression(struct lp_reader *in) {
    return lp_read_part(in, lp_read_uleb(in));
}

static void set_register_by_expression(struct machine *machine, uint64_t number, struct lp_reader expression) {
    bool from_fp = lp_read_byte(&expression) == LP_DWARF_OP_BREG0 + LP_DWARF_FP;
    uint64_t offset = lp_read_sleb(&expression);
    bool is_simple = from_fp && !expression.failed && expression.at == expression.end;
    set_register(machine, number, is_simple ? LP_CFI_AT_FP_OFFSET : LP_CFI_ELSEWHERE, offset);
}

/* The instructions whose first operand is a register. */
static void run_register_instruction(struct machine *machine, uint8_t instruction) {
    struct lp_reader *in = &machine->in;
    uint64_t number = lp_read_uleb(in);
    switch (instruction) {
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        set_register(machine, number, LP_CFI_AT_OFFSET,
                     lp_read_leb(in, instruction == OFFSET_EXTENDED_SF) * machine->entry->data_factor);
        break;
    case RESTORE_EXTENDED:
        restore_register(machine, number);
        break;
    case UNDEFINED:
    case SAME_VALUE:
        set_register(machine, number, instruction == UNDEFINED ? LP_CFI_UNDEFINED : LP_CFI_UNCHANGED, 0);
        break;
    case REGISTER:
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        set_register(machine, number, LP_CFI_ELSEWHERE, lp_read_uleb(in));
        break;
    case EXPRESSION:
        set_register_by_expression(machine, number, read_expression(in));
        break;
    case VAL_EXPRESSION:
        read_expression(in);
        set_register(machine, number, LP_CFI_ELSEWHERE, 0);
        break;
    default:
        lp_reader_fail(in);
    }
}

static void run_cfa_instruction(struct machine *machine, uint8_t instruction) {
    struct lp_reader *in = &machine->in;
    struct lp_cfi_row *row = machine->row;
    if (instruction == DEF_CFA_EXPRESSION) {
        struct lp_reader expression = read_expression(in);
        row->cfa_expression = (struct lp_range){expression.at, expression.end};
    }
    if (instruction == DEF_CFA || instruction == DEF_CFA_SF || instruction == DEF_CFA_REGISTER) {
        row->cfa_register = lp_read_uleb(in);
        row->cfa_expression = (struct lp_range){0};
    }
    if (instruction == DEF_CFA || instruction == DEF_CFA_OFFSET)
        row->cfa_offset = lp_read_uleb(in);
    if (instruction == DEF_CFA_SF || instruction == DEF_CFA_OFFSET_SF)
        row->cfa_offset = lp_read_sleb(in) * machine->entry->data_factor;
}

static void run_state_instruction(struct machine *machine, uint8_t instruction) {
    if (instruction == REMEMBER_STATE && machine->depth < LP_COUNT(machine->remembered))
        machine->remembered[machine->depth++] = *machine->row;
    else if (instruction == RESTORE_STATE && machine->depth > 0)
        *machine->row = machine->remembered[--machine->depth];
    else
        lp_reader_fail(&machine->in);
}

static void run_instruction(struct machine *machine) {
    struct lp_reader *in = &machine->in;
    uint8_t byte = lp_read_byte(in), operand = byte & OPERAND_MASK;
    uint8_t instruction = byte > OPERAND_MASK ? byte - operand : byte;
    switch (instruction) {
    case NOP:
    case NEGATE_RA_STATE:
        break;
    case ADVANCE_LOC:
        machine->location += operand * machine->entry->code_factor;
        break;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        machine->location += lp_read_fixed(in, 1U << (instruction - ADVANCE_LOC1)) * machine->entry->code_factor;
        break;
    case OFFSET:
        set_register(machine, operand, LP_CFI_AT_OFFSET, lp_read_uleb(in) * machine->entry->data_factor);
        break;
    case RESTORE:
        restore_register(machine, operand);
        break;
    case REMEMBER_STATE:
    case RESTORE_STATE:
        run_state_instruction(machine, instruction);
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
    case DEF_CFA_EXPRESSION:
        run_cfa_instruction(machine, instruction);
        break;
    case GNU_ARGS_SIZE:
        lp_read_uleb(in);
        break;
    default:
        run_register_instruction(machine, instruction);
    }
}

static bool run(struct machine *machine, struct lp_reader program, uintptr_t pc) {
    machine->in = program;
    while (machine->in.at < machine->in.end && machine->location <= pc)
        run_instruction(machine);
    return !machine->in.failed;
}

bool lp_cfi_row_at(const struct lp_frame_entry *entry, uintptr_t pc, struct lp_cfi_row *ret) {
    *ret = (struct lp_cfi_row){0};
    struct machine machine = {.entry = entry, .location = entry->code.start, .row = ret};
    if (!run(&machine, entry->common_program, pc))
        return false;
    memcpy(machine.initial, ret->registers, sizeof machine.initial);
    return run(&machine, entry->own_program, pc);
}
