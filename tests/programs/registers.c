// Fills every register, calls functions that change none, and checks each: at their entry and after their return.
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "testing.h"

// The general registers, and then what xsave stores: x87, SSE, AVX and AVX-512, as far as the processor has them.
struct state {
    _Alignas(64) uint64_t general[16];
    uint8_t extended[4096];
};

struct state given, at_entry, at_return;
void call_filled(void (*function)(void)), zone_probe(void), zone_text(void), pool_get(void);

#define EACH_GENERAL(line)                                                                                             \
    ".set at, 0\n.irp r,rax,rbx,rcx,rdx,rsi,rdi,rbp,r8,r9,r10,r11,r12,r13,r14,r15\n" line "\n.set at, at + 8\n.endr\n"
#define LOAD(from) EACH_GENERAL("mov " from "+at(%rip), %\\r")
#define EXTENDED(instruction, state) "mov $0xe7, %eax; xor %edx, %edx; " instruction " " state "+128(%rip)\n"
#define STORE(to) EACH_GENERAL("mov %\\r, " to "+at(%rip)") EXTENDED("xsave", to) LOAD(to)
#define PROBE(name)                                                                                                    \
    ".globl " name "\n.type " name ",@function\n" name ":\n" STORE("at_entry") "ret\n.size " name ",.-" name "\n"

__asm__(".text\n" PROBE("zone_probe") PROBE("zone_text")
            PROBE("pool_get") "call_filled:\n.irp r,rbx,rbp,r12,r13,r14,r15,rdi\npush %\\r\n.endr\n" EXTENDED("xrstor",
                                                                                                              "given")
                LOAD("given") "call *(%rsp)\n" STORE(
                    "at_return") "fninit\n.irp r,rdi,r15,r14,r13,r12,rbp,rbx\npop %\\r\n.endr\nret\n");

enum {
    X87_TAGS = 4,
    X87_VALUES = 32,
    VALUES_END = 416,
    IN_USE = 512,
    HEADER_END = 576
};

static void fill(uint64_t seed) {
    __asm__ volatile("xsave %0" : "+m"(given.extended) : "a"(0xe7), "d"(0));
    uint32_t enabled;
    __asm__ volatile("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    for (size_t i = 0; i < sizeof given; i++) {
        size_t at = i - sizeof given.general;
        if (i < sizeof given.general || (at >= X87_VALUES && at < VALUES_END) || at >= HEADER_END)
            ((uint8_t *)&given)[i] = (uint8_t)((seed = seed * 6364136223846793005U + 1) >> 56);
    }
    given.extended[X87_TAGS] = 0xff;
    given.extended[IN_USE] = enabled & 0xe7;
}

// The same call through no hook shows what the processor itself makes of the values.
__asm__(".text\n" PROBE("unhooked"));
void unhooked(void);

static void check(void (*function)(void), uint64_t seed) {
    static struct state expected;
    fill(seed);
    call_filled(unhooked);
    expected = at_return;
    CHECK(memcmp(expected.general, given.general, 15 * sizeof(uint64_t)) == 0);
    errno = 1234;
    call_filled(function);
    CHECK(errno == 1234);
    CHECK(memcmp(&at_entry, &expected, sizeof expected) == 0);
    CHECK(memcmp(&at_return, &expected, sizeof expected) == 0);
}

// Enough calls to fill several chunks of the ring.
static void *check_all(void *unused) {
    for (uint64_t seed = 0; seed < 3000; seed++) {
        check(zone_probe, seed);
        check(zone_text, seed);
        check(pool_get, seed);
    }
    return unused;
}

static void check_all_in_fiber(void) {
    check_all(NULL);
}

int main(void) {
    static char stack[256 << 10];
    ucontext_t fiber, back;
    pthread_t thread;
    check_all(NULL);
    pthread_create(&thread, NULL, check_all, NULL);
    pthread_join(thread, NULL);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &back;
    makecontext(&fiber, check_all_in_fiber, 0);
    swapcontext(&back, &fiber);
    puts("all survived");
    return 0;
}
