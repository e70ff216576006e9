/* Where the program's pointers can be: all its memory, but for the allocator's, the agent's, and dead stack.
 * Context: the scanning thread, on a visit, with the others parked; the notes are signal-safe and lock-free. */
#pragma once

#include "agent/linux/leaks/memory_map.h"
#include "agent/linux/leaks/parking.h"

struct lp_roots {
    const struct lp_memory_map *map;
    const struct lp_parking *parking; /* the scanning thread too */
    uintptr_t exit_frame;             /* as lp_scan_for_leaks() was given it */
    uintptr_t ended_stack_end;
    bool heap_has_others; /* so its memory between the known blocks counts, but for these ranges */
    const struct lp_scanned_block *freed;
    size_t freed_count;
    struct lp_range *holes;
    size_t hole_count, hole_capacity;
};

/* Leaves a range out. */
void lp_roots_add_hole(struct lp_roots *roots, struct lp_range hole);

/* Finds the holes, and marks from all else but the range `postponed`. */
void lp_roots_mark(struct lp_roots *roots, struct lp_marker *marker, struct lp_range postponed);

/* Marks from what the holes leave of the range. */
void lp_roots_mark_range(struct lp_roots *roots, struct lp_marker *marker, struct lp_range range);

/* A first thread that has ended may have lent its variables to others. So its stack counts from the lowest address that
 * something points to. pre: the second pass has read all else. */
void lp_roots_mark_ended_stack(const struct lp_roots *roots, struct lp_marker *marker);

/* libc keeps the stack of a thread that has ended. */
void lp_note_thread_stack(struct lp_range home);

/* In a forked child, whose parent's threads seem to have ended, but may hold what it still uses. */
void lp_forget_thread_stacks(void);

/* What an allocator other than libc's has mapped, and has unmapped again. */
void lp_note_allocator_memory(struct lp_range range);
void lp_forget_allocator_memory(struct lp_range range);

/* The program itself has moved the break. Like the break, this is for one thread at a time. */
void lp_note_own_break(uintptr_t from, uintptr_t to);
