#include "machine.h"

#include <sys/auxv.h>

void lp_registers_of_context(const ucontext_t *context, struct lp_registers *ret) {
    for (size_t i = 0; i < LP_COUNT(context->uc_mcontext.regs); i++)
        ret->values[i] = context->uc_mcontext.regs[i];
    ret->values[LP_DWARF_SP] = context->uc_mcontext.sp;
    ret->known = UINT32_MAX;
    ret->pc = context->uc_mcontext.pc;
}

/* Code may be mapped for execution alone. */
static bool is_system_call_at(uintptr_t address) {
    return address % LP_INSTRUCTION_SIZE == 0 && lp_os_can_read(address) && *(const uint32_t *)address == LP_A64_SVC;
}

bool lp_context_left_system_call(const ucontext_t *context) {
    return is_system_call_at(context->uc_mcontext.pc - LP_INSTRUCTION_SIZE);
}

bool lp_context_will_repeat(const ucontext_t *context, long call) {
    return (long)context->uc_mcontext.regs[8] == call && is_system_call_at(context->uc_mcontext.pc);
}

struct lp_range lp_context_vectors(const ucontext_t *context) {
    const struct fpsimd_context *state = (const void *)context->uc_mcontext.__reserved;
    if (lp_context_left_system_call(context) || is_system_call_at(context->uc_mcontext.pc))
        return (struct lp_range){(uintptr_t)&state->vregs[8], (uintptr_t)&state->vregs[16]};
    return (struct lp_range){(uintptr_t)state->vregs, (uintptr_t)(state + 1)};
}

struct lp_range lp_kept_vectors(void) {
    static uint64_t copy[8];
    __asm__ volatile(".arch_extension simd\n\t"
                     "st1 {v8.1d - v11.1d}, [%0]\n\t"
                     "st1 {v12.1d - v15.1d}, [%1]"
                     :
                     : "r"(copy), "r"(copy + 4)
                     : "memory");
    return (struct lp_range){(uintptr_t)copy, (uintptr_t)(copy + LP_COUNT(copy))};
}

void *lp_clear_scratch(void *result, size_t depth) {
    __asm__ volatile("mov x2, sp\n"
                     "1:\n\t"
                     "stp xzr, xzr, [x2, -16]!\n\t"
                     "subs %1, %1, 16\n\t"
                     "b.ne 1b\n\t"
                     ".irp number, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17\n\t"
                     "mov x\\number, 0\n\t"
                     ".endr"
                     : "+r"(result), "+r"(depth)
                     :
                     : "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16",
                       "x17", "cc", "memory");
    return result;
}

/* POR_EL0 has four bits for each key, and a 7 forbids nothing. */
static void set_key_rights(uint64_t rights) {
    __asm__ volatile("msr s3_3_c10_c2_4, %0\n\tisb" : : "r"(rights) : "memory");
}

/* PSTATE.TCO turns the checks of memory tags off. */
static void check_tags(bool checks) {
    if (getauxval(AT_HWCAP2) & HWCAP2_MTE)
        __asm__ volatile("msr s3_3_c4_c2_7, %0" : : "r"((uint64_t)!checks << 25) : "memory");
}

uint64_t lp_lift_protection_keys(void) {
    const uint64_t has_permission_overlay = (uint64_t)1 << 63;
    uint64_t rights = 0;
    check_tags(false);
    if (!(getauxval(AT_HWCAP2) & has_permission_overlay))
        return 0;
    __asm__ volatile("mrs %0, s3_3_c10_c2_4" : "=r"(rights));
    set_key_rights(0x77777777);
    return rights;
}

void lp_restore_protection_keys(uint64_t rights) {
    check_tags(true);
    if (rights)
        set_key_rights(rights);
}
