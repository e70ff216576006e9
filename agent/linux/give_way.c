#include "agent/linux/give_way.h"

#include <linux/membarrier.h>

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/link.h"

enum {
    NOT_BEGUN,
    BEGUN,
    DONE
};

static _Atomic uint32_t state;

static bool could_help(size_t size) {
    bool is_limited = lp_limit_on(RLIMIT_AS) != RLIM_INFINITY || lp_limit_on(RLIMIT_DATA) != RLIM_INFINITY;
    return is_limited && size < lp_least(lp_limit_on(RLIMIT_AS), lp_limit_on(RLIMIT_DATA)) && lp_area_count() > 0;
}

/* The thread may end at any moment, and its storage with it. So the kernel compares the word that has its activity. */
static bool is_in_program(const struct lp_thread_self *self) {
    _Static_assert(offsetof(struct lp_thread_self, activity) % sizeof(uint32_t) == 0, "a futex must be aligned");
    return LP_CALL(futex, &self->activity, FUTEX_WAIT_PRIVATE, LP_ACTIVITY_PROGRAM, &(struct timespec){0}) ==
           -ETIMEDOUT;
}

/* A thread that enters the agent after the barrier finds that memory is short. One that is in there now may not have.
 */
static bool can_shrink(const struct lp_area *area, bool has_barrier) {
    if (area == lp_own_area())
        return lp_self.activity != LP_ACTIVITY_AGENT;
    return has_barrier && (!lp_area_is_in_use(area) || !area->self || is_in_program(area->self));
}

static void shrink(struct lp_area *area) {
    const struct lp_ring *events = &area->thread.events;
    lp_area_shrink(area);
    if (area->slot && events->at < events->chunks + (size_t)LP_LEAST_EVENT_CHUNKS * LP_CHUNK_SIZE)
        lp_link_shrink_slot(area->slot);
}

static void shrink_all(void) {
    lp_agent.is_short_of_memory = true;
    lp_agent.code_epoch++; /* each thread then empties its stack cache */
    bool has_barrier = LP_CALL(membarrier, MEMBARRIER_CMD_GLOBAL) == 0;
    size_t count = lp_area_count();
    for (size_t i = 0; i < count; i++)
        if (can_shrink(lp_area_at(i), has_barrier))
            shrink(lp_area_at(i));
    if (has_barrier)
        lp_area_shrink_spares(count);
}

/* Only once, since the program may map something where the agent's memory was. */
bool lp_give_way(size_t size) {
    enum {
        NAPS_MAX = 10
    };
    if (!could_help(size))
        return false;
    if (atomic_compare_exchange_strong(&state, &(uint32_t){NOT_BEGUN}, BEGUN)) {
        shrink_all();
        state = DONE;
    }
    for (int naps = 0; state == BEGUN && naps < NAPS_MAX; naps++)
        lp_os_wait(&state, BEGUN);
    return true;
}
