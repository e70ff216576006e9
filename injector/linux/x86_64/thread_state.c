#include "injector/linux/thread_state.h"

#include <cpuid.h>
#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <ucontext.h>

#include "base/macros.h"
#include "enter_kernel.h"

enum {
    RED_ZONE = 128,
    DIRECTION_FLAG = 0x400,
    LEGACY_STATE_SIZE = 512,
    STATE_HEADER_END = 576
};

const struct lp_code lp_system_call_code = {"\x0f\x05\xc3", 3, "getpid"};
const struct lp_code lp_handler_return_code = {"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, "sigaction"};
const size_t lp_context_pc_offset = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]);
const size_t lp_context_result_offset = offsetof(ucontext_t, uc_mcontext.gregs[REG_RAX]);

bool lp_state_get(uint32_t tid, lp_thread_state *ret) {
    struct iovec room = {ret, sizeof *ret};
    return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &room) == 0 && room.iov_len == sizeof *ret;
}

bool lp_state_set(uint32_t tid, const lp_thread_state *state) {
    return ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){(void *)state, sizeof *state}) == 0;
}

struct lp_system_call lp_state_system_call(const lp_thread_state *state) {
    return (struct lp_system_call){(long)state->orig_rax,
                                   {state->rdi, state->rsi, state->rdx, state->r10, state->r8, state->r9},
                                   (long)state->rax};
}

bool lp_state_will_restart(const lp_thread_state *state) {
    return (long)state->orig_rax >= 0 && -state->rax >= LP_RESTART_FIRST && -state->rax <= LP_RESTART_LAST;
}

bool lp_state_resumes_sleep(const lp_thread_state *state) {
    return lp_state_will_restart(state) && -state->rax == LP_RESTART_BY_BLOCK;
}

void lp_state_end_call(lp_thread_state *state, long result) {
    state->orig_rax = UINT64_MAX;
    state->rax = (uint64_t)result;
}

void lp_state_set_fourth_argument(lp_thread_state *state, uint64_t value) {
    state->r10 = value;
}

uint64_t lp_state_room_on_stack(const lp_thread_state *state, size_t size) {
    return (state->rsp - RED_ZONE - size) & -(uint64_t)16;
}

uint64_t lp_state_next_pc(const lp_thread_state *state) {
    return state->rip - (lp_state_will_restart(state) ? LP_SYSTEM_CALL_SIZE : 0);
}

void lp_state_set_next_pc(lp_thread_state *state, uint64_t pc) {
    state->rip += pc - lp_state_next_pc(state);
}

struct lp_frame_registers lp_state_frame(const lp_thread_state *s) {
    return (struct lp_frame_registers){{s->rax, s->rdx, s->rcx, s->rbx, s->rsi, s->rdi, s->rbp, s->rsp, s->r8, s->r9,
                                        s->r10, s->r11, s->r12, s->r13, s->r14, s->r15},
                                       .known = 0xffff,
                                       .pc = s->rip,
                                       .pc_is_exact = true};
}

static int set_for(size_t size) {
    return size > LEGACY_STATE_SIZE ? NT_X86_XSTATE : NT_PRFPREG;
}

bool lp_extended_state_get(uint32_t tid, struct lp_extended_state *ret) {
    struct iovec room = {ret->bytes, sizeof ret->bytes};
    bool has_it = ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &room) == 0 ||
                  ptrace(PTRACE_GETREGSET, tid, NT_PRFPREG, &room) == 0;
    ret->size = room.iov_len;
    return has_it;
}

bool lp_extended_state_set(uint32_t tid, const struct lp_extended_state *state) {
    return ptrace(PTRACE_SETREGSET, tid, set_for(state->size), &(struct iovec){(void *)state->bytes, state->size}) == 0;
}

/* The kernel refuses a frame that has room for features which the thread may not use. */
static uint32_t size_for(uint64_t features) {
    static uint32_t ends[64]; /* the instruction is slow in a virtual machine */
    uint32_t size = STATE_HEADER_END;
    for (unsigned bit = 2, length, offset, unused; bit < LP_COUNT(ends); bit++) {
        if (features >> bit & 1 && !ends[bit] && __get_cpuid_count(0xd, bit, &length, &offset, &unused, &unused))
            ends[bit] = offset + length;
        size = features >> bit & 1 ? LP_MAX(size, ends[bit]) : size;
    }
    return size;
}

