/* The common case must call nothing outside the agent, since the vector registers are not saved for it. */
#include "agent/linux/hooks/allocator_hooks.h"

#include "agent/heap.h"
#include "agent/linux/hooks/arena_hooks.h"
#include "agent/linux/hooks/usable_sizes.h"
#include "agent/linux/leaks/new_blocks.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "stubs.h"

/* Kept in the call's `stub`. */
enum state {
    IS_WRAPPED = 1,
    IS_RECORDED = 2,      /* otherwise the allocator has made the call for itself */
    HAS_RECORDED_OLD = 4, /* the block that it may release */
    IS_NESTED = 8,

    /* If leaks are looked for, the higher bits say how much of the old block a resizing keeps. That belongs to the call
     * and not to the thread, since the loader may allocate in the midst of it. */
    KEPT_SHIFT = 8
};

static LP_ALWAYS_INLINE struct lp_heap_role role_of(const struct lp_hooked_call *call) {
    return ((const struct lp_heap_role *)call->body)[-1];
}

static LP_ALWAYS_INLINE uintptr_t argument(const struct lp_hooked_call *call, unsigned place) {
    return place ? call->arguments[place - 1] : 0;
}

/* The block that the function is given. */
static LP_ALWAYS_INLINE void *old_block(const struct lp_hooked_call *call, struct lp_heap_role role) {
    uintptr_t pointer = argument(call, role.pointer);
    return (void *)(LP_UNLIKELY(role.is_indirect) && pointer ? lp_word_at(pointer) : pointer);
}

static LP_ALWAYS_INLINE bool is_from_loader(const struct lp_hooked_call *call) {
    return lp_range_has(lp_allocators.loader, call->return_address);
}

static LP_ALWAYS_INLINE bool frees_one_block(struct lp_heap_role role) {
    return role.action == LP_HEAP_FREES || (role.size && role.pointer);
}

static void begin_rare_action(struct lp_hooked_call *call, struct lp_heap_role role) {
    uintptr_t block = argument(call, role.pointer);
    if (role.action == LP_HEAP_FREES_LIST)
        for (; block; block = lp_word_at(block + argument(call, role.pointer + 1U)))
            lp_heap_record_free((void *)block, LP_RECORD_FREE);
    else
        lp_arena_call_begin(role, call->arguments);
}

static LP_ALWAYS_INLINE bool is_common_action(struct lp_heap_role role) {
    return role.action < LP_HEAP_CREATES_ARENA && role.action != LP_HEAP_FREES_LIST;
}

/* `otherwise` if the allocator of this call has no function that tells. */
static size_t usable_size_of(const struct lp_hooked_call *call, const void *block, size_t otherwise) {
    const struct lp_mapped_bundle *bundle = lp_bundle_at(call->body);
    uintptr_t function = bundle ? bundle->usable_size_functions[role_of(call).allocator] : 0;
    return function ? ((lp_usable_size_function *)function)(block, 0) : otherwise;
}

/* pre: lp_heap_enter() has agreed. */
static LP_ALWAYS_INLINE void begin(struct lp_hooked_call *call, struct lp_heap_role role) {
    lp_self.is_in_patched_allocator = true;
    call->stub |= IS_WRAPPED;
    if (role.size && lp_is_in_allocator_library(call->return_address))
        return;
    call->stub |= IS_RECORDED;
    void *old = frees_one_block(role) ? old_block(call, role) : NULL;
    lp_self.thread->allocator.released = (uintptr_t)old;
    if (LP_UNLIKELY(lp_agent.settings.scans_leaks) && role.size) {
        call->stub |= (old ? usable_size_of(call, old, SIZE_MAX) : 0) << KEPT_SHIFT;
        if (role.may_be_inlined)
            LP_STORE_RELAXED(&lp_allocators.may_miss_frees, true);
    }
    if (old && lp_heap_record_free(old, role.size ? LP_RECORD_RESIZING : LP_RECORD_FREE))
        call->stub |= HAS_RECORDED_OLD;
}

static void report_unknown_call(const struct lp_hooked_call *call) {
    static _Atomic uint32_t reported_image;
    if (LP_LOAD_RELAXED(&reported_image) == lp_agent.image.id || lp_agent_is_paused() ||
        lp_is_in_allocator_library(call->return_address))
        return;
    reported_image = lp_agent.image.id;
    lp_visit_put(LP_RECORD_NOTICE, LP_NOTICE_UNHOOKED_ALLOCATOR, NULL, 0);
}

void lp_record_inner_free(const void *block) {
    if (lp_self.activity == LP_ACTIVITY_ALLOCATOR && lp_self.is_in_patched_allocator && block &&
        lp_self.thread->records_heap && (uintptr_t)block != lp_self.thread->allocator.released)
        lp_heap_record_free(block, LP_RECORD_FREE);
}

