#include "agent/linux/area.h"

#include <sys/resource.h>
#include <sys/single_threaded.h>

#include "agent/linux/calls.h"
#include "agent/linux/link.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"
#include "descriptor.h"
#include "system_call.h"

enum claim {
    FREE,
    CLAIMED,
    BOUND
};

LP_THREAD_LOCAL struct lp_thread_self lp_self;

/* How many threads were counted as missed when they were made, and have yet to try for an area themselves. */
static _Atomic uint32_t counted_ahead;

static bool try_claim(struct lp_area *area) {
    uint32_t claim = area->claim;
    if (claim == CLAIMED || (claim == BOUND && !lp_lock_owner_died(&area->life)) ||
        !atomic_compare_exchange_strong(&area->claim, &claim, CLAIMED))
        return false;
    if (claim == FREE || lp_lock_owner_died(&area->life))
        return true;
    area->claim = BOUND; /* another thread moved in between the look and the claim */
    return false;
}

/* To look at all of them would make the start of thousands of threads quadratic. So a search goes on from where the
 * last one ended, and not far. */
static struct lp_area *reuse_area(void) {
    enum {
        LOOKS_MAX = 256
    };
    static _Atomic size_t cursor;
    size_t count = lp_area_count(), start = count > LOOKS_MAX ? cursor : 0, looks = lp_least(count, LOOKS_MAX);
    for (size_t i = start; i < start + looks; i++) {
        if (try_claim(lp_area_at(i % count))) {
            cursor = i % count;
            return lp_area_at(i % count);
        }
    }
    cursor = start + looks;
    return NULL;
}

static struct lp_area *claim_any(void) {
    size_t next = lp_area_count();
    struct lp_area *area = reuse_area();
    for (; !area && (lp_area_at(next) || lp_area_add()); next++)
        if (try_claim(lp_area_at(next)))
            area = lp_area_at(next);
    return area;
}

static bool give_slot(struct lp_area *area) {
    struct lp_slot *slot = lp_link_claim_slot();
    if (!slot)
        return false;
    if (area->slot_is_stale) {
        LP_CALL(munmap, area->slot, lp_link_slot_size());
        lp_thread_forget_stacks(&area->thread);
    }
    area->slot = slot;
    area->slot_is_stale = false;
    lp_thread_use_slot(&area->thread, slot, LP_FULL_DROP);
    area->sampler.request = &slot->timer;
    return true;
}

static bool provide_slot(struct lp_area *area) {
    return (area->slot && !area->slot_is_stale) || give_slot(area);
}

struct lp_area *lp_area_claim(void) {
    if (lp_area_count() > 0)
        lp_agent_expect_threads();
    struct lp_area *area = claim_any();
    if (area && provide_slot(area)) {
        lp_sampler_abandon(&area->sampler);
        return area;
    }
    if (area)
        lp_area_release(area);
    return NULL;
}

void lp_area_release(struct lp_area *area) {
    area->claim = FREE;
}

static void hold_for_life(pthread_mutex_t *life) {
    pthread_mutexattr_t attributes;
    lp_libc.pthread_mutexattr_init(&attributes);
    lp_libc.pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (lp_libc.pthread_mutex_init(life, &attributes) == 0)
        lp_libc.pthread_mutex_lock(life);
}

static void introduce_thread(struct lp_thread *thread) {
    enum {
        NAME_SIZE = 16
    };
    long tid = LP_CALL(gettid);
    thread->tid = tid > 0 ? (uint32_t)tid : 0;
    struct lp_ring *ring = &thread->events;
    struct lp_record *record = lp_ring_begin(ring, LP_RECORD_THREAD, sizeof *record + NAME_SIZE, thread->tid);
    if (!record)
        return;
    /* Read after the record's time: a rename that this misses is then recorded later. */
    LP_CALL(prctl, PR_GET_NAME, memset(record + 1, 0, NAME_SIZE));
    lp_ring_end(ring, record);
}

static void declare_memory(struct lp_ring *ring, enum lp_mapping_change owner, uintptr_t address, size_t size) {
    struct lp_mapping_record *record = lp_ring_begin(ring, LP_RECORD_MAPPING, sizeof *record, owner);
    if (!record)
        return;
    *record = (struct lp_mapping_record){record->record, .address = address, .size = size};
    lp_ring_end(ring, &record->record);
}

extern void *__libc_stack_end;

/* Of a thread that libc has started for itself. pthread_getattr_np() would allocate and lock. But the descriptor has
 * the stack's start and then its size, at a place that varies, and only those add up to just above the descriptor. */
