/* What a seccomp filter would do with a system call. Context: signal-safe. */
#pragma once

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <string.h>

#include "elf_machine.h"

/* From best to worst. */
enum lp_seccomp_verdict {
    LP_CALL_ALLOWED,
    LP_CALL_FAILS,
    LP_CALL_FATAL
};

struct lp_filter_machine {
    const struct seccomp_data *call;
    uint32_t a, x, memory[BPF_MEMWORDS];
};

static inline uint32_t lp_filter_load(const struct lp_filter_machine *machine, struct sock_filter instruction) {
    uint32_t word = 0;
    switch (BPF_MODE(instruction.code)) {
    case BPF_ABS:
        if (instruction.k <= sizeof *machine->call - sizeof word)
            memcpy(&word, (const char *)machine->call + instruction.k, sizeof word);
        return word;
    case BPF_MEM:
        return machine->memory[instruction.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof *machine->call;
    default:
        return instruction.k;
    }
}

static inline uint32_t lp_filter_calculate(unsigned operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

static inline uint32_t lp_filter_jump_distance(struct sock_filter instruction, uint32_t a, uint32_t b) {
    switch (BPF_OP(instruction.code)) {
    case BPF_JEQ:
        return a == b ? instruction.jt : instruction.jf;
    case BPF_JGT:
        return a > b ? instruction.jt : instruction.jf;
    case BPF_JGE:
        return a >= b ? instruction.jt : instruction.jf;
    case BPF_JSET:
        return a & b ? instruction.jt : instruction.jf;
    default:
        return instruction.k;
    }
}

static inline uint32_t lp_filter_run(const struct sock_fprog *filter, const struct seccomp_data *call) {
    struct lp_filter_machine machine = {.call = call};
    for (size_t at = 0; at < filter->len; at++) {
        struct sock_filter instruction = filter->filter[at];
        uint32_t operand = BPF_SRC(instruction.code) == BPF_X ? machine.x : instruction.k;
        switch (BPF_CLASS(instruction.code)) {
        case BPF_LD:
            machine.a = lp_filter_load(&machine, instruction);
            break;
        case BPF_LDX:
            machine.x = lp_filter_load(&machine, instruction);
            break;
        case BPF_ST:
        case BPF_STX:
            machine.memory[instruction.k % BPF_MEMWORDS] = instruction.code == BPF_ST ? machine.a : machine.x;
            break;
        case BPF_ALU:
            machine.a = lp_filter_calculate(BPF_OP(instruction.code), machine.a, operand);
            break;
        case BPF_JMP:
            at += lp_filter_jump_distance(instruction, machine.a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(instruction.code) == BPF_A ? machine.a : instruction.k;
        default:
            if (BPF_MISCOP(instruction.code) == BPF_TAX)
                machine.x = machine.a;
            else
                machine.a = machine.x;
        }
    }
    return SECCOMP_RET_KILL_PROCESS;
}

static inline enum lp_seccomp_verdict lp_filter_verdict(const struct sock_fprog *filter, long number,
                                                        const long arguments[6]) {
    struct seccomp_data call = {.nr = (int)number,
                                .arch = LP_ELF_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE,
                                .instruction_pointer = (uintptr_t)lp_filter_run};
    memcpy(call.args, arguments, sizeof call.args);
    uint32_t action = lp_filter_run(filter, &call) & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return LP_CALL_ALLOWED;
    return action == SECCOMP_RET_ERRNO ? LP_CALL_FAILS : LP_CALL_FATAL;
}

/* A call to ask about, with the arguments that filters look at. */
struct lp_call_probe {
    long number, arguments[6];
};
