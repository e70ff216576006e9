// Has functions whose first instruction is hard to move (fits_*), and some that must not be hooked (unfit_*).
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#include "assembly.h"
#include "testing.h"

#define LONG_WAY ".rept 100\nnop\n.endr\n"
#define QUAD "; .p2align 4; 9: .quad 0x1122334485667788, 0x99"

int stored = 7;

// clang-format off
#define EACH_FITTING(X) \
    X(landing) X(signing) X(other_key) X(page) X(address) X(word) X(signed) X(quad) X(prefetch) X(float) X(double) \
    X(vector) X(jump) X(zero) X(bit) X(loop) X(long_loop) X(signed_loop) X(busy_loop) X(return) X(scalable)
// clang-format on
#define DECLARE(name) long fits_##name(long);
EACH_FITTING(DECLARE)
long unfit_link(long), unfit_saved_link(long), unfit_kernel(long), unfit_unknown(long);

FUNCTION(fits_landing, "hint 34; add x0, x0, 1; ret");
FUNCTION(fits_signing, "hint 25; stp x29, x30, [sp, -16]!; bl fits_landing; ldp x29, x30, [sp], 16; hint 29; ret");
FUNCTION(fits_other_key, "hint 27; add x0, x0, 2; hint 31; ret");
FUNCTION(fits_page, "adrp x1, stored; ldr w0, [x1, :lo12:stored]; ret");
FUNCTION(fits_address, "adr x1, 9f + 1; ldrb w0, [x1]; ret" QUAD);
FUNCTION(fits_word, "ldr w0, 9f; ret" QUAD);
FUNCTION(fits_signed, "ldrsw x0, 9f; ret" QUAD);
FUNCTION(fits_quad, "ldr x0, 9f; ret" QUAD);
FUNCTION(fits_prefetch, "prfm pldl1keep, 9f; ret" QUAD);
FUNCTION(fits_float, "ldr s1, 9f; fmov x0, d1; ret" QUAD);
FUNCTION(fits_double, "ldr d1, 9f; fmov x0, d1; ret" QUAD);
FUNCTION(fits_vector, "ldr q1, 9f; mov x0, v1.d[1]; ret" QUAD);
FUNCTION(fits_jump, "b 1f; brk 0; 1: neg x0, x0; ret");
FUNCTION(fits_zero, "cbz x0, 1f; ret; 1: mov x0, 1000; ret");
FUNCTION(fits_bit, "tbnz x0, 63, 1f; ret; 1: mov x0, 2000; ret");
FUNCTION(fits_loop, "1: add x0, x0, 1; tst x0, 7; b.ne 1b; ret");
FUNCTION(fits_long_loop, "1: add x0, x0, 1\n" LONG_WAY "tst x0, 7; b.ne 1b; ret");
FUNCTION(fits_signed_loop, "1: hint 25; 2: add x0, x0, 1; tbnz x0, 0, 2b; hint 29; tbnz x0, 1, 1b; ret");
FUNCTION(fits_busy_loop, "1: add x16, x0, 1; cmp x0, 20; b.gt 2f; ldr d1, 9f; mov x0, x16; b.al 1b; 2: ret" QUAD);
FUNCTION(fits_return, "ret");
FUNCTION(fits_scalable, "1: b 2f; .inst 0x04bf5021; b 1b; 2: ret"); // capstone 4 does not know rdvl
FUNCTION(unfit_link, "adr x1, main; sub x0, x30, x1; ret");
FUNCTION(unfit_saved_link, "stp x29, x30, [sp, -16]!; mov x29, sp; bl 1f; 1: ldr x0, [x29, 8]; adr x1, main\n"
                           "sub x0, x0, x1; ldp x29, x30, [sp], 16; ret");
FUNCTION(unfit_kernel, "svc 0; ret");
FUNCTION(unfit_unknown, ".inst 0; ret");

FRAME void *unfit_curious(void) {
    return __builtin_return_address(0);
}

__attribute__((noinline)) void *unfit_opener(const char *name) {
    return dlopen(name, RTLD_NOW);
}

int main(void) {
    unsigned long digest = 0;
    for (long i = -50; i < 50; i++) {
#define CALL(name) digest = digest * 31 + (unsigned long)fits_##name(i);
        EACH_FITTING(CALL)
    }
    printf("%lu %ld %ld\n", digest, unfit_link(0), unfit_saved_link(0));
    printf("%td %d\n", (char *)unfit_curious() - (char *)main, unfit_opener("libc.so.6") != NULL);
    return 0;
}
