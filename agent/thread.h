/* What the agent keeps for each thread, and how a hook gets at it. Context: signal-safe. */
#pragma once

#include "agent/allocator_calls.h"
#include "agent/heap_sampler.h"
#include "agent/instrumentation/sources.h"
#include "agent/ring.h"
#include "agent/unwind/stacks.h"
#include "hooked_call.h"
#include "self.h"

enum {
    LP_HELD_LOCKS_MAX = 32
};

struct lp_thread_locks {
    uint8_t choice;     /* enum lp_lock_choice */
    bool has_open_wait; /* one was recorded, and no taking has followed yet */
    uint32_t held_count;
    struct lp_held_lock held[LP_HELD_LOCKS_MAX]; /* oldest first */
};

struct lp_thread_zones {
    struct lp_range stack; /* as much as is known of the one in use */
    uintptr_t top;         /* of that stack; 0 for the thread's own */
    struct lp_vector_state vectors;
};

/* Lives in memory that a fork leaves zeroed, so a child never writes into its parent's rings. */
struct lp_thread {
    bool records_heap;
    struct lp_ring events;
    uintptr_t last_allocation; /* tells operator new that the malloc inside it has been counted */
    struct lp_heap_sampler heap_sampler;
    struct lp_allocator_calls allocator;
    uint32_t tid, scope_count;
    struct lp_thread_locks locks;
    struct lp_thread_zones zones;
    struct lp_ring nested, samples, crashes;
    struct lp_walker sample_walker;
    struct lp_known_sources sources;
    struct lp_hook_stacks hook_stacks; /* last, as its cache is */
};

enum lp_activity {
    LP_ACTIVITY_UNKNOWN, /* the agent has not met this thread */
    LP_ACTIVITY_PROGRAM,
    LP_ACTIVITY_ALLOCATOR, /* inside the real allocator, whose calls to itself are not the program's */
    LP_ACTIVITY_AGENT,
    LP_ACTIVITY_UNRECORDED, /* the thread got no slot */
};

/* Thread-local storage is taken from every thread's stack, so it is kept small. */
struct lp_thread_self {
    struct lp_thread *thread;
    uint8_t activity;
    uint8_t saves_vectors; /* how many saves are in progress */
    bool is_shared;        /* with a child that runs at the same time */
    bool is_nested;        /* the nested ring is being written */
    bool shares_home;      /* with another stack, perhaps: so what lies below the stack pointer may be live */
    bool is_in_lock;       /* in a function of the system that takes or releases it by way of other hooked ones */
    bool is_in_patched_allocator; /* which is why the activity is LP_ACTIVITY_ALLOCATOR */
    bool has_nested_heap_call;    /* a heap hook has at some time been entered from within the allocator */
    struct lp_range home;         /* the thread's own stack, or empty if that is unknown */
};

/* Signal handlers on this thread read it, so the compiler must not move work across the change. */
static LP_ALWAYS_INLINE void lp_set_activity(enum lp_activity activity) {
    atomic_signal_fence(memory_order_seq_cst);
    lp_self.activity = (uint8_t)activity;
    atomic_signal_fence(memory_order_seq_cst);
}

/* For a thread that will never return to the hook that it is in, if it is in one. */
void lp_thread_leave_hook(void);

/* Gives it the rings of a slot that is blank. `crashes` says what a crash does when its ring is full. */
void lp_thread_use_slot(struct lp_thread *thread, struct lp_slot *slot, enum lp_when_full crashes);

/* For a new collector, which knows none of them. */
void lp_thread_forget_stacks(struct lp_thread *thread);

/* Readies it for a thread with this stack, by the settings that hold now. */
void lp_thread_reset(struct lp_thread *thread, struct lp_range home);

/* Gives the calling thread its rings, or marks it as unrecorded. */
void lp_thread_adopt(void);

/* The threads that there have been, in no order; NULL after the last. Their own threads may be changing them. */
const struct lp_thread *lp_thread_at(size_t index);

/* The calling thread's event ring, for writing until lp_visit_end(). NULL if nothing can be recorded now: then there
 * is no visit to end. */
struct lp_ring *lp_visit_begin(void);

static LP_ALWAYS_INLINE bool lp_may_visit_from(uint8_t activity) {
    return activity == LP_ACTIVITY_PROGRAM || activity == LP_ACTIVITY_ALLOCATOR;
}

/* The same, inside the allocator too. The visit ends by setting the activity back to `*ret`. */
struct lp_ring *lp_visit_begin_anywhere(uint8_t *ret);

static LP_ALWAYS_INLINE void lp_visit_end(void) {
    lp_set_activity(LP_ACTIVITY_PROGRAM);
}

/* A whole visit, for one lp_ring_put(). */
void lp_visit_put(enum lp_record_kind kind, uint32_t detail, const void *bytes, size_t size);
