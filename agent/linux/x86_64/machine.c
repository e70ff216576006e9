#include "machine.h"

#include <sys/platform/x86.h>

void lp_registers_of_context(const ucontext_t *context, struct lp_registers *ret) {
    static const uint8_t by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < LP_COUNT(by_dwarf_number); i++)
        ret->values[i] = (uint64_t)context->uc_mcontext.gregs[by_dwarf_number[i]];
    ret->known = (1U << LP_COUNT(by_dwarf_number)) - 1;
    ret->pc = (uint64_t)context->uc_mcontext.gregs[REG_RIP];
}

bool lp_code_has_no_frame(uintptr_t pc) {
    enum {
        RET = 0xc3,
        BND = 0xf2,
        INDIRECT = 0xff,
        JUMP_RIP_RELATIVE = 0x25
    };
    const uint8_t *code = (const uint8_t *)pc;
    if (code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa) /* endbr64 */
        code += 4;
    code += code[0] == BND;
    return code[0] == RET || (code[0] == INDIRECT && code[1] == JUMP_RIP_RELATIVE);
}

/* The agent is compiled without vector registers, so the one that this uses cannot be named as clobbered. */
void *lp_clear_scratch(void *result, size_t depth) {
    __asm__ volatile("xorps %%xmm0, %%xmm0\n\t"
                     "neg %1\n"
                     "1:\n\t"
                     ".irp offset, 0, 16, 32, 48\n\t"
                     "movups %%xmm0, \\offset(%%rsp, %1)\n\t"
                     ".endr\n\t"
                     "add $64, %1\n\t"
                     "jnz 1b\n\t"
                     ".irp name, ecx, edx, edi, r8d, r9d, r10d, r11d\n\t"
                     "xor %%\\name, %%\\name\n\t"
                     ".endr"
                     : "+a"(result), "+S"(depth)
                     :
                     : "rcx", "rdx", "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
    return result;
}

static void set_key_rights(uint32_t rights) {
    __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}

uint64_t lp_lift_protection_keys(void) {
    uint32_t rights = 0;
    if (CPU_FEATURE_PRESENT(OSPKE))
        __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    if (rights)
        set_key_rights(0);
    return rights;
}

void lp_restore_protection_keys(uint64_t rights) {
    if (rights)
        set_key_rights((uint32_t)rights);
}
