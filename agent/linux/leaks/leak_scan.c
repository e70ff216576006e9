#include "agent/linux/leaks/leak_scan.h"

#include <sys/mman.h>

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/leaks/exit_frames.h"
#include "agent/linux/leaks/kernel_roots.h"
#include "agent/linux/leaks/lsan.h"
#include "agent/linux/leaks/requests.h"
#include "agent/linux/leaks/roots.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "agent/linux/signals.h"

/* It is mapped sparsely, and is never unmapped. */
struct workspace {
    struct lp_marker marker;
    struct lp_memory_map map;
    struct lp_parking parking;
    struct lp_roots roots;
    const struct lp_scanned_block *ignored;
    size_t ignored_count;
    struct lp_parked_thread threads[LP_SLOTS_MAX];
    struct lp_region regions[1 << 16];
    struct lp_range holes[2 * ((1 << 16) + LP_SLOTS_MAX)]; /* each pass adds its own */
};

static void scan_block(struct lp_marker *marker, struct lp_range range) {
    lp_mark_safely(&((struct workspace *)marker)->map, marker, range, false);
}

/* pre: the first part is in the mailbox. */
static bool fetch_parts(enum lp_scan_request_kind kind, const struct lp_mailbox *mailbox,
                        struct lp_scanned_block *blocks, size_t count) {
    const size_t at_once = sizeof mailbox->part / sizeof *blocks;
    for (size_t first = 0; first < count; first += at_once) {
        if (first > 0 && !lp_ask_for_scan(kind, first, NULL))
            return false;
        memcpy(blocks + first, mailbox->part, lp_least(count - first, at_once) * sizeof *blocks);
    }
    return true;
}

static bool fetch_segments(struct workspace *work) {
    const struct lp_mailbox *mailbox = lp_ask_for_scan(LP_REQUEST_SEGMENTS, 0, NULL);
    size_t count = mailbox ? mailbox->size : 0;
    struct lp_scanned_block *segments = count ? lp_os_map(count * sizeof *segments) : NULL;
    if (!segments)
        return mailbox && count == 0;
    work->marker.segments = segments;
    work->marker.segment_count = count;
    lp_roots_add_hole(&work->roots, (struct lp_range){(uintptr_t)segments, (uintptr_t)(segments + count)});
    return fetch_parts(LP_REQUEST_SEGMENTS, mailbox, segments, count);
}

static bool fetch_blocks(struct workspace *work) {
    const struct lp_mailbox *mailbox = lp_ask_for_scan(LP_REQUEST_BLOCKS, 0, NULL);
    size_t count = mailbox ? mailbox->size : 0;
    size_t size = count * sizeof(struct lp_scanned_block) + lp_marker_room(count);
    struct lp_scanned_block *blocks = count ? lp_os_map(size) : NULL;
    if (!blocks)
        return mailbox && count == 0;
    LP_CALL(madvise, blocks, size, MADV_HUGEPAGE); /* pointers lead all over it */
    size_t live_count = count - lp_least(mailbox->freed_count, count);
    bool has_segments = mailbox->flags & LP_BLOCKS_HAVE_SEGMENTS;
    work->roots.heap_has_others = mailbox->flags & LP_BLOCKS_ARE_NOT_ALL;
    if (!fetch_parts(LP_REQUEST_BLOCKS, mailbox, blocks, count))
        return false;
    size_t freed_end = live_count;
    while (freed_end < count && blocks[freed_end].size > 0)
        freed_end++;
    work->roots.freed = blocks + live_count;
    work->roots.freed_count = freed_end - live_count;
    work->ignored = blocks + freed_end;
    work->ignored_count = count - freed_end;
    lp_marker_init(&work->marker, blocks, live_count, blocks + count);
    work->marker.scan_block = scan_block;
    lp_roots_add_hole(&work->roots, (struct lp_range){(uintptr_t)blocks, (uintptr_t)blocks + size});
    return !has_segments || fetch_segments(work);
}

/* Returns whether there were any. */
static bool report_lost(struct lp_marker *marker, struct lp_ring *ring) {
    static struct lp_lost_block batch[1024];
    size_t count = 0;
    bool has_lost = false;
    for (uint32_t i = 0; i < marker->count; i++) {
        if (marker->marks[i] != LP_MARK_REACHED)
            batch[count++] = (struct lp_lost_block){i, lp_marker_leader(marker, i)};
        if (count == LP_COUNT(batch) || (count > 0 && i + 1 == marker->count)) {
            lp_ring_put(ring, LP_RECORD_LOST_BLOCKS, 0, batch, count * sizeof *batch);
            count = 0;
            has_lost = true;
        }
    }
    return has_lost;
}

