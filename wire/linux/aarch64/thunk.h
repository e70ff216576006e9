/* The code with which every hook begins. agent/linux/aarch64/stubs.S is its other half. The ABI leaves x16 and x17 to
 * whatever lies between a call and its function.
 *
 *     nop                  or autiasp, if the function has signed its return address ahead of the patch
 *     adrp x16, bundle
 *     ldr  x16, [x16]      lp_hook_entry
 *     adr  x17, body
 *     br   x16
 *     brk
 * body:
 *
 * A heap thunk loads `heap_entry`, and has its role in place of the `brk`. */
#pragma once

enum {
    LP_THUNK_CALL_SIZE = 20,
    LP_THUNK_SIZE = 24
};

#define LP_THUNK_CODE                                                                                                  \
    { LP_A64_NOP, LP_A64_ADRP | 16, 0xf9400210, 0x10000071, LP_A64_BR_X16, LP_A64_BRK }
