// Has functions whose first bytes are hard to move (fits_*), and some that must not be hooked (unfit_*).
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#include "assembly.h"
#include "testing.h"

#define LONG_WAY ".rept 100\nlea 0(%rax), %rax\n.endr\n"

int stored = 7;
int (*pointer)(int);
int fits_landing(int), fits_compare(int), fits_call(int), fits_call_pointer(int), fits_branch(int), fits_loop(int),
    fits_long_loop(int), fits_late_loop(int), fits_return(int), fits_vector(int), fits_switch(int);
int unfit_entered(int), unfit_counter(int), unfit_unknown(int), enters(int);

FUNCTION(fits_landing, "endbr64; lea 1(%rdi), %eax; ret");
FUNCTION(fits_compare, "cmpl $7, stored(%rip); sete %al; movzbl %al, %eax; add %edi, %eax; ret");
FUNCTION(fits_call, "push %rax; call fits_landing; pop %rcx; ret");
FUNCTION(fits_call_pointer, "push %rax; call *pointer(%rip); pop %rcx; ret");
FUNCTION(fits_branch, "test %edi, %edi; js 1f; lea 1(%rdi), %eax; ret; 1: xor %eax, %eax; ret");
FUNCTION(fits_loop, "1: inc %edi; test $7, %edi; jnz 1b; mov %edi, %eax; ret");
FUNCTION(fits_long_loop, "1: inc %edi\n" LONG_WAY "test $7, %edi; jnz 1b; mov %edi, %eax; ret");
__asm__(".fill 8, 1, 0xcc");
FUNCTION(fits_late_loop, "mov %edi, %eax; 1: inc %eax\n" LONG_WAY "test $7, %eax; jnz 1b; ret");
FUNCTION(fits_return, "ret");
FUNCTION(fits_vector, "movd stored(%rip), %xmm0; movd %xmm0, %eax; ret");
FUNCTION(fits_switch, "xor %eax, %eax; 1: inc %eax; lea 3f(%rip), %rdx; mov %eax, %ecx; shr $2, %ecx\n"
                      "movslq (%rdx,%rcx,4), %rcx; add %rdx, %rcx; jmp *%rcx; 2: ret\n"
                      ".pushsection .rodata\n3: .long 1b - 3b, 2b - 3b\n.popsection");
FUNCTION(unfit_entered, "nop; .Linside: lea 2(%rdi), %eax; nop; nop; ret");
FUNCTION(enters, "inc %edi; jmp .Linside");
FUNCTION(unfit_counter, "jrcxz 1f; 1: mov %edi, %eax; nop; ret");
FUNCTION(unfit_unknown, "push %rax; .byte 0xc4, 0xe2, 0x7d, 0xff, 0xc0; pop %rax; ret");

FRAME void *unfit_curious(void) {
    return __builtin_return_address(0);
}

__attribute__((noinline)) void *unfit_opener(const char *name) {
    return dlopen(name, RTLD_NOW);
}

int main(void) {
    long sum = 0;
    pointer = fits_landing;
    for (int i = -50; i < 50; i++) {
        sum += fits_compare(i) + fits_call(i) + fits_call_pointer(i) + fits_branch(i) + fits_loop(i);
        sum += fits_long_loop(i) + fits_late_loop(i) + fits_vector(i) + fits_switch(i) + enters(i) + unfit_counter(i);
        fits_return(i);
    }
    printf("%ld %td %d\n", sum, (char *)unfit_curious() - (char *)main, unfit_opener("libc.so.6") != NULL);
    return 0;
}