static void look_in_usual_places(struct workspace *work) {
    for (size_t i = 0; i < work->ignored_count; i++)
        lp_mark_value(&work->marker, work->ignored[i].address);
    struct lp_range callers = lp_leave_exit_frames_out(&work->roots);
    lp_roots_mark(&work->roots, &work->marker, callers);
    lp_marker_follow(&work->marker);
    lp_leave_unwritten_text_out(&work->roots, &work->marker, callers);
    lp_roots_mark_range(&work->roots, &work->marker, callers);
}

/* False if /proc has ceased to tell. */
static bool look_everywhere(struct workspace *work) {
    if (!lp_memory_map_widen(&work->map))
        return false;
    lp_mark_kernel_roots(&work->marker);
    lp_roots_mark(&work->roots, &work->marker, (struct lp_range){0});
    lp_marker_follow_again(&work->marker);
    lp_roots_mark_ended_stack(&work->roots, &work->marker);
    lp_marker_finish(&work->marker);
    return true;
}

static enum lp_scan_result scan_parked(struct workspace *work, struct lp_ring *ring, bool *has_lost) {
    if (!fetch_blocks(work))
        return LP_SCAN_NO_MEMORY;
    if (work->marker.count == 0)
        return LP_SCAN_DONE;
    bool has_map = lp_memory_map_read(&work->map);
    if (has_map) {
        uint64_t rights = lp_lift_protection_keys();
        look_in_usual_places(work);
        has_map = !lp_marker_begin_again(&work->marker) || look_everywhere(work);
        lp_restore_protection_keys(rights);
    }
    lp_memory_map_close(&work->map);
    *has_lost = has_map && report_lost(&work->marker, ring);
    return has_map ? LP_SCAN_DONE : LP_SCAN_NO_PROC;
}

static enum lp_scan_result scan(uintptr_t frame, struct lp_ring *ring, bool *has_lost) {
    if (lp_allocators.may_miss_frees)
        return LP_SCAN_OWN_ALLOCATOR;
    struct workspace *work = lp_os_map(sizeof *work);
    if (!work)
        return LP_SCAN_NO_MEMORY;
    work->map = (struct lp_memory_map){work->regions, .capacity = LP_COUNT(work->regions)};
    work->parking = (struct lp_parking){work->threads, LP_COUNT(work->threads), 1};
    work->threads[0] = (struct lp_parked_thread){.is_parked = true,
                                                 .sp = lp_kept_registers(frame),
                                                 .home = lp_plain_home(),
                                                 .signal_stack_top = (uintptr_t)lp_signal_stack,
                                                 .vectors = lp_kept_vectors()};
    work->roots = (struct lp_roots){&work->map, &work->parking, frame, .holes = work->holes,
                                    .hole_capacity = LP_COUNT(work->holes)};
    lp_roots_add_hole(&work->roots, (struct lp_range){(uintptr_t)work, (uintptr_t)(work + 1)});
    enum lp_scan_result result = lp_park_others(&work->parking);
    if (lp_agent.has_missed_thread)
        return LP_SCAN_MISSED_FREES;
    return result == LP_SCAN_DONE ? scan_parked(work, ring, has_lost) : result;
}

void lp_scan_for_leaks(uintptr_t frame) {
    static _Atomic uint32_t scanner; /* the image's id, since a child starts with its parent's memory */
    if (!lp_agent.settings.records_heap)
        return;
    if (atomic_exchange(&scanner, lp_agent.image.id) == lp_agent.image.id) {
        lp_await_release(); /* another thread exits too, and would end the process in the midst of the scan */
        return;
    }
    /* No handler of the program's must run here while its other threads cannot. */
    uint64_t mask = lp_change_true_mask(SIG_BLOCK, UINT64_MAX);
    struct lp_ring *ring = lp_visit_begin();
    bool has_lost = false;
    if (ring) {
        uint64_t cpu_time = lp_thread_cpu_time();
        lp_ring_put(ring, LP_RECORD_SCAN_END, scan(frame, ring, &has_lost), NULL, 0);
        lp_area_book_own_time(cpu_time);
        lp_visit_end();
    }
    lp_release_others();
    if (has_lost)
        lp_lsan_send_defaults();
    lp_change_true_mask(SIG_SETMASK, mask);
}