bool lp_is_call_for_program(const void *caller, bool may_be_libc) {
    struct lp_module module;
    return lp_self.activity == LP_ACTIVITY_ALLOCATOR && lp_self.is_in_patched_allocator &&
           (lp_range_has(lp_allocators.loader, (uintptr_t)caller) ||
            (may_be_libc && lp_module_at((uintptr_t)caller, &module) && module.object == lp_next.libc));
}

static void enter_slowly(void *context) {
    struct lp_hooked_call *call = context;
    struct lp_heap_role role = role_of(call);
    if (role.action == LP_HEAP_UNKNOWN) {
        report_unknown_call(call);
        return;
    }
    if (lp_self.activity == LP_ACTIVITY_ALLOCATOR && !lp_is_call_for_program((void *)call->return_address, false)) {
        lp_record_inner_free(role.action == LP_HEAP_FREES ? old_block(call, role) : NULL);
        return;
    }
    if (lp_self.activity == LP_ACTIVITY_ALLOCATOR) {
        call->stub = IS_NESTED;
        lp_heap_leave();
    }
    if (!lp_heap_enter())
        return;
    begin(call, role);
    if (!is_common_action(role))
        begin_rare_action(call, role);
}

/* Whether the call can go on at once, unrecorded. */
static LP_ALWAYS_INLINE bool is_ignored(const struct lp_hooked_call *call, struct lp_heap_role role) {
    if (lp_self.activity == LP_ACTIVITY_ALLOCATOR)
        return !lp_self.is_in_patched_allocator ||
               (!is_from_loader(call) &&
                (role.action != LP_HEAP_FREES || argument(call, role.pointer) == lp_self.thread->allocator.released));
    return lp_self.activity == LP_ACTIVITY_UNRECORDED || LP_LOAD_RELAXED(&lp_agent.phase) != LP_PHASE_RECORDING ||
           (lp_self.activity == LP_ACTIVITY_AGENT && role.action == LP_HEAP_TELLS_SIZE);
}

bool lp_allocator_enter(struct lp_hooked_call *call) {
    call->body = lp_call_thunk(call) + LP_THUNK_SIZE;
    call->stub = 0;
    struct lp_heap_role role = role_of(call);
    struct lp_thread *thread = lp_self.thread;
    if (LP_LIKELY(lp_self.activity == LP_ACTIVITY_PROGRAM && thread->records_heap && is_common_action(role) &&
                  lp_ring_has_room(&thread->events, sizeof(struct lp_free_record)))) {
        lp_set_activity(LP_ACTIVITY_ALLOCATOR);
        begin(call, role);
    } else if (!is_ignored(call, role)) {
        lp_with_vectors_saved(enter_slowly, call);
    }
    return call->stub & IS_WRAPPED;
}

struct allocation {
    const void *block;
    size_t size;
    uintptr_t frame;
    enum lp_record_kind kind;
};

static void record_slowly(void *context) {
    const struct allocation *allocation = context;
    lp_heap_record_allocation(allocation->block, allocation->size, allocation->frame, allocation->kind);
}

/* As lp_heap_record_allocation(), where that would call nothing. Otherwise false. */
static LP_ALWAYS_INLINE bool record_quickly(struct lp_thread *thread, const struct allocation *allocation) {
    const struct lp_stack_cache *cache = &thread->hook_stacks.cache;
    struct lp_allocation_record *record = (struct lp_allocation_record *)thread->events.at;
    struct lp_stack_miss miss;
    bool is_plain = allocation->block && !thread->zones.top && lp_ring_has_room(&thread->events, sizeof *record) &&
                    cache->code_epoch == LP_LOAD_RELAXED(&lp_agent.code_epoch);
    uint16_t stack = LP_LIKELY(is_plain) ? lp_stack_cache_find(cache, allocation->frame, &miss) : 0;
    if (LP_UNLIKELY(!stack))
        return false;
    *record =
        (struct lp_allocation_record){lp_stamp(lp_now(), allocation->kind), lp_untagged((uintptr_t)allocation->block),
                                      (uint64_t)allocation->size << 16 | stack};
    lp_ring_commit(&thread->events, sizeof *record);
    return true;
}

static LP_ALWAYS_INLINE void record(struct lp_hooked_call *call, struct allocation allocation) {
    struct lp_thread *thread = lp_self.thread;
    uintptr_t thunk = call->body - LP_THUNK_SIZE;
    lp_set_activity(LP_ACTIVITY_AGENT);
    allocation.frame = lp_call_begin_frame(call);
    if (!record_quickly(thread, &allocation))
        lp_with_vectors_saved(record_slowly, &allocation);
    lp_call_end_frame(call, thunk);
    lp_set_activity(LP_ACTIVITY_ALLOCATOR);
    if (allocation.block && thread->records_heap) {
        thread->allocator.latest_record = (struct lp_allocation_record *)thread->events.at - 1;
        thread->allocator.latest_chunk = thread->events.left;
    }
}

/* Not by strlen(), which uses vector registers. */
static size_t size_of_text(const volatile char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length + 1;
}

