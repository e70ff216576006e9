/* The finished patches for one module, as the planner makes them and the agent applies them. A bundle is a header, the
 * code, its unwind tables, the patches, the fixups and the moved instructions. The agent maps all of it near the
 * module, and offsets count from its start. Context: signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum lp_bundle_flag {
    LP_BUNDLE_HAS_ALLOCATOR = 1, /* one whose calls are recorded, which must then sort rightly between threads */
    LP_BUNDLE_RECORDS_CALLS = 2,
    LP_BUNDLE_HAS_HEAP_THUNKS = 4,
    LP_BUNDLE_COVERS_MALLOC = 8,        /* the module's own, by heap thunks */
    LP_BUNDLE_IS_ALLOCATOR_LIBRARY = 16 /* the module holds nothing else */
};

struct lp_bundle {
    uint64_t entry, heap_entry; /* the agent fills in the addresses of lp_hook_entry and lp_allocator_entry */
    uint32_t flags;
    uint32_t fixups, fixup_count;  /* each a uint32_t: the offset of a reference from the code to the module */
    uint32_t code_end;             /* a reference beyond this is no instruction's, but an address of 8 bytes */
    uint32_t patches, patch_count; /* each a struct lp_patch */
    uint32_t moved, moved_count;   /* each a struct lp_moved_instruction, for threads that are at one */
    uint32_t unwind_index;         /* as in .eh_frame_hdr */
    uint32_t unused;               /* so that no padding is left undefined */
};

enum {
    LP_PATCH_SIZE_MAX = 8
};

/* References in both directions are made as if the bundle lay at the module's file address 0. */
struct lp_patch {
    uint64_t address; /* in the module's file */
    uint32_t thunk;   /* the code that it jumps to; 0 if it jumps to the patch before it, and so depends on that */
    uint32_t size;
    uint8_t before[LP_PATCH_SIZE_MAX], after[LP_PATCH_SIZE_MAX];
};

/* A patch lies behind the function's landing pad, if that has one. */
static inline bool lp_is_patch_of(uintptr_t function, uintptr_t patched) {
    return function && (function == patched || function + 4 == patched);
}

/* An instruction of the bundle that stands for one of the module. */
struct lp_moved_instruction {
    uint64_t offset, address;
};

enum lp_hook_flag {
    LP_HOOK_TAKES_STACK = 1,
    LP_HOOK_TAKES_ARGUMENTS = 2,
    LP_HOOK_TAKES_TEXT = 4,
    LP_HOOK_SKIPS_CALL = 8, /* it has only a heap thunk */
    LP_HOOK_ALLOCATES = 16,
    LP_HOOK_IS_DETOUR = 32, /* the agent turns the thunk into a jump to its own hook of that function */
    LP_HOOK_HAS_HEAP_THUNK = 64,
};

/* Lies just before each thunk. A thunk calls the agent, and is followed by the function's moved instructions. A heap
 * thunk, which ends with a struct lp_heap_role, comes between the two or in place of the first. The name of its
 * function then lies before the label, between two NULs. */
struct lp_hook_label {
    uint32_t id; /* in the whole recording */
    uint16_t flags;
    uint16_t text_argument; /* from 0 */
};
