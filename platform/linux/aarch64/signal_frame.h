/* What the kernel puts on the stack for a signal handler. The code that the handler returns to has no unwind tables, so
 * the frame is known by its shape. Context: signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* From the handler's first stack pointer. The registers are x0 to x30, sp and pc, which is their DWARF order. */
enum {
    LP_SIGNAL_CONTEXT = sizeof(siginfo_t),
    LP_SIGNAL_REGISTERS = LP_SIGNAL_CONTEXT + offsetof(ucontext_t, uc_mcontext.regs),
    LP_SIGNAL_VECTORS = LP_SIGNAL_CONTEXT + offsetof(ucontext_t, uc_mcontext.__reserved),
    LP_SIGNAL_FRAME_SIZE = LP_SIGNAL_CONTEXT + sizeof(ucontext_t),
    LP_SIGNAL_FRAME_SIZE_MAX = 256 * 1024
};

/* The vector registers come first among the extras, and x29 leads to a copy of the interrupted x29 and x30 above all of
 * it. An old frame in the unused locals of a function would have the first, but not the second. */
static inline bool lp_is_bare_signal_frame(uint64_t sp, uint64_t fp, bool (*read)(void *, uint64_t, uint64_t *),
                                           void *memory) {
    uint64_t header, saved, copy;
    bool fits = fp - sp - LP_SIGNAL_VECTORS - sizeof(struct fpsimd_context) < LP_SIGNAL_FRAME_SIZE_MAX &&
                read(memory, sp + LP_SIGNAL_VECTORS, &header) &&
                header == ((uint64_t)sizeof(struct fpsimd_context) << 32 | FPSIMD_MAGIC);
    for (uint64_t i = 0; i < 2; i++)
        fits = fits && read(memory, sp + LP_SIGNAL_REGISTERS + (29 + i) * 8, &saved) &&
               read(memory, fp + i * 8, &copy) && saved == copy;
    return fits;
}
