#include "injector/linux/thread_state.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/macros.h"
#include "dwarf_registers.h"
#include "instructions.h"

enum {
    BRANCH_TYPE = 3 << 10, /* in pstate: the next instruction must be a landing pad */
    CALL_NUMBER = 8
};

/* svc; ret. And mov x8, #SYS_rt_sigreturn; svc. */
const struct lp_code lp_system_call_code = {"\x01\0\0\xd4\xc0\x03\x5f\xd6", 8, "getpid"};
const struct lp_code lp_handler_return_code = {"\x68\x11\x80\xd2\x01\0\0\xd4", 8, NULL};
const size_t lp_context_pc_offset = offsetof(ucontext_t, uc_mcontext.pc);
const size_t lp_context_result_offset = offsetof(ucontext_t, uc_mcontext.regs[0]);

/* Returns how much there was. */
static size_t get_set(uint32_t tid, long type, void *ret, size_t size) {
    struct iovec room = {ret, size};
    return ptrace(PTRACE_GETREGSET, tid, type, &room) == 0 ? room.iov_len : 0;
}

static bool put_set(uint32_t tid, long type, const void *bytes, size_t size) {
    return ptrace(PTRACE_SETREGSET, tid, type, &(struct iovec){(void *)bytes, size}) == 0;
}

/* A whole aligned word is read, since the next page may not be there. */
bool lp_is_system_call_at(uint32_t tid, uint64_t address) {
    uint64_t word = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, address & -sizeof word, 0);
    return (uint32_t)(word >> address % sizeof word * 8) == LP_A64_SVC;
}

bool lp_state_get(uint32_t tid, lp_thread_state *ret) {
    if (get_set(tid, NT_PRSTATUS, &ret->general, sizeof ret->general) != sizeof ret->general)
        return false;
    ret->is_at_call = lp_is_system_call_at(tid, ret->general.pc);
    return get_set(tid, NT_ARM_TLS, &ret->thread_pointer, sizeof ret->thread_pointer);
}

bool lp_state_set(uint32_t tid, const lp_thread_state *state) {
    return put_set(tid, NT_PRSTATUS, &state->general, sizeof state->general);
}

struct lp_system_call lp_state_system_call(const lp_thread_state *state) {
    const unsigned long long *x = state->general.regs;
    return (struct lp_system_call){
        state->is_at_call ? (long)x[CALL_NUMBER] : -1, {x[0], x[1], x[2], x[3], x[4], x[5]}, (long)x[0]};
}

bool lp_state_will_restart(const lp_thread_state *state) {
    return state->is_at_call;
}

bool lp_state_resumes_sleep(const lp_thread_state *state) {
    return state->is_at_call && state->general.regs[CALL_NUMBER] == SYS_restart_syscall;
}

void lp_state_end_call(lp_thread_state *state, long result) {
    state->general.pc += state->is_at_call ? LP_INSTRUCTION_SIZE : 0;
    state->general.regs[0] = (uint64_t)result;
    state->is_at_call = false;
}

void lp_state_set_fourth_argument(lp_thread_state *state, uint64_t value) {
    state->general.regs[3] = value;
}

uint64_t lp_state_room_on_stack(const lp_thread_state *state, size_t size) {
    return (state->general.sp - size) & -(uint64_t)16;
}

uint64_t lp_state_next_pc(const lp_thread_state *state) {
    return state->general.pc;
}

void lp_state_set_next_pc(lp_thread_state *state, uint64_t pc) {
    if (pc != state->general.pc)
        state->general.pstate &= ~(uint64_t)BRANCH_TYPE;
    state->general.pc = pc;
}

struct lp_frame_registers lp_state_frame(const lp_thread_state *state) {
    struct lp_frame_registers registers = {.known = UINT32_MAX, .pc = state->general.pc, .pc_is_exact = true};
    memcpy(registers.values, state->general.regs, sizeof state->general.regs);
    registers.values[LP_DWARF_SP] = state->general.sp;
    return registers;
}

/* What the kernel puts ahead of SVE's registers. Its header for that cannot be included beside libc's. */
struct scalable_header {
    uint32_t size, greatest_size;
    uint16_t vector_size, greatest_vector_size, flags, unused;
};