static struct lp_range find_stack_in_descriptor(void) {
    enum {
        USUAL_STACK_SIZE = 8 << 20
    };
    uintptr_t self = (uintptr_t)pthread_self(), end = self + lp_descriptor_size();
    uintptr_t top = end + lp_tls_above_descriptor(), sp = (uintptr_t)__builtin_frame_address(0);
    bool is_readable = lp_os_can_read(self) && lp_os_can_read(end - 1); /* a bare clone may have no descriptor */
    for (uintptr_t at = self; is_readable && at + 2 * sizeof at <= end; at += sizeof at) {
        uintptr_t start = lp_word_at(at), size = lp_word_at(at + sizeof at);
        if (start && start < sp && size < start && start + size - top < lp_page_size())
            return (struct lp_range){start, self};
    }
    return (struct lp_range){self - USUAL_STACK_SIZE, self};
}

/* So that the collector does not take it for memory that has passed the hooks. */
static void declare_thread_memory(struct lp_area *area) {
    struct lp_ring *ring = &area->thread.events;
    struct lp_range stack = lp_self.home;
    if (stack.end == (uintptr_t)__libc_stack_end)
        stack.start = stack.end;
    else if (!stack.end)
        stack = find_stack_in_descriptor();
    declare_memory(ring, LP_MAPPING_OF_STACK, stack.start, stack.end - stack.start);
    declare_memory(ring, LP_MAPPING_OF_AGENT, (uintptr_t)area, lp_area_size());
    declare_memory(ring, LP_MAPPING_OF_AGENT, (uintptr_t)lp_area_signal_stack(area), LP_SIGNAL_STACK_SIZE);
}

void lp_area_start_sampling(struct lp_area *area, bool is_alone) {
    if (lp_agent.settings.sample_period && !lp_thread_signals.holds && !lp_sampler_start(&area->sampler, is_alone))
        lp_ring_put(&area->thread.events, LP_RECORD_NOTICE, LP_NOTICE_NO_TIMER, NULL, 0);
}

static void begin_recording(struct lp_area *area, bool is_alone) {
    area->self = &lp_self;
    lp_set_activity(LP_ACTIVITY_AGENT);
    if (area->home_end != lp_self.home.end)
        lp_stack_cache_clear(&area->thread.hook_stacks.cache);
    area->home_end = lp_self.home.end;
    lp_thread_reset(&area->thread, lp_self.home);
    lp_self.thread = &area->thread;
    introduce_thread(&area->thread);
    if (lp_agent.settings.records_heap && !lp_agent.is_emulated && !lp_agent.is_alone)
        declare_thread_memory(area);
    if (!lp_agent.is_alone)
        lp_signals_prepare_thread(lp_area_signal_stack(area));
    if (!lp_agent.is_steered) /* the injector has it started last */
        lp_area_start_sampling(area, is_alone);
    lp_set_activity(LP_ACTIVITY_PROGRAM);
}

void lp_area_bind(struct lp_area *area) {
    hold_for_life(&area->life);
    area->claim = BOUND;
    if (lp_agent.phase == LP_PHASE_RECORDING && provide_slot(area)) {
        begin_recording(area, __libc_single_threaded);
        return;
    }
    /* The recording has ended since the area was claimed. */
    lp_self.thread = &area->thread;
    lp_set_activity(LP_ACTIVITY_PROGRAM);
}

