/* The common case must call nothing outside the agent, since the vector registers are not saved for it. */
#include "agent/zones.h"

#include "agent/modules.h"
#include "stubs.h"

enum {
    ROOM = sizeof(struct lp_arguments_record) + LP_TEXT_SIZE_MAX + sizeof(struct lp_enter_record)
};

struct visit {
    struct lp_hooked_call *call;
    struct lp_ring *ring; /* has ROOM; NULL if nothing can be recorded */
    uint8_t activity;     /* the thread's, before */
    uint16_t stack, flags;
};

LP_OUT_OF_LINE void lp_with_vectors_saved(void (*work)(void *), void *context) {
    /* The stack may be small, so it is used only if the thread's own room is taken. */
    struct lp_thread_zones *zones = lp_self.thread && !lp_self.saves_vectors ? &lp_self.thread->zones : NULL;
    lp_self.saves_vectors++;
    atomic_signal_fence(memory_order_seq_cst);
    struct lp_vector_state *state =
        zones ? &zones->vectors : __builtin_alloca_with_align(sizeof *state, 8 * _Alignof(struct lp_vector_state));
    lp_vectors_save(state);
    work(context);
    lp_vectors_restore(state);
    atomic_signal_fence(memory_order_seq_cst);
    lp_self.saves_vectors--;
}

static LP_ALWAYS_INLINE void end_visit(const struct visit *visit) {
    if (LP_UNLIKELY(visit->activity == LP_ACTIVITY_AGENT))
        lp_self.is_nested = false;
    lp_set_activity(visit->activity);
}

static void make_room(struct visit *visit) {
    if (lp_ring_reserve(visit->ring, ROOM))
        return;
    end_visit(visit);
    visit->ring = NULL;
}

/* A signal handler has interrupted the agent. */
static struct lp_ring *begin_nested_visit(struct lp_thread *thread) {
    if (lp_self.is_nested) {
        lp_ring_count_loss(&thread->events);
        return NULL;
    }
    lp_self.is_nested = true;
    atomic_signal_fence(memory_order_seq_cst);
    return &thread->nested;
}

static void begin_any_visit(void *context) {
    struct visit *visit = context;
    const struct lp_hooked_call *call = visit->call;
    if (visit->activity == LP_ACTIVITY_AGENT) {
        visit->ring = lp_self.thread && lp_self.thread->nested.state ? begin_nested_visit(lp_self.thread) : NULL;
    } else {
        visit->ring = lp_visit_begin_anywhere(&visit->activity);
        if (visit->ring && !lp_range_has(lp_self.thread->zones.stack, lp_call_sp(call))) {
            uintptr_t pc = lp_true_return_address(call->return_address) - 1;
            lp_fiber_enter(lp_self.thread, &(struct lp_place){pc, lp_call_sp(call) + sizeof pc, call->fp});
        }
    }
    if (visit->ring)
        make_room(visit);
}

static LP_OUT_OF_LINE struct visit begin_visit_slowly(struct lp_hooked_call *call) {
    struct visit visit = {call, .activity = lp_self.activity};
    bool is_agents_call =
        visit.activity == LP_ACTIVITY_AGENT && lp_is_agent_code(lp_true_return_address(call->return_address));
    if (lp_agent.phase == LP_PHASE_RECORDING && visit.activity != LP_ACTIVITY_UNRECORDED && !is_agents_call)
        lp_with_vectors_saved(begin_any_visit, &visit);
    return visit;
}

static LP_ALWAYS_INLINE bool begin_visit_quickly(struct lp_hooked_call *call, struct visit *ret) {
    uint8_t activity = lp_self.activity;
    if (LP_UNLIKELY(!lp_may_visit_from(activity) || LP_LOAD_RELAXED(&lp_agent.phase) != LP_PHASE_RECORDING))
        return false;
    lp_set_activity(LP_ACTIVITY_AGENT);
    struct lp_thread *thread = lp_self.thread;
    *ret = (struct visit){call, &thread->events, activity};
    if (LP_LIKELY(lp_ring_has_room(&thread->events, ROOM) && lp_range_has(thread->zones.stack, lp_call_sp(call))))
        return true;
    lp_set_activity(activity);
    return false;
}

static LP_ALWAYS_INLINE struct visit begin_visit(struct lp_hooked_call *call) {
    struct visit visit;
    return begin_visit_quickly(call, &visit) ? visit : begin_visit_slowly(call);
}

static LP_ALWAYS_INLINE uint64_t now(void) {
    return LP_LIKELY(LP_LOAD_RELAXED(&lp_agent.hooks_read_cycles)) ? lp_cycles() : lp_now();
}

static void define_stack(void *context) {
    struct visit *visit = context;
    uintptr_t thunk = lp_call_thunk(visit->call);
    visit->stack = lp_stack_of_hook(&lp_self.thread->hook_stacks, visit->ring, lp_call_begin_frame(visit->call));
    lp_call_end_frame(visit->call, thunk);
    make_room(visit);
}

static void take_stack(struct visit *visit) {
    const struct lp_stack_cache *cache = &lp_self.thread->hook_stacks.cache;
    uintptr_t thunk = lp_call_thunk(visit->call);
    struct lp_stack_miss miss;
    if (cache->code_epoch == LP_LOAD_RELAXED(&lp_agent.code_epoch))
        visit->stack = lp_stack_cache_find(cache, lp_call_begin_frame(visit->call), &miss);
    lp_call_end_frame(visit->call, thunk);
    if (!visit->stack)
        lp_with_vectors_saved(define_stack, visit);
}

