/* The state of the agent as a whole. Context: signal-safe unless a function says otherwise. */
#pragma once

#include "agent/guest.h"
#include "agent/os.h"
#include "cycle_counter.h"
#include "wire/arena.h"
#include "wire/settings.h"

enum lp_phase {
    LP_PHASE_NEW,
    LP_PHASE_STARTING,
    LP_PHASE_RECORDING,
    LP_PHASE_PASSIVE, /* every hook passes its call on; only the injector can end this */
};

enum lp_clock {
    LP_CLOCK_CYCLES, /* while there is one thread */
    LP_CLOCK_ORDERED_CYCLES,
    LP_CLOCK_SYSTEM,
};

struct lp_agent {
    _Atomic uint8_t phase, clock;
    _Atomic bool has_hooks;          /* some function has been patched */
    _Atomic bool follows_stacks;     /* there are zones that belong to a coroutine's stack: those, or limpet.h's */
    _Atomic bool hooks_read_cycles;  /* their records need no order between threads, so the quickest clock will do */
    _Atomic bool has_missed_thread;  /* one has run unrecorded, and may have freed blocks */
    _Atomic bool is_short_of_memory; /* for good: no stack is cached, and a ring uses only its first chunks */
    bool hooks_malloc;               /* the exported hooks record the heap, and no patch of the allocator does */
    bool is_alone;                   /* a drop-in has started it, to record only what is instrumented */
    bool is_emulated;                /* by qemu-user, which lacks some of what the kernel does for the agent */
    bool wipes_by_hand;          /* a fork does not leave the threads' memory zeroed, as under qemu-user and gVisor */
    bool is_steered;             /* the injector holds the threads, and has blocked all signals in the one that runs */
    _Atomic uint32_t newcomers;  /* how many libraries are being hooked just now */
    _Atomic uint32_t code_epoch; /* goes up when code is unloaded: what was learnt about addresses is then void */
    struct lp_arena *arena;
    struct lp_settings settings;
    struct lp_image_identity image;
};

extern LP_INTERNAL struct lp_agent lp_agent;

static LP_ALWAYS_INLINE uint64_t lp_now(void) {
    uint8_t clock = LP_LOAD_RELAXED(&lp_agent.clock);
    if (clock == LP_CLOCK_CYCLES)
        return lp_cycles();
    return LP_LIKELY(clock == LP_CLOCK_ORDERED_CYCLES) ? lp_cycles_ordered() : lp_os_now();
}

/* From now on there may be several threads, whose records must sort rightly between them. */
static inline void lp_agent_expect_threads(void) {
    if (lp_agent.clock == LP_CLOCK_CYCLES)
        lp_agent.clock = LP_CLOCK_ORDERED_CYCLES;
}

/* Acquire: the collector stops the filtering of frees before it ends a pause. A thread that then records a block must
 * not find the filter still in force, and drop that block's free. pre: the agent has started. */
static LP_ALWAYS_INLINE bool lp_agent_is_paused(void) {
    return LP_UNLIKELY(atomic_load_explicit(&lp_agent.arena->is_paused, memory_order_acquire));
}

/* Whether anyone still listens. Turns the agent passive once the collector has finished or died. */
bool lp_agent_is_recording(void);

/* Asks the collector to look at the rings now. */
void lp_agent_ring_doorbell(void);

/* Takes a slot for this image, and tells the collector. NULL if none is free, or if `map` gives that. */
struct lp_slot *lp_agent_claim_slot(struct lp_slot *(*map)(uint32_t index));

/* Starts the agent if it has not started, and starts it anew if this process is a fork that it has not seen. Hooks run
 * before constructors do, so any of them may be the first to call this. */
void lp_agent_catch_up(void);