/* Nothing else is mapped as far down as the stack may grow. */
static struct lp_range main_stack(void) {
    struct rlimit limit = {.rlim_cur = 1 << 20};
    LP_CALL(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    uintptr_t end = (uintptr_t)__libc_stack_end;
    return (struct lp_range){end - lp_least(limit.rlim_cur, 128 << 20), end};
}

void lp_count_missed_thread(void) {
    counted_ahead++;
    lp_agent.arena->missed_threads++;
}

void lp_uncount_missed_thread(void) {
    uint32_t count = counted_ahead;
    while (count > 0 && !atomic_compare_exchange_weak(&counted_ahead, &count, count - 1))
        continue;
    if (count > 0)
        lp_agent.arena->missed_threads--;
}

void lp_thread_adopt(void) {
    if (lp_memory_is_borrowed())
        return;
    lp_set_activity(LP_ACTIVITY_UNRECORDED);
    struct lp_range stack = main_stack();
    if (lp_range_has(stack, (uintptr_t)&stack))
        lp_self.home = stack;
    lp_uncount_missed_thread();
    struct lp_area *area = lp_area_claim();
    if (area) {
        lp_area_bind(area);
        return;
    }
    lp_agent.has_missed_thread = true;
    lp_agent.arena->missed_threads++;
}

void lp_area_book_own_time(uint64_t cpu_time) {
    struct lp_area *area = lp_own_area();
    uint64_t now = lp_agent.settings.sample_period && cpu_time ? lp_thread_cpu_time() : 0;
    struct lp_ring *ring = &area->thread.events;
    struct lp_sample_record *sample =
        now > cpu_time ? lp_ring_begin(ring, LP_RECORD_SAMPLE, sizeof *sample, LP_SAMPLE_IN_AGENT) : NULL;
    if (!sample)
        return;
    *sample = (struct lp_sample_record){sample->record, .weight = now - cpu_time};
    lp_ring_end(ring, &sample->record);
    area->sampler.cpu_time = lp_least(area->sampler.cpu_time + (now - cpu_time), now); /* or it would count twice */
}

const struct lp_thread *lp_thread_at(size_t index) {
    const struct lp_area *area = lp_area_at(index);
    return area ? &area->thread : NULL;
}

bool lp_area_is_in_use(const struct lp_area *area) {
    return area->claim == CLAIMED || (area->claim == BOUND && !lp_lock_owner_died(&area->life));
}

bool lp_area_is_only_one(void) {
    const struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++)
        if (area != lp_own_area() && lp_area_is_in_use(area))
            return false;
    return true;
}

void lp_areas_stop_sampling(enum lp_notice why) {
    lp_visit_put(LP_RECORD_NOTICE, why, NULL, 0);
    lp_agent.settings.sample_period = 0;
    struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++)
        lp_sampler_stop(&area->sampler);
}

void lp_areas_wipe(const struct lp_area *spared) {
    struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++) {
        if (area == spared)
            continue;
        if (area->slot)
            LP_CALL(munmap, area->slot, lp_link_slot_size());
        lp_link_let_go(area, lp_area_size());
    }
}

bool lp_area_rebind_after_fork(void) {
    struct lp_area *area = lp_own_area();
    if (!area) {
        lp_self.activity = LP_ACTIVITY_UNKNOWN;
        lp_thread_adopt();
        return lp_self.thread != NULL;
    }
    if (!give_slot(area))
        return false;
    begin_recording(area, true);
    return true;
}

/* It stays so for good. After a raw fork its mutex is still on libc's list of those held, and must not be put there
 * again. */
void lp_area_keep_after_fork(void) {
    counted_ahead = 0;
    if (lp_own_area())
        lp_own_area()->claim = CLAIMED;
}

/* To take the area's robust mutex would spoil libc's work on another. */
static bool is_amid_robust_mutex(void) {
    struct robust_list_head *head = NULL;
    return LP_CALL(get_robust_list, 0, &head, &(size_t){0}) == 0 && head && head->list_op_pending;
}

/* libc keeps a thread's descriptor at the top of its stack, but the first thread's elsewhere. */
static struct lp_range find_home(uintptr_t stack_start) {
    uintptr_t descriptor = (uintptr_t)pthread_self();
    return stack_start ? (struct lp_range){stack_start, descriptor} : main_stack();
}

bool lp_area_take_over(uintptr_t stack_start) {
    struct lp_area *area = lp_own_area();
    if (!lp_self.home.end) {
        lp_self.home = find_home(stack_start);
        lp_self.shares_home |= stack_start != 0; /* one mapping may hold several stacks */
    }
    if (lp_self.is_shared || (!area && is_amid_robust_mutex()))
        return true; /* the second is adopted at its next hook */
    if (!area) {
        lp_thread_adopt();
        return lp_self.thread != NULL;
    }
    uint8_t activity = lp_self.activity;
    if (!provide_slot(area))
        return false;
    begin_recording(area, __libc_single_threaded);
    lp_set_activity(activity == LP_ACTIVITY_ALLOCATOR ? LP_ACTIVITY_ALLOCATOR : LP_ACTIVITY_PROGRAM);
    return true;
}

void lp_areas_silence(void) {
    struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++) {
        area->thread.records_heap = false;
        area->thread.locks.choice = LP_LOCKS_OFF;
        lp_sampler_abandon(&area->sampler);
    }
}

void lp_areas_let_go(void) {
    lp_areas_silence();
    counted_ahead = 0;
    struct lp_area *area;
    for (size_t i = 0; (area = lp_area_at(i)); i++) {
        if (area->slot) {
            lp_link_let_go(area->slot, lp_link_slot_size());
            area->slot_is_stale = true;
        }
    }
    lp_link_unmap_spare_slots();
}
