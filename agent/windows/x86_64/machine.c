#include "machine.h"

#include "agent/os.h"

void lp_registers_of_context(const CONTEXT *context, struct lp_registers *ret) {
    *ret = (struct lp_registers){
        {context->Rax, context->Rdx, context->Rcx, context->Rbx, context->Rsi, context->Rdi, context->Rbp, context->Rsp,
         context->R8, context->R9, context->R10, context->R11, context->R12, context->R13, context->R14, context->R15,
         context->Rip},
        .known = (2U << LP_DWARF_RETURN_ADDRESS) - 1,
        .pc = context->Rip,
    };
}

/* It is shown just behind the instruction. */
bool lp_context_is_in_system_call(const CONTEXT *context) {
    static const uint8_t system_call[] = {0x0f, 0x05}, interrupt[] = {0xcd, 0x2e};
    uintptr_t before = context->Rip - sizeof system_call;
    return lp_os_can_read(before) && (context->Rip % LP_SMALL_PAGE != 1 || lp_os_can_read(context->Rip)) &&
           (memcmp((const void *)before, system_call, sizeof system_call) == 0 ||
            memcmp((const void *)before, interrupt, sizeof interrupt) == 0);
}