/* Returns its size, with the marks by which the kernel knows it. */
static size_t put_extended(uint8_t *out, const struct lp_extended_state *extended) {
    uint64_t features;
    memcpy(&features, extended->bytes + LEGACY_STATE_SIZE, sizeof features);
    uint32_t size =
        extended->size > LEGACY_STATE_SIZE ? (uint32_t)LP_MIN(size_for(features), extended->size) : LEGACY_STATE_SIZE;
    struct _fpx_sw_bytes marks = {size > LEGACY_STATE_SIZE ? FP_XSTATE_MAGIC1 : 0,
                                  size + (uint32_t)FP_XSTATE_MAGIC2_SIZE, features | 3, size};
    memcpy(out, extended->bytes, size);
    memcpy(out + LEGACY_STATE_SIZE - sizeof marks, &marks, sizeof marks);
    memcpy(out + size, &(uint32_t){FP_XSTATE_MAGIC2}, FP_XSTATE_MAGIC2_SIZE);
    return marks.extended_size;
}

static void put_registers(greg_t *out, const lp_thread_state *s) {
    const uint64_t values[] = {s->r8,
                               s->r9,
                               s->r10,
                               s->r11,
                               s->r12,
                               s->r13,
                               s->r14,
                               s->r15,
                               s->rdi,
                               s->rsi,
                               s->rbp,
                               s->rbx,
                               s->rdx,
                               lp_state_will_restart(s) ? s->orig_rax : s->rax,
                               s->rcx,
                               s->rsp,
                               lp_state_next_pc(s),
                               s->eflags,
                               s->cs | s->ss << 48};
    _Static_assert(LP_COUNT(values) == REG_CSGSFS + 1, "they are in the order of a context");
    memcpy(out, values, sizeof values);
}

void lp_return_frame_make(struct lp_return_frame *frame, uint64_t top, uint64_t return_address,
                          const lp_thread_state *state, const struct lp_extended_state *extended, uint64_t mask) {
    enum {
        CONTEXT_AT = sizeof return_address,
        EXTENDED_AT = CONTEXT_AT + (sizeof(ucontext_t) + 63) / 64 * 64,
        NO_VALID_FLAGS = 0x7f /* so that the alternate stack stays as it is */
    };
    size_t extended_size = put_extended(frame->bytes + EXTENDED_AT, extended);
    uint64_t extended_address = (top - RED_ZONE - extended_size) & -(uint64_t)64;
    frame->start = extended_address - EXTENDED_AT;
    frame->context = frame->start + CONTEXT_AT;
    frame->size = EXTENDED_AT + extended_size;

    ucontext_t context = {.uc_stack.ss_flags = NO_VALID_FLAGS, .uc_mcontext.fpregs = (fpregset_t)extended_address};
    put_registers(context.uc_mcontext.gregs, state);
    memcpy(&context.uc_sigmask, &mask, sizeof mask);
    memset(frame->bytes, 0, EXTENDED_AT);
    memcpy(frame->bytes, &return_address, sizeof return_address);
    memcpy(frame->bytes + CONTEXT_AT, &context, sizeof context);
}

void lp_state_aim(lp_thread_state *state, uint64_t code, const struct lp_return_frame *frame,
                  const struct lp_system_call *call) {
    state->orig_rax = UINT64_MAX; /* or the kernel would repeat the call that it was in */
    state->eflags &= ~(uint64_t)DIRECTION_FLAG;
    state->rip = code;
    state->rsp = frame->start;
    state->rax = (uint64_t)call->number;
    state->rdi = call->arguments[0];
    state->rsi = call->arguments[1];
    state->rdx = call->arguments[2];
    state->r10 = call->arguments[3];
    state->r8 = call->arguments[4];
    state->r9 = call->arguments[5];
}
