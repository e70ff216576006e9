/* Tells a thread's stacks apart: its own, its coroutines' and its signal handlers'. Each is known by its top. */
#include "agent/zones.h"
#include "stubs.h"

enum {
    SIGNAL_FRAME_SIZE_MAX = 16 * 1024,
    GUESSED_STACK_SIZE = 16 * 1024
};

static uintptr_t top_of(const struct lp_frames *frames) {
    uintptr_t top = frames->items[0].sp;
    for (size_t i = 1; i < frames->count && frames->items[i].pc != LP_PC_TRUNCATED; i++) {
        bool follows_signal = lp_rule_kind(frames->items[i - 1].rule) == LP_RULE_SIGNAL;
        if (follows_signal && frames->items[i].sp - top > SIGNAL_FRAME_SIZE_MAX)
            break; /* the handler has a stack of its own */
        top = frames->items[i].sp;
    }
    return top;
}

/* Nothing tells where a coroutine's stack lies, but a walk comes to its top. */
static uintptr_t find_top(struct lp_thread *thread, const struct lp_place *place) {
    struct lp_walker *walker = &thread->hook_stacks.walker;
    struct lp_walk_start start = {place->pc, place->sp, place->fp, lp_self.home, &thread->events, place->link};
    uintptr_t top = lp_walk(walker, &start) ? top_of(lp_walker_latest(walker)) : place->sp | (GUESSED_STACK_SIZE - 1);
    lp_walker_forget(walker); /* since the collector has not seen this walk */
    return top;
}

static void put_place(struct lp_ring *ring, enum lp_record_kind kind, uint64_t address) {
    lp_ring_put(ring, kind, 0, &address, sizeof address);
}

void lp_fiber_enter(struct lp_thread *thread, const struct lp_place *place) {
    struct lp_thread_zones *zones = &thread->zones;
    bool is_at_home = lp_range_has(lp_self.home, place->sp);
    uintptr_t top = 0;
    /* A stack with nothing on it has its pointer at its end. */
    if (is_at_home && lp_range_has(place->stack, place->sp - 1) && lp_range_has(lp_self.home, place->stack.start)) {
        zones->stack = place->stack; /* a local array serves as a stack */
        top = place->stack.end;
    } else if (is_at_home) {
        zones->stack = lp_self.home;
    } else {
        top = find_top(thread, place);
        zones->stack = (struct lp_range){place->sp - sizeof(uintptr_t), top + 1};
    }
    if (top != zones->top)
        put_place(&thread->events, LP_RECORD_SWITCH, zones->top = top);
}

void lp_fiber_notice_return(struct lp_thread *thread, uintptr_t sp) {
    if (lp_range_has(lp_self.home, sp) && !lp_range_has(thread->zones.stack, sp))
        lp_fiber_enter(thread, &(struct lp_place){.sp = sp});
}

void lp_zones_jump(const struct lp_place *place, bool abandons) {
    uint8_t activity;
    struct lp_ring *ring = lp_agent.follows_stacks ? lp_visit_begin_anywhere(&activity) : NULL;
    if (!ring)
        return;
    if (place->stack.end || !lp_range_has(lp_self.thread->zones.stack, place->sp))
        lp_fiber_enter(lp_self.thread, place);
    if (abandons)
        put_place(ring, LP_RECORD_JUMP, place->sp);
    lp_set_activity(activity);
}

void lp_zone_unmask(uintptr_t *slot) {
    if (!lp_is_in_stub(*slot))
        return;
    *slot = lp_true_return_address(*slot);
    lp_zones_jump(&(struct lp_place){*slot - 1, (uintptr_t)(slot + 1), lp_word_at(LP_OWN_FRAME())}, true);
}
