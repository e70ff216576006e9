/* A thread says what it holds when it begins to wait, and that cannot change until the wait is over. So a cycle among
 * the threads that are still waiting is a deadlock, whoever held the locks before. */
#include "base/memory.h"
#include "profiler/collect/image.h"

struct link {
    size_t next; /* the lane that it waits for, plus one; or 0 */
    size_t visit;
};

static bool waits_for_ever(const struct lp_lock_wait *wait) {
    return wait->lock && !(wait->flags & LP_LOCK_IS_TIMED) &&
           (wait->kind <= LP_LOCK_SPIN || wait->kind == LP_LOCK_JOIN);
}

static struct link *link_up(const struct lp_image *image) {
    struct lp_lane *const *lanes = image->lanes.items;
    struct lp_map holder_of = {0}, lane_of_thread = {0};
    for (size_t i = 0; i < image->lanes.count; i++) {
        if (!waits_for_ever(&lanes[i]->locks.wait))
            continue;
        lp_map_put(&lane_of_thread, lanes[i]->thread, i + 1);
        LP_VECTOR_EACH (held, &lanes[i]->locks.held_in_wait)
            lp_map_put(&holder_of, held->address, i + 1);
    }
    struct link *links = lp_allocate(image->lanes.count, sizeof *links);
    for (size_t i = 0; i < image->lanes.count; i++) {
        const struct lp_lock_wait *wait = &lanes[i]->locks.wait;
        if (waits_for_ever(wait))
            links[i].next = wait->kind == LP_LOCK_JOIN ? lp_map_get(&lane_of_thread, wait->holder)
                                                       : lp_map_get(&holder_of, wait->address);
    }
    lp_map_deinit(&holder_of);
    lp_map_deinit(&lane_of_thread);
    return links;
}

static void add_cycle(struct lp_image *image, const struct link *links, size_t first) {
    uint32_t cycle = ++image->collection->deadlock_count;
    size_t at = first;
    do {
        struct lp_lane *lane = image->lanes.items[at], *holder = image->lanes.items[at = links[at].next - 1];
        struct lp_lock_wait *wait = &lane->locks.wait;
        wait->holder = holder->thread;
        LP_VECTOR_EACH (held, &holder->locks.held_in_wait)
            if (held->address == wait->address)
                wait->holder_site = lp_site_stack(image, held->site);
        LP_VECTOR_PUSH(&image->collection->catalog->deadlocks,
                       {cycle, lane->thread, wait->lock, wait->stack, wait->holder, wait->holder_site});
    } while (at != first);
}

void lp_deadlocks_find(struct lp_image *image) {
    struct link *links = link_up(image);
    for (size_t start = 0; start < image->lanes.count; start++) {
        size_t at = start;
        for (; links[at].next && !links[at].visit; at = links[at].next - 1)
            links[at].visit = start + 1;
        if (links[at].visit == start + 1)
            add_cycle(image, links, at);
    }
    free(links);
}
