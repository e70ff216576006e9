/* What a function of an allocator does to the heap. The planner puts this behind the function's heap thunk, and the
 * agent makes the same records of the call as of malloc and free. Context: signal-safe. */
#pragma once

#include <stdint.h>

enum lp_heap_action {
    LP_HEAP_NONE,

    /* With a `pointer`, these resize that block. */
    LP_HEAP_ALLOCATES,
    LP_HEAP_COPIES,           /* the new block already holds the program's data */
    LP_HEAP_RESIZES_OR_FREES, /* a failure releases the block too */
    LP_HEAP_RESIZES_IN_PLACE, /* returns the usable size, which is below `size` after a failure */

    /* The block is as long as its text. If `pointer` is the result, the caller has supplied the memory. */
    LP_HEAP_COPIES_STRING,

    LP_HEAP_FREES,
    LP_HEAP_FREES_LIST, /* the argument after `pointer` is the offset of each block's link to the next */
    LP_HEAP_TELLS_SIZE, /* returns the usable size of `pointer` */

    /* An arena is a set of blocks that can be freed at once: a heap in mimalloc, and a pool in oneTBB. */
    LP_HEAP_CREATES_ARENA,
    LP_HEAP_NAMES_ARENA, /* returns another handle for it */
    LP_HEAP_CHOOSES_ARENA,
    LP_HEAP_DELETES_ARENA, /* its blocks live on */
    LP_HEAP_CLEARS_ARENA,

    /* jemalloc's mallctl(), mallctlnametomib() and mallctlbymib(), which can choose or clear an arena. */
    LP_HEAP_CONTROLS,
    LP_HEAP_NUMBERS_CONTROL,
    LP_HEAP_CONTROLS_BY_NUMBER,

    LP_HEAP_MAPS,    /* gets memory for the allocator, perhaps outside any call of the program's */
    LP_HEAP_UNKNOWN, /* a call from outside the allocator shows that some of its work is not recorded */
};

/* Which arena a block is in if the function has no `arena` argument, and what that argument is. */
enum lp_arena_style {
    LP_ARENA_BY_HANDLE,            /* none */
    LP_ARENA_BY_HANDLE_OR_DEFAULT, /* the one that the thread has chosen */
    LP_ARENA_BY_FLAGS_OR_DEFAULT,  /* the same, and the argument holds jemalloc's flags */
    LP_ARENA_STYLE_COUNT
};

/* The allocators of a module. A block's usable size may be asked only of the one that has made it. */
enum {
    LP_MALLOC_ALLOCATOR,
    LP_OPERATORS_ALLOCATOR,
    LP_FIRST_NAMED_ALLOCATOR,
    LP_MODULE_ALLOCATORS_MAX = 8
};

enum {
    LP_KNOWS_USABLE_SIZE = 7 /* the block is to have that size, for which the agent must ask */
};

/* Arguments are counted from 1, and 0 stands for "none". */
struct lp_heap_role {
    uint32_t action : 5;
    uint32_t pointer : 3, size : 3, count : 3, arena : 3;
    uint32_t usable_size : 3; /* where the function stores the block's usable size, or LP_KNOWS_USABLE_SIZE */
    uint32_t is_indirect : 1; /* the first argument leads to the block's address, and the result is 0 for success */
    uint32_t arena_style : 2;
    uint32_t allocator : 3;
    uint32_t follows_thunk : 1;  /* its calls are recorded too, by a thunk before this one */
    uint32_t may_be_inlined : 1; /* or another function of the module may, so that some frees could be missed */
    uint32_t unused : 4;
};

_Static_assert(sizeof(struct lp_heap_role) == 4, "a thunk has no more room");
