/* The beginnings and ends of instrumented zones. */
#include "agent/instrumentation/instrumentation.h"
#include "agent/zones.h"

/* A thread's own records are in order whatever it reads, and a fiber changes threads by a record with an ordered time.
 */
static LP_ALWAYS_INLINE uint64_t now(void) {
    return LP_LIKELY(LP_LOAD_RELAXED(&lp_agent.clock) != LP_CLOCK_SYSTEM) ? lp_cycles() : lp_os_now();
}

/* pre: the ring has room. */
static LP_ALWAYS_INLINE void put(struct lp_ring *ring, uint64_t stamp, uint32_t token, uint32_t rest) {
    *(struct lp_scope_record *)ring->at = (struct lp_scope_record){stamp, (uint64_t)token << 32 | rest};
    lp_ring_commit(ring, sizeof(struct lp_scope_record));
}

static LP_ALWAYS_INLINE uint32_t next_token(struct lp_thread *thread) {
    /* A fiber may have zones from several threads. */
    uint32_t serial = ++thread->scope_count + thread->tid * 0x9e3779b9U;
    return LP_LOAD_RELAXED(&lp_token_generation) << LP_TOKEN_SERIAL_BITS | serial % (1U << LP_TOKEN_SERIAL_BITS);
}

/* Without the bounds of the thread's own stack, a coroutine's cannot be told from it. */
static LP_ALWAYS_INLINE bool has_changed_stacks(const struct lp_thread *thread) {
    char here;
    return !lp_range_has(thread->zones.stack, (uintptr_t)&here) && lp_self.home.end;
}

static LP_OUT_OF_LINE void follow_stack(struct lp_thread *thread) {
    uintptr_t frame = LP_OWN_FRAME();
    if (!LP_LOAD_RELAXED(&lp_agent.follows_stacks))
        lp_agent.follows_stacks = true;
    if (has_changed_stacks(thread))
        lp_fiber_enter(thread, &(struct lp_place){lp_word_at(frame + LP_FRAME_RETURN_ADDRESS) - 1, lp_caller_sp(frame),
                                                  lp_word_at(frame)});
}

/* The thread, which is then on a visit and has room for a record; or NULL if that takes more. The quick
 * paths call nothing, not even the system's clock, so that they need no frame. */
static LP_ALWAYS_INLINE struct lp_thread *visit_quickly(bool minds_stack) {
    if (LP_UNLIKELY(lp_self.activity != LP_ACTIVITY_PROGRAM || LP_LOAD_RELAXED(&lp_agent.phase) != LP_PHASE_RECORDING ||
                    LP_LOAD_RELAXED(&lp_agent.clock) == LP_CLOCK_SYSTEM))
        return NULL;
    lp_set_activity(LP_ACTIVITY_AGENT);
    struct lp_thread *thread = lp_self.thread;
    if (LP_LIKELY(lp_ring_has_room(&thread->events, sizeof(struct lp_scope_record)) &&
                  !(minds_stack && has_changed_stacks(thread))))
        return thread;
    lp_visit_end();
    return NULL;
}

static LP_OUT_OF_LINE uint32_t begin_slowly(const struct limpet_source *source, uintptr_t frame, bool minds_stack) {
    uint8_t activity;
    struct lp_ring *ring = lp_instrumentation_visit(&activity);
    if (!ring)
        return 0;
    struct lp_thread *thread = lp_self.thread;
    uint32_t token = 0;
    if (!lp_agent_is_paused()) {
        if (minds_stack)
            follow_stack(thread);
        uint32_t rest = (uint32_t)lp_source_id(&thread->sources, ring, source) << 16;
        if (frame)
            rest |= (uint32_t)LP_SCOPE_HAS_STACK << 16 | lp_stack_of_hook(&thread->hook_stacks, ring, frame);
        if (lp_ring_reserve(ring, sizeof(struct lp_scope_record)))
            put(ring, lp_stamp(now(), LP_RECORD_SCOPE_BEGIN), token = next_token(thread), rest);
    }
    lp_set_activity(activity);
    return token;
}

static LP_ALWAYS_INLINE uint32_t begin(const struct limpet_source *source, bool minds_stack) {
    struct lp_thread *thread = visit_quickly(minds_stack);
    if (LP_UNLIKELY(!thread))
        return begin_slowly(source, 0, minds_stack);
    uint16_t id = lp_source_slot(&thread->sources, lp_source_key(source));
    if (LP_UNLIKELY(!thread->sources.keys[id] || lp_agent_is_paused())) {
        lp_visit_end();
        return lp_agent_is_paused() ? 0 : begin_slowly(source, 0, minds_stack);
    }
    uint32_t token = next_token(thread);
    put(&thread->events, lp_stamp(lp_cycles(), LP_RECORD_SCOPE_BEGIN), token, (uint32_t)id << 16);
    lp_visit_end();
    return token;
}

static LP_OUT_OF_LINE void end_slowly(uint32_t token, bool minds_stack) {
    uint8_t activity;
    struct lp_ring *ring = lp_instrumentation_visit(&activity);
    if (!ring)
        return;
    if (minds_stack)
        follow_stack(lp_self.thread);
    if (lp_token_is_current(token) && lp_ring_reserve(ring, sizeof(struct lp_scope_record)))
        put(ring, lp_stamp(now(), LP_RECORD_SCOPE_END), token, 0);
    lp_set_activity(activity);
}

static LP_ALWAYS_INLINE void end(uint32_t token, bool minds_stack) {
    struct lp_thread *thread = visit_quickly(minds_stack);
    if (LP_UNLIKELY(!thread)) {
        end_slowly(token, minds_stack);
        return;
    }
    if (LP_LIKELY(lp_token_is_current(token)))
        put(&thread->events, lp_stamp(lp_cycles(), LP_RECORD_SCOPE_END), token, 0);
    lp_visit_end();
}

uint32_t lp_scope_begin_on_stack(const struct limpet_source *source) {
    return begin(source, true);
}

void lp_scope_end_on_stack(uint32_t token) {
    end(token, true);
}

uint32_t lp_scope_begin(const struct limpet_source *source, uintptr_t frame) {
    return LP_UNLIKELY(frame) ? begin_slowly(source, frame, false) : begin(source, false);
}

void lp_scope_end(uint32_t token) {
    end(token, false);
}
