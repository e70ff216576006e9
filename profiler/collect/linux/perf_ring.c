#include "profiler/collect/linux/perf_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"

bool lp_perf_ring_map_again(struct lp_perf_ring *ring) {
    void *page = mmap(NULL, ring->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    ring->page = page == MAP_FAILED ? NULL : page;
    return ring->page != NULL;
}

int lp_perf_ring_init(struct lp_perf_ring *ring, struct perf_event_attr event, uint32_t pid, uint32_t cpu,
                      size_t size) {
    event.size = sizeof event;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_DUMMY;
    event.inherit = event.exclude_kernel = event.exclude_hv = true;
    event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    event.sample_id_all = event.use_clockid = true;
    event.clockid = CLOCK_MONOTONIC;
    *ring = (struct lp_perf_ring){(int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC)};
    if (ring->fd < 0)
        return errno;
    for (size_t page_size = (size_t)getpagesize(); size >= page_size; size /= 2) {
        ring->mapped_size = page_size + size;
        if (lp_perf_ring_map_again(ring))
            return 0;
    }
    close(ring->fd);
    return ENOMEM;
}

void lp_perf_ring_deinit(struct lp_perf_ring *ring) {
    if (ring->page)
        munmap(ring->page, ring->mapped_size);
    close(ring->fd);
}

void lp_perf_ring_read(const struct lp_perf_ring *ring, size_t offset, void *ret, size_t size) {
    const struct perf_event_mmap_page *page = ring->page;
    const char *data = (const char *)page + page->data_offset;
    size_t start = (page->data_tail + offset) % page->data_size, before_wrap = LP_MIN(size, page->data_size - start);
    memcpy(ret, data + start, before_wrap);
    memcpy((char *)ret + before_wrap, data, size - before_wrap);
}

bool lp_perf_ring_peek(const struct lp_perf_ring *ring, struct lp_perf_record *ret) {
    if (ring->page->data_tail == __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE))
        return false;
    struct {
        uint32_t pid, tid;
        uint64_t time;
    } end; /* of every record */
    lp_perf_ring_read(ring, 0, &ret->header, sizeof ret->header);
    lp_perf_ring_read(ring, ret->header.size - sizeof end, &end, sizeof end);
    *ret = (struct lp_perf_record){ret->header, end.pid, end.tid, end.time};
    return true;
}

void lp_perf_ring_skip(struct lp_perf_ring *ring) {
    struct perf_event_header header;
    lp_perf_ring_read(ring, 0, &header, sizeof header);
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + header.size, __ATOMIC_RELEASE);
}