/* What the function has made: no block after a failure. */
static LP_ALWAYS_INLINE struct allocation outcome_of(const struct lp_hooked_call *call, struct lp_heap_role role,
                                                     uintptr_t result) {
    struct allocation made = {(void *)result, argument(call, role.size), .kind = LP_RECORD_ALLOCATION};
    if (role.count && __builtin_mul_overflow(made.size, argument(call, role.count), &made.size))
        made.size = SIZE_MAX;
    if (LP_UNLIKELY(role.is_indirect))
        made.block = (int)result == 0 ? (void *)lp_word_at(argument(call, 1)) : NULL;
    if (LP_UNLIKELY(role.action == LP_HEAP_RESIZES_IN_PLACE)) {
        made.block = result >= made.size ? old_block(call, role) : NULL;
        made.size = result;
    } else if (LP_UNLIKELY(!role.size)) {
        made.block = made.block == old_block(call, role) ? NULL : made.block;
        made.size = made.block ? size_of_text(made.block) : 0;
    }
    if (made.block && role.usable_size == LP_KNOWS_USABLE_SIZE)
        made.size = usable_size_of(call, made.block, made.size);
    else if (made.block && argument(call, role.usable_size))
        made.size = lp_word_at(argument(call, role.usable_size));
    return made;
}

/* Returns the new block, whether or not it is recorded. */
static LP_OUT_OF_LINE struct lp_range finish_allocation(struct lp_hooked_call *call, uintptr_t result) {
    struct lp_heap_role role = role_of(call);
    struct lp_allocator_calls *calls = &lp_self.thread->allocator;
    struct allocation made = outcome_of(call, role, result);
    calls->latest_block = (uintptr_t)made.block;
    calls->latest_site = lp_mix(call->body, call->return_address);
    calls->latest_record = NULL;
    if (made.block && !role.usable_size)
        made.size = lp_size_at_site(calls->latest_site, made.block, made.size);

    /* Resizing to nothing may release the block and return NULL. Any other NULL is a failure. */
    bool releases = made.block || made.size == 0 || role.action == LP_HEAP_RESIZES_OR_FREES;
    struct allocation recorded = made;
    if (made.block && !lp_heap_chooses(made.block, made.size))
        recorded.block = NULL;
    if (call->stub & HAS_RECORDED_OLD && releases)
        recorded.kind = LP_RECORD_RESIZED;
    else if (call->stub & HAS_RECORDED_OLD && lp_agent.settings.heap_interval)
        lp_remember_sampled(old_block(call, role));
    if (recorded.block || recorded.kind == LP_RECORD_RESIZED)
        record(call, recorded);
    if (recorded.block)
        lp_arena_note_block(role, call->arguments, made.block);
    return (struct lp_range){(uintptr_t)made.block, (uintptr_t)made.block + made.size};
}

static LP_ALWAYS_INLINE void end(bool is_nested) {
    lp_self.is_in_patched_allocator = is_nested;
    lp_set_activity(is_nested ? LP_ACTIVITY_ALLOCATOR : LP_ACTIVITY_PROGRAM);
}

/* A later resizing may copy all the usable bytes, so those are cleared too. It ends in a tail call. */
static LP_OUT_OF_LINE void end_for_scan(const struct lp_hooked_call *call, void *block, size_t size) {
    struct lp_heap_role role = role_of(call);
    size_t kept = role.action == LP_HEAP_COPIES || !role.size ? size : call->stub >> KEPT_SHIFT;
    size = usable_size_of(call, block, size);
    end(call->stub & IS_NESTED);
    lp_prepare_new_block(block, kept, size, lp_allocator_function_name(call->body), call->return_address);
}

/* The recording may have ended during the call, or a handler may have forked. */
void lp_allocator_leave(struct lp_hooked_call *call, uintptr_t result) {
    struct lp_heap_role role = role_of(call);
    if (LP_LIKELY(call->stub & IS_RECORDED && lp_self.thread->records_heap)) {
        if (role.action < LP_HEAP_FREES) {
            struct lp_range made = finish_allocation(call, result);
            if (LP_UNLIKELY(lp_agent.settings.scans_leaks) && made.start) {
                end_for_scan(call, (void *)made.start, made.end - made.start);
                return;
            }
        } else if (role.action == LP_HEAP_TELLS_SIZE) {
            lp_usable_size_told(old_block(call, role), result, (lp_usable_size_function *)call->body);
        } else if (LP_UNLIKELY(role.action >= LP_HEAP_CREATES_ARENA)) {
            lp_arena_call_end(role, call->arguments, result);
        }
    }
    end(call->stub & IS_NESTED);
}

/* An exception passes, as operator new may throw one. Any unwinder calls this in the same way. */
_Unwind_Reason_Code lp_allocator_unwind(int version, _Unwind_Action actions) {
    (void)version;
    if (actions & _UA_CLEANUP_PHASE && lp_self.activity == LP_ACTIVITY_ALLOCATOR && lp_self.is_in_patched_allocator)
        end(false);
    return _URC_CONTINUE_UNWIND;
}
