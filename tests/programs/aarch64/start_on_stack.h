#pragma once

// As a library of coroutines does it: the function has no caller on its new stack, and must not return.
static inline void start_on_stack(void *top, void (*function)(void)) {
    __asm__ volatile("mov sp, %0\n\tmov x16, %1\n\tmov x30, 0\n\tbr x16"
                     :
                     : "r"(top), "r"(function)
                     : "x16", "x30", "memory");
}
