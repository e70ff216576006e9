/* A thread says what it holds when it begins to wait, and that cannot change until the wait is over. So a cycle among
 * the threads that are still waiting is a deadlock, whoever held the locks before. */
#include "base/memory.h"
#include "profiler/collect/image.h"

/* A stuck thread's hold on a lock, or on its own end. Readers share a lock, so the holds on one form a list. */
struct hold {
    size_t lane, next; /* the second is a place among the holds, plus one; or 0 */
    uint64_t site;
};

enum visit {
    NOT_YET,
    ON_PATH,
    DONE
};

struct search {
    struct lp_image *image;
    LP_VECTOR(struct hold) holds;
    struct lp_map first_of_address, first_of_thread;
    enum visit *visits;
    LP_VECTOR(struct hold) path; /* each waits for the next */
};

/* Even a condition that is signalled, or that times out, has to get its mutex back. */
static bool waits_for_ever(const struct lp_lock_wait *wait) {
    bool needs_another = wait->kind <= LP_LOCK_SPIN || wait->kind == LP_LOCK_JOIN;
    return wait->lock && (wait->kind == LP_LOCK_CONDITION || (needs_another && !(wait->flags & LP_LOCK_IS_TIMED)));
}

static void add_hold(struct search *search, struct lp_map *first, uint64_t key, size_t lane, uint64_t site) {
    LP_VECTOR_PUSH(&search->holds, {lane, lp_map_get(first, key), site});
    lp_map_put(first, key, search->holds.count);
}

static void list_holds(struct search *search) {
    for (size_t i = 0; i < search->image->lanes.count; i++) {
        const struct lp_lane *lane = search->image->lanes.items[i];
        if (!waits_for_ever(&lane->locks.wait))
            continue;
        add_hold(search, &search->first_of_thread, lane->thread, i, 0);
        LP_VECTOR_EACH (held, &lane->locks.held_in_wait)
            add_hold(search, &search->first_of_address, held->address, i, held->site);
    }
}

/* Another thread may have unlocked a mutex behind its taker's back. Then the waiter has since seen another owner. */
static bool is_outdated(const struct lp_lock_wait *wait, const struct lp_lane *holder) {
    return wait->kind == LP_LOCK_MUTEX && wait->holder && wait->holder != holder->thread &&
           holder->locks.wait.since <= wait->since;
}

static void add_step(struct lp_image *image, size_t waiter, struct hold hold) {
    struct lp_lane *lane = image->lanes.items[waiter];
    struct lp_lock_wait *wait = &lane->locks.wait;
    uint32_t holder = image->lanes.items[hold.lane]->thread;
    if (wait->holder != holder || !wait->holder_site)
        wait->holder_site = lp_site_stack(image, hold.site);
    wait->holder = holder;
    uint32_t lock = wait->kind == LP_LOCK_CONDITION ? lp_lock_at(image, LP_LOCK_MUTEX, wait->mutex) : wait->lock;
    LP_VECTOR_PUSH(&image->collection->catalog->deadlocks,
                   {image->collection->deadlock_count, lane->thread, lock, wait->stack, holder, wait->holder_site});
}

/* The end of the path waits for `closing`, whose thread is on the path. */
static void add_cycle(struct search *search, struct hold closing) {
    size_t at = search->path.count - 1;
    while (search->path.items[at].lane != closing.lane)
        at--;
    search->image->collection->deadlock_count++;
    for (; at < search->path.count; at++) {
        add_step(search->image, search->path.items[at].lane,
                 at + 1 < search->path.count ? search->path.items[at + 1] : closing);
        search->visits[search->path.items[at].lane] = DONE;
    }
}

static void follow(struct search *search, struct hold from) {
    const struct lp_lock_wait *wait = &search->image->lanes.items[from.lane]->locks.wait;
    size_t next =
        wait->kind == LP_LOCK_JOIN
            ? lp_map_get(&search->first_of_thread, wait->holder)
            : lp_map_get(&search->first_of_address, wait->kind == LP_LOCK_CONDITION ? wait->mutex : wait->address);
    search->visits[from.lane] = ON_PATH;
    LP_VECTOR_PUSH(&search->path, from);
    while (next && search->visits[from.lane] == ON_PATH) {
        struct hold hold = search->holds.items[next - 1];
        next = hold.next;
        if (is_outdated(wait, search->image->lanes.items[hold.lane]))
            continue;
        if (search->visits[hold.lane] == ON_PATH)
            add_cycle(search, hold);
        else if (search->visits[hold.lane] == NOT_YET)
            follow(search, hold);
    }
    search->path.count--;
    search->visits[from.lane] = DONE;
}

void lp_deadlocks_find(struct lp_image *image) {
    struct search search = {image, .visits = lp_allocate(image->lanes.count, sizeof *search.visits)};
    list_holds(&search);
    LP_VECTOR_EACH (hold, &search.holds)
        if (search.visits[hold->lane] == NOT_YET)
            follow(&search, *hold);
    LP_VECTOR_DEINIT(&search.holds);
    LP_VECTOR_DEINIT(&search.path);
    lp_map_deinit(&search.first_of_address);
    lp_map_deinit(&search.first_of_thread);
    free(search.visits);
}
