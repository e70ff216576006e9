/* The code with which every hook begins. agent/linux/x86_64/stubs.S is its other half:
 *
 *     call *entry(%rip)    leaves the stub and the body below the stack pointer, and clears ZF if there is a stub
 *     jz   body
 *     add  $8, %rsp        the stub knows the return address
 *     jmp  *-32(%rsp)
 * body:
 *
 * A heap thunk calls through `heap_entry`, and has a `ret` and its role in place of the last two instructions. */
#pragma once

enum {
    LP_THUNK_CALL_SIZE = 6,
    LP_THUNK_SIZE = 16
};

#define LP_THUNK_CODE                                                                                                  \
    { 0xff, 0x15, 0, 0, 0, 0, 0x74, 0x08, 0x48, 0x83, 0xc4, 0x08, 0xff, 0x64, 0x24, 0xe0 }
