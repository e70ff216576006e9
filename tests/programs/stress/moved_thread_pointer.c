// Runs code with another thread pointer, as emulators and library operating systems do for their guests.
// build: -fno-stack-protector
#include <stdio.h>

#include "machine.h"
#include "testing.h"

int main(void) {
    if (!can_set_thread_pointer()) {
        puts("this processor cannot set the thread pointer by itself");
        return 77;
    }
    for (long end = cpu_milliseconds() + 100; cpu_milliseconds() < end;) {
        uintptr_t own = swap_thread_pointer(16);
        for (int i = 0; i < 3000000; i++)
            __asm__ volatile("");
        CHECK(swap_thread_pointer(own) == 16);
    }
    puts("ok");
    return 0;
}
