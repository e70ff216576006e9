/* The code with which every hook begins. agent/windows/x86_64/stubs.S is its other half:
 *
 *     call *entry(%rip)    clears ZF if it has called the body itself
 *     jz   body
 *     ret
 * body: */
#pragma once

enum {
    LP_THUNK_CALL_SIZE = 6,
    LP_THUNK_SIZE = 16
};

#define LP_THUNK_CODE                                                                                                  \
    { 0xff, 0x15, 0, 0, 0, 0, 0x74, 0x08, 0xc3, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc }
