#pragma once

// As a library of coroutines does it: the function has no caller on its new stack, and must not return.
static inline void start_on_stack(void *top, void (*function)(void)) {
    __asm__ volatile("mov %0, %%rsp\n\tpush $0\n\tjmp *%1" : : "r"(top), "r"(function) : "memory");
}
