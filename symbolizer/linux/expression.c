#include "symbolizer/linux/expression.h"

#include <dwarf.h>

enum {
    STACK_SIZE = 64,
    MOST_STEPS = 1000,
    BRANCH_SIZE = 3
};

/* After a fault the machine yields zeros and `failed` stays set, so that it is checked once a step. */
struct machine {
    const struct lp_expression_inputs *inputs;
    uint64_t stack[STACK_SIZE];
    size_t depth;
    bool failed;
};

static uint64_t fail(struct machine *machine) {
    machine->failed = true;
    return 0;
}

static void push(struct machine *machine, uint64_t value) {
    if (machine->depth < STACK_SIZE)
        machine->stack[machine->depth++] = value;
    else
        fail(machine);
}

static uint64_t pop(struct machine *machine) {
    return machine->depth > 0 ? machine->stack[--machine->depth] : fail(machine);
}

static uint64_t peek(struct machine *machine, uint64_t below_top) {
    return below_top < machine->depth ? machine->stack[machine->depth - 1 - below_top] : fail(machine);
}

/* Moves the top of the stack down to be the last of `count` entries. */
static void sink(struct machine *machine, size_t count) {
    uint64_t top = peek(machine, 0);
    peek(machine, count - 1);
    if (machine->failed)
        return;
    for (size_t i = 1; i < count; i++)
        machine->stack[machine->depth - i] = machine->stack[machine->depth - i - 1];
    machine->stack[machine->depth - count] = top;
}

static uint64_t read_register(struct machine *machine, uint64_t number) {
    uint64_t value;
    return lp_register_value(machine->inputs->registers, number, &value) ? value : fail(machine);
}

static uint64_t read_memory(struct machine *machine, uint64_t address, uint64_t size) {
    const struct lp_frame_memory *memory = machine->inputs->memory;
    uint64_t word;
    if (machine->failed || size == 0 || size > sizeof word || !memory->read(memory->context, address, &word))
        return fail(machine);
    return word & UINT64_MAX >> (64 - 8 * size);
}

static uint64_t combine(struct machine *machine, uint8_t atom) {
    uint64_t b = pop(machine), a = pop(machine);
    int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
    /* clang-format off */
    switch (atom) {
    case DW_OP_plus:  return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul:   return a * b;
    case DW_OP_div:   return b == 0 ? fail(machine) : signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
    case DW_OP_mod:   return b == 0 ? fail(machine) : a % b;
    case DW_OP_and:   return a & b;
    case DW_OP_or:    return a | b;
    case DW_OP_xor:   return a ^ b;
    case DW_OP_shl:   return b < 64 ? a << b : 0;
    case DW_OP_shr:   return b < 64 ? a >> b : 0;
    case DW_OP_shra:  return (uint64_t)(signed_a >> (b < 64 ? b : 63));
    case DW_OP_eq:    return a == b;
    case DW_OP_ne:    return a != b;
    case DW_OP_lt:    return signed_a < signed_b;
    case DW_OP_le:    return signed_a <= signed_b;
    case DW_OP_gt:    return signed_a > signed_b;
    case DW_OP_ge:    return signed_a >= signed_b;
    default:          return fail(machine);
    }
    /* clang-format on */
}

/* Takes an operation's operands off the stack, and returns what goes on it. */
static uint64_t compute(struct machine *machine, const Dwarf_Op *op) {
    const uint64_t *cfa = machine->inputs->cfa;
    uint64_t value;
    /* clang-format off */
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:     return (uint64_t)op->atom - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_consts: return op->number;
    case DW_OP_addr:                     return op->number + machine->inputs->bias;
    case DW_OP_breg0 ... DW_OP_breg31:   return read_register(machine, (uint64_t)op->atom - DW_OP_breg0) + op->number;
    case DW_OP_bregx:                    return read_register(machine, op->number) + op->number2;
    case DW_OP_call_frame_cfa:           return cfa ? *cfa : fail(machine);
    case DW_OP_dup:                      return peek(machine, 0);
    case DW_OP_over:                     return peek(machine, 1);
    case DW_OP_pick:                     return peek(machine, op->number);
    case DW_OP_deref:                    return read_memory(machine, pop(machine), sizeof value);
    case DW_OP_deref_size:               return read_memory(machine, pop(machine), op->number);
    case DW_OP_plus_uconst:              return pop(machine) + op->number;
    case DW_OP_neg:                      return -pop(machine);
    case DW_OP_not:                      return ~pop(machine);
    case DW_OP_abs:                      value = pop(machine); return (int64_t)value < 0 ? -value : value;
    default:                             return combine(machine, op->atom);
    }
    /* clang-format on */
}

/* The index of the operation that a branch leads to. A branch counts in bytes, and may lead to the end. */
static size_t branch_target(struct machine *machine, const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch) {
    int64_t target = (int64_t)branch->offset + BRANCH_SIZE + (int16_t)branch->number;
    for (size_t i = 0; i < count; i++)
        if ((int64_t)ops[i].offset == target)
            return i;
    return target > (int64_t)ops[count - 1].offset ? count : fail(machine);
}

bool lp_expression_evaluate(const Dwarf_Op *ops, size_t count, const struct lp_expression_inputs *inputs,
                            uint64_t *ret) {
    struct machine machine = {.inputs = inputs};
    size_t next = 0;
    for (unsigned steps = 0; next < count && !machine.failed && steps < MOST_STEPS; steps++) {
        const Dwarf_Op *op = &ops[next++];
        if (op->atom == DW_OP_skip || op->atom == DW_OP_bra) {
            if (op->atom == DW_OP_skip || pop(&machine) != 0)
                next = branch_target(&machine, ops, count, op);
        } else if (op->atom == DW_OP_swap || op->atom == DW_OP_rot) {
            sink(&machine, op->atom == DW_OP_swap ? 2 : 3);
        } else if (op->atom == DW_OP_drop) {
            pop(&machine);
        } else if (op->atom != DW_OP_nop && op->atom != DW_OP_stack_value) {
            push(&machine, compute(&machine, op));
        }
    }
    *ret = pop(&machine);
    return next == count && !machine.failed;
}
