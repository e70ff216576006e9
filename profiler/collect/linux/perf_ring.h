/* The records that a perf event gets on one CPU, from a process and from all the threads and children that it starts.
 * Ownership: a ring owns its descriptor and its mapping. Context: one thread at a time. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lp_perf_ring {
    int fd;
    struct perf_event_mmap_page *page;
    size_t mapped_size;
};

/* `event` has only the bits that ask for records. The ring is smaller than `size` if the limit on locked memory says
 * so. Returns 0 or an errno value, which is ENODEV for a CPU that is offline. */
int lp_perf_ring_init(struct lp_perf_ring *ring, struct perf_event_attr event, uint32_t pid, uint32_t cpu, size_t size);
void lp_perf_ring_deinit(struct lp_perf_ring *ring);

/* For a forked child, which does not inherit the mapping. The records last only while some process has one. */
bool lp_perf_ring_map_again(struct lp_perf_ring *ring);

struct lp_perf_record {
    struct perf_event_header header;
    uint32_t pid, tid; /* of the thread that was running */
    uint64_t time;     /* as lp_os_now() gives it */
};

/* The oldest record that has not been skipped; false if there is none. */
bool lp_perf_ring_peek(const struct lp_perf_ring *ring, struct lp_perf_record *ret);

/* Copies a part of that record. */
void lp_perf_ring_read(const struct lp_perf_ring *ring, size_t offset, void *ret, size_t size);

void lp_perf_ring_skip(struct lp_perf_ring *ring);
