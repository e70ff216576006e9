/* The memory that a collector shares with a whole process tree: a header, then one slot for each live thread. It is
 * sparse, so only what is written takes space.
 *
 * A slot has a ring for what the thread does, one for the zones of a handler that interrupts the agent, one for samples
 * and one for a crash: so no signal handler meets a half-written record, and a crash always finds room. A ring is a
 * chain of chunks. Its writer always goes on in the lowest free one, and so touches only as much memory as the
 * collector is behind.
 *
 * A plain access to an _Atomic field is sequentially consistent. Each use says what it needs. Context: signal-safe. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    LP_SLOTS_MAX = 16384,
    LP_CHUNK_SIZE = 32 * 1024,
    LP_EVENT_CHUNKS = 64,
    LP_LEAST_EVENT_CHUNKS = 4, /* in a process that is short of memory */
    LP_SAMPLE_CHUNKS = 14,
    LP_CRASH_CHUNKS = 2,
    LP_NESTED_CHUNKS = 4,

    LP_FILTER_WORDS = 128 * 1024,
    LP_PLAIN_LIBRARIES_MAX = 4096,

    /* Multiples of every page size. */
    LP_ARENA_HEADER_SIZE = 64 * 1024 + LP_FILTER_WORDS * 8,
    LP_SLOT_HEADER_SIZE = 64 * 1024,

    LP_SAMPLE_RING_OFFSET = LP_SLOT_HEADER_SIZE,
    LP_CRASH_RING_OFFSET = LP_SAMPLE_RING_OFFSET + LP_SAMPLE_CHUNKS * LP_CHUNK_SIZE,
    LP_NESTED_RING_OFFSET = LP_CRASH_RING_OFFSET + LP_CRASH_CHUNKS * LP_CHUNK_SIZE,
    LP_EVENT_RING_OFFSET = LP_NESTED_RING_OFFSET + LP_NESTED_CHUNKS * LP_CHUNK_SIZE,
    LP_LEAST_SLOT_SIZE = LP_EVENT_RING_OFFSET + LP_LEAST_EVENT_CHUNKS * LP_CHUNK_SIZE,
    LP_SLOT_SIZE = LP_EVENT_RING_OFFSET + LP_EVENT_CHUNKS * LP_CHUNK_SIZE,
};

static inline uint64_t lp_slot_offset(uint32_t index) {
    return LP_ARENA_HEADER_SIZE + (uint64_t)index * LP_SLOT_SIZE;
}

/* The two ends have a cache line each. */
struct lp_ring_state {
    _Alignas(64) _Atomic uint32_t head;     /* the offset in the ring at which the next record will start */
    _Atomic uint32_t left;                  /* how many chunks the writer has left, ever */
    _Atomic uint32_t writer_waits;          /* for `released` to change */
    _Atomic uint64_t lost;                  /* events or samples that were not written */
    _Alignas(64) _Atomic uint32_t released; /* how many chunks the collector has finished with, ever */
};

/* An image is one program in one process: fork and exec each start a new one. */
struct lp_image_identity {
    uint32_t id;          /* from 1, in order of starting */
    uint32_t forked_from; /* the image that this is a copy of, or 0 after exec */
    uint32_t pid;         /* as the collector sees it, or 0 if unknown */
    uint32_t inner_pid;   /* as the process sees it, which differs in a pid namespace */
    uint32_t inner_parent_pid;
    uint32_t is_attached; /* it ran before the recording began */
    uint64_t start_ticks;
    uint32_t fork_number; /* by which the parent has told of the fork (wire/leaks.h), or 0 */
};

/* A thread among others must not open a descriptor, even for a moment: another may be counting on that number. So it
 * asks the collector to hold its perf event. Each end stores `wanted` or `answered` last, and the other loads that
 * first.
 */
struct lp_timer_request {
    _Atomic uint64_t wanted;   /* a serial number, above the id of the thread to be signalled or 0 for none */
    _Atomic uint32_t answered; /* the serial number that has been dealt with */
    _Atomic int32_t fd;        /* the collector's, whose number marks the signals; or -1 if it could not be had */
    _Atomic int32_t signal;
};

