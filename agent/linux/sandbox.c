#include "agent/linux/sandbox.h"

#include <linux/seccomp.h>

#include <sys/syscall.h>

#include "agent/thread.h"
#include "system_call.h"

/* The kernel's own limit on the instructions of a thread's filters. */
enum {
    INSTRUCTIONS_MAX = 32768,
    FILTERS_MAX = 256
};

static struct sock_filter instructions[INSTRUCTIONS_MAX];
static _Atomic size_t instruction_count, filter_count;
static _Atomic size_t filters_not_kept;
static struct {
    struct sock_fprog filter;
    _Atomic bool in_force;
} filters[FILTERS_MAX];

struct machine {
    const struct seccomp_data *call;
    uint32_t a, x, memory[BPF_MEMWORDS];
};

static uint32_t load(const struct machine *machine, struct sock_filter instruction) {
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

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b) {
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

static uint32_t jump_distance(struct sock_filter instruction, uint32_t a, uint32_t b) {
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

static uint32_t run(const struct sock_fprog *filter, const struct seccomp_data *call) {
    struct machine machine = {.call = call};
    for (size_t at = 0; at < filter->len; at++) {
        struct sock_filter instruction = filter->filter[at];
        uint32_t operand = BPF_SRC(instruction.code) == BPF_X ? machine.x : instruction.k;
        switch (BPF_CLASS(instruction.code)) {
        case BPF_LD:
            machine.a = load(&machine, instruction);
            break;
        case BPF_LDX:
            machine.x = load(&machine, instruction);
            break;
        case BPF_ST:
        case BPF_STX:
            machine.memory[instruction.k % BPF_MEMWORDS] = instruction.code == BPF_ST ? machine.a : machine.x;
            break;
        case BPF_ALU:
            machine.a = calculate(BPF_OP(instruction.code), machine.a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(instruction, machine.a, operand);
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

enum lp_verdict lp_filter_verdict(const struct sock_fprog *filter, long number, const long arguments[6]) {
    struct seccomp_data call = {.nr = (int)number, .arch = LP_AUDIT_ARCH, .instruction_pointer = (uintptr_t)run};
    memcpy(call.args, arguments, sizeof call.args);
    uint32_t action = run(filter, &call) & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return LP_CALL_ALLOWED;
    return action == SECCOMP_RET_ERRNO ? LP_CALL_FAILS : LP_CALL_FATAL;
}

/* The child shares it with the thread that is waiting for it. */
static LP_THREAD_LOCAL long confined_child;

void lp_sandbox_confine_child(void) {
    confined_child = lp_enter_kernel(SYS_getpid, (const long[6]){0});
}

enum lp_verdict lp_sandbox_verdict(long number, const long arguments[6]) {
    if (LP_UNLIKELY(confined_child) && number != SYS_getpid) {
        if (lp_enter_kernel(SYS_getpid, (const long[6]){0}) == confined_child)
            return LP_CALL_FATAL;
        confined_child = 0;
    }
    enum lp_verdict worst = filters_not_kept ? LP_CALL_FATAL : LP_CALL_ALLOWED;
    for (size_t i = 0, count = lp_least(filter_count, FILTERS_MAX); i < count; i++) {
        enum lp_verdict verdict =
            filters[i].in_force ? lp_filter_verdict(&filters[i].filter, number, arguments) : worst;
        worst = verdict > worst ? verdict : worst;
    }
    return worst;
}

size_t lp_sandbox_add(const struct sock_fprog *filter) {
    size_t handle = filter_count++, at = atomic_fetch_add(&instruction_count, filter->len);
    if (handle >= FILTERS_MAX || at + filter->len > INSTRUCTIONS_MAX) {
        filters_not_kept++;
        return FILTERS_MAX;
    }
    memcpy(&instructions[at], filter->filter, filter->len * sizeof *instructions);
    filters[handle].filter = (struct sock_fprog){filter->len, &instructions[at]};
    filters[handle].in_force = true;
    return handle;
}

void lp_sandbox_withdraw(size_t handle) {
    if (handle == FILTERS_MAX)
        filters_not_kept--;
    else
        filters[handle].in_force = false;
}