bool lp_extended_state_get(uint32_t tid, struct lp_extended_state *ret) {
    enum {
        HAS_WHOLE_REGISTERS = 1
    };
    struct scalable_header header;
    size_t size = get_set(tid, NT_ARM_SVE, ret->scalable, sizeof ret->scalable);
    memcpy(&header, ret->scalable, sizeof header);
    ret->scalable_size = size > sizeof header && header.flags & HAS_WHOLE_REGISTERS ? header.size : 0;
    return ret->scalable_size <= size && get_set(tid, NT_PRFPREG, &ret->fixed, sizeof ret->fixed);
}

bool lp_extended_state_set(uint32_t tid, const struct lp_extended_state *state) {
    return state->scalable_size ? put_set(tid, NT_ARM_SVE, state->scalable, state->scalable_size)
                                : put_set(tid, NT_PRFPREG, &state->fixed, sizeof state->fixed);
}

/* Vectors of more than 512 bits would need a further record, and come back cut to 128. */
static void put_extended(mcontext_t *context, const struct lp_extended_state *extended) {
    struct fpsimd_context fixed = {{FPSIMD_MAGIC, sizeof fixed}, extended->fixed.fpsr, extended->fixed.fpcr};
    memcpy(fixed.vregs, extended->fixed.vregs, sizeof fixed.vregs);
    memcpy(context->__reserved, &fixed, sizeof fixed);
    if (!extended->scalable_size)
        return;
    struct scalable_header header;
    memcpy(&header, extended->scalable, sizeof header);
    size_t size = (size_t)header.vector_size * 32 + (size_t)header.vector_size / 8 * 17;
    struct sve_context scalable = {{SVE_MAGIC, (uint32_t)(sizeof scalable + size + 15) & -16U}, header.vector_size};
    if (sizeof fixed + scalable.head.size + 16 > sizeof context->__reserved)
        return;
    memcpy(context->__reserved + sizeof fixed, &scalable, sizeof scalable);
    memcpy(context->__reserved + sizeof fixed + sizeof scalable, extended->scalable + sizeof header, size);
}

/* The kernel has no use for the siginfo_t, so its first word keeps the return address. */
void lp_return_frame_make(struct lp_return_frame *frame, uint64_t top, uint64_t return_address,
                          const lp_thread_state *state, const struct lp_extended_state *extended, uint64_t mask) {
    enum {
        NO_VALID_FLAGS = 0x7f /* so that the alternate stack stays as it is */
    };
    frame->size = LP_SIGNAL_FRAME_SIZE;
    frame->start = (top - frame->size) & -(uint64_t)16;
    frame->context = lp_context_of_handler(frame->start);

    ucontext_t context = {.uc_stack.ss_flags = NO_VALID_FLAGS};
    memcpy(context.uc_mcontext.regs, state->general.regs, sizeof state->general.regs);
    context.uc_mcontext.sp = state->general.sp;
    context.uc_mcontext.pc = state->general.pc;
    context.uc_mcontext.pstate = state->general.pstate;
    if (state->first_call && lp_state_resumes_sleep(state))
        context.uc_mcontext.regs[CALL_NUMBER] = state->first_call; /* a return from a handler forgets the rest */
    put_extended(&context.uc_mcontext, extended);
    memcpy(&context.uc_sigmask, &mask, sizeof mask);
    memset(frame->bytes, 0, LP_SIGNAL_CONTEXT);
    memcpy(frame->bytes, &return_address, sizeof return_address);
    memcpy(frame->bytes + LP_SIGNAL_CONTEXT, &context, sizeof context);
}

void lp_state_aim(lp_thread_state *state, uint64_t code, const struct lp_return_frame *frame,
                  const struct lp_system_call *call) {
    lp_state_set_next_pc(state, code);
    state->is_at_call = false; /* it is not repeating one */
    state->general.sp = frame->start;
    memcpy(&state->general.regs[LP_DWARF_RETURN_ADDRESS], frame->bytes, sizeof(uint64_t));
    memcpy(state->general.regs, call->arguments, sizeof call->arguments);
    state->general.regs[CALL_NUMBER] = (uint64_t)call->number;
}
