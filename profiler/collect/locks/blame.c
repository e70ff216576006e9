/* A holder is blamed for every thread that waits, until another is known to hold the lock. */
#include "base/memory.h"
#include "profiler/collect/image.h"

struct queue {
    uint64_t counted_to, waited;
    uint32_t lock, holder, site;
    uint32_t waiters, waits; /* now, and under this holder */
};

static struct queue *bring_up_to_date(struct lp_image *image, uint64_t address) {
    struct queue *queue = lp_map_get_pointer(&image->locks.queue_of_address, address);
    if (queue) {
        queue->waited += queue->waiters * (image->time - queue->counted_to);
        queue->counted_to = image->time;
    }
    return queue;
}

static void settle(struct lp_image *image, struct queue *queue) {
    if (queue->holder && queue->waited)
        lp_outlet_put(&image->collection->outlet,
                      (struct lp_event){image->time, queue->waits, queue->waited, queue->site, queue->holder,
                                        LP_EVENT_LOCK_BLAME, queue->lock});
    queue->waited = 0;
    queue->waits = queue->waiters;
}

/* What a waiter has seen of the holder fills in what was unknown. */
static void learn(struct queue *queue, const struct lp_lock_wait *wait) {
    if (!queue->holder || (queue->holder == wait->holder && !queue->site)) {
        queue->holder = wait->holder;
        queue->site = wait->holder_site;
    }
}

void lp_blame_holder(struct lp_image *image, uint64_t address, uint32_t thread, uint32_t site) {
    struct queue *queue = bring_up_to_date(image, address);
    if (!queue || queue->holder == thread)
        return;
    settle(image, queue);
    queue->holder = thread;
    queue->site = site;
}

void lp_blame_begin_wait(struct lp_image *image, const struct lp_lock_wait *wait) {
    struct queue *queue = bring_up_to_date(image, wait->address);
    if (!queue) {
        lp_map_put_pointer(&image->locks.queue_of_address, wait->address, queue = LP_NEW(struct queue));
        *queue = (struct queue){image->time, .lock = wait->lock};
    }
    learn(queue, wait);
    if (wait->holder)
        lp_blame_holder(image, wait->address, wait->holder, wait->holder_site);
    queue->waiters++;
    queue->waits++;
}

void lp_blame_end_wait(struct lp_image *image, const struct lp_lock_wait *wait) {
    struct queue *queue = bring_up_to_date(image, wait->address);
    if (!queue)
        return;
    learn(queue, wait);
    if (--queue->waiters > 0)
        return;
    settle(image, queue);
    lp_map_remove(&image->locks.queue_of_address, wait->address);
    free(queue);
}

void lp_blame_deinit(struct lp_image_locks *locks) {
    LP_MAP_EACH (entry, &locks->queue_of_address)
        free(lp_map_get_pointer(&locks->queue_of_address, entry->key));
    lp_map_deinit(&locks->queue_of_address);
}
