// Fills every register, calls functions that change none, and checks each: at their entry and after their return.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "every_register.h"
#include "testing.h"

void call_filled(void (*function)(void)), zone_probe(void), zone_text(void), pool_get(void), unhooked(void);

FUNCTION(zone_probe, PROBE);
FUNCTION(zone_text, PROBE);
FUNCTION(pool_get, PROBE);
FUNCTION(call_filled, CALL_FILLED);

// The same call through no hook shows what the processor itself makes of the values.
FUNCTION(unhooked, PROBE);

static void check(void (*function)(void), uint64_t seed) {
    static struct state expected;
    fill(seed);
    call_filled(unhooked);
    expected = at_return;
    CHECK(memcmp(expected.general, given.general, GENERAL_COUNT * sizeof(uint64_t)) == 0);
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