enum {
    LP_MAILBOX_PART_SIZE = 56 * 1024
};

/* The answer to a request, a part at a time. */
struct lp_mailbox {
    _Atomic uint32_t answered; /* the request's serial number */
    uint32_t size;             /* of the whole: bytes of a bundle, blocks, or totals */
    uint32_t freed_count;      /* how many of the blocks are freed ranges */
    uint32_t flags;
    _Alignas(8) uint8_t part[LP_MAILBOX_PART_SIZE];
};

struct lp_slot {
    struct lp_ring_state events, nested, samples, crashes;
    struct lp_timer_request timer;
    struct lp_image_identity image;
    struct lp_mailbox mailbox;
};

struct lp_arena {
    /* A lock that the collector holds for life, so that the system marks its death. */
    _Alignas(64) uint8_t collector_lock[64];
    _Atomic uint32_t collector_pid; /* for qemu-user, which marks no lock */
    _Atomic uint32_t closed;        /* the recording is over */
    _Atomic uint32_t is_paused; /* agents record only the ends of what has been recorded: frees, returns and unlocks */
    _Atomic uint32_t filters_frees; /* and of frees, only those whose address is in `recorded` */
    _Atomic uint32_t lacks_viewer;  /* Tracy is served, and none is connected */

    /* Agents add to `doorbell` when they need the collector soon, and wake it if it sleeps. */
    _Alignas(64) _Atomic uint32_t doorbell;
    _Atomic uint32_t collector_sleeps;

    _Atomic uint32_t images;            /* the last id handed out */
    _Atomic uint32_t announcements;     /* goes up after a bit is set in `announced` */
    _Atomic uint32_t perf_is_dangerous; /* some process has inherited a seccomp filter that would kill for it */
    _Atomic uint32_t missed_threads, missed_processes;

    /* A bit for each slot. An agent claims one, fills in its image and announces it. The collector takes the
     * announcement, and gives up the claim once the image has ended and the slot is blank again. */
    _Atomic uint64_t claimed[LP_SLOTS_MAX / 64];
    _Atomic uint64_t announced[LP_SLOTS_MAX / 64];

    /* The identities of the libraries that have no allocator, so that only the first process to load one asks. Agents
     * append to this. An entry that is still 0 matches nothing. */
    _Atomic uint32_t plain_library_count;
    _Atomic uint64_t plain_libraries[LP_PLAIN_LIBRARIES_MAX];

    /* In a pause, the collector sets a bit for each block that is live in any image. */
    _Atomic uint64_t recorded[LP_FILTER_WORDS];
};

/* Each KiB of addresses has a word of the filter, and each 16 bytes of that a bit. The words follow the addresses, so
 * that a heap of 120 MiB shares none; and they skip some at each 64 MiB, where the heaps of threads begin. */
static inline uint32_t lp_filter_word(uint64_t address) {
    return (uint32_t)((address >> 10) + (address >> 26 << 12)) % LP_FILTER_WORDS;
}

static inline unsigned lp_filter_bit(uint64_t address) {
    return (address >> 4) % 64;
}

/* Relaxed: the load of `filters_frees` that comes first is an acquire, and a later sifting keeps a live block's bit. */
static inline bool lp_filter_has(const struct lp_arena *arena, uint64_t address) {
    const _Atomic uint64_t *word = &arena->recorded[lp_filter_word(address)];
    return atomic_load_explicit(word, memory_order_relaxed) >> lp_filter_bit(address) & 1;
}

_Static_assert(sizeof(struct lp_arena) <= LP_ARENA_HEADER_SIZE, "the header runs into the first slot");
_Static_assert(sizeof(struct lp_slot) <= LP_SLOT_HEADER_SIZE, "a slot's header runs into its first ring");
_Static_assert(LP_LEAST_SLOT_SIZE % LP_SLOT_HEADER_SIZE == 0, "a slot must shrink by whole pages");
_Static_assert(LP_SLOT_SIZE % LP_SLOT_HEADER_SIZE == 0, "slots must start on a page");