static const struct lp_hook_label *label_of(const struct lp_hooked_call *call) {
    return (const struct lp_hook_label *)lp_call_thunk(call) - 1;
}

/* The argument may be anything at all, so each of its pages is asked about. */
static void add_text(void *context) {
    struct visit *visit = context;
    struct lp_arguments_record *record = (struct lp_arguments_record *)visit->ring->at;
    uintptr_t text = visit->call->arguments[label_of(visit->call)->text_argument];
    record->record.detail = lp_os_can_read(text);
    for (size_t i = 0; record->record.detail && i < LP_TEXT_SIZE_MAX; i++, record->record.size++)
        if (((text + i) % LP_SMALL_PAGE == 0 && !lp_os_can_read(text + i)) || !(record->text[i] = *(char *)(text + i)))
            return;
}

static void put_arguments(struct visit *visit, unsigned flags) {
    struct lp_arguments_record *record = (struct lp_arguments_record *)visit->ring->at;
    record->record = (struct lp_record){lp_stamp(now(), LP_RECORD_ARGUMENTS), sizeof *record};
    for (size_t i = 0; i < LP_ARGUMENTS_MAX; i++)
        ((volatile uint64_t *)record->values)[i] = visit->call->arguments[i]; /* or it could become a memcpy */
    if (flags & LP_HOOK_TAKES_TEXT)
        lp_with_vectors_saved(add_text, visit);
    lp_ring_commit(visit->ring, lp_record_padded(record->record.size));
}

static void describe_call(struct visit *visit, unsigned flags) {
    if (flags & LP_HOOK_TAKES_STACK && visit->activity != LP_ACTIVITY_AGENT)
        take_stack(visit);
    if (visit->ring && flags & LP_HOOK_TAKES_ARGUMENTS)
        put_arguments(visit, flags);
}

static void add_stub(void *context) {
    struct visit *visit = context;
    visit->flags = lp_stub_provide(visit->call, label_of(visit->call)->flags & LP_HOOK_ALLOCATES, visit->ring);
    make_room(visit);
}

static LP_ALWAYS_INLINE void put_entry(struct visit visit, uint32_t id) {
    struct lp_hooked_call *call = visit.call;
    uint64_t flags = visit.flags | (visit.activity == LP_ACTIVITY_ALLOCATOR ? LP_ENTER_IN_ALLOCATOR : 0);
    call->body = lp_call_thunk(call) + LP_THUNK_SIZE;
    struct lp_enter_record *record = (struct lp_enter_record *)visit.ring->at;
    *record = (struct lp_enter_record){lp_stamp(now(), LP_RECORD_ENTER), lp_call_sp(call),
                                       (uint64_t)id << 32 | flags << 16 | visit.stack};
    lp_ring_commit(visit.ring, sizeof *record);
    end_visit(&visit);
}

static LP_OUT_OF_LINE bool enter_slowly(struct lp_hooked_call *call) {
    const struct lp_hook_label *label = label_of(call);
    bool is_paused = lp_agent_is_paused();
    if (is_paused && !(label->flags & LP_HOOK_ALLOCATES))
        return false;
    struct visit visit = begin_visit(call);
    if (visit.ring && lp_is_in_stub(call->return_address))
        visit.flags = LP_ENTER_BY_JUMP;
    else if (visit.ring && !call->stub)
        lp_with_vectors_saved(add_stub, &visit);
    if (visit.ring && label->flags)
        describe_call(&visit, label->flags & (is_paused ? ~(unsigned)LP_HOOK_TAKES_STACK : ~0U));
    if (!visit.ring)
        return false;
    visit.flags |= is_paused ? LP_ENTER_PAUSED : 0;
    put_entry(visit, label->id);
    return call->stub != 0;
}

static LP_OUT_OF_LINE bool miss_call(void) {
    if (lp_self.thread && lp_self.thread->events.state)
        lp_ring_count_loss(&lp_self.thread->events);
    return false;
}

bool lp_zone_enter(struct lp_hooked_call *call) {
    if (!lp_vectors_can_be_kept())
        return miss_call();
    const struct lp_hook_label *label = label_of(call);
    call->stub = lp_stub_find(call);
    struct visit visit;
    if (LP_UNLIKELY(!call->stub || label->flags || lp_agent_is_paused() || !begin_visit_quickly(call, &visit)))
        return enter_slowly(call);
    put_entry(visit, label->id);
    return true;
}

static LP_ALWAYS_INLINE void put_return(struct visit visit) {
    struct lp_leave_record *record = (struct lp_leave_record *)visit.ring->at;
    *record = (struct lp_leave_record){lp_stamp(now(), LP_RECORD_LEAVE), lp_call_sp(visit.call), visit.call->result};
    lp_ring_commit(visit.ring, sizeof *record);
    end_visit(&visit);
}

static LP_OUT_OF_LINE void leave_slowly(struct lp_hooked_call *call) {
    struct visit visit = begin_visit_slowly(call);
    if (visit.ring)
        put_return(visit);
}

void lp_zone_leave(struct lp_hooked_call *call) {
    struct visit visit;
    if (LP_LIKELY(begin_visit_quickly(call, &visit)))
        put_return(visit);
    else
        leave_slowly(call);
}
