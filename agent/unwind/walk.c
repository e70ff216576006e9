#include "agent/unwind/walk.h"

#include "agent/agent.h"
#include "agent/unwind/rule_cache.h"
#include "machine.h"
#include "rule_layout.h"
#include "stubs.h"

enum {
    WORD_SIZE = sizeof(uintptr_t),
    FRAME_SIZE_MAX = 64 << 20,
    GUESSED_FRAME_SIZE_MAX = 1 << 20,
};

enum outcome {
    GOES_ON,
    ENDED,
    STUCK,
    TOO_DEEP,
    NEEDS_COLLECTOR
};

struct walk {
    const struct lp_walk_start *start;
    uintptr_t pc, sp, fp;
    uintptr_t link;              /* that register, while `pc_is_exact` */
    uintptr_t unchecked_fp_slot; /* where `fp` came from, until a rule depends on it; or 0 */
    bool pc_is_exact, is_at_home;
    struct lp_range readable;
    struct lp_checks *checks;

    const struct lp_frame *earlier, *earlier_end; /* the frames of the previous walk that are not yet passed */
    struct lp_frames *frames;

    /* What stood when a frame pointer was first taken on trust. */
    size_t sure_frames, sure_checks;
};

static void enter_stack(struct walk *walk, uintptr_t sp) {
    walk->sp = sp;
    walk->is_at_home = lp_range_has(walk->start->home, sp);
    walk->readable = (struct lp_range){0};
    if (walk->is_at_home)
        walk->readable = (struct lp_range){sp - LP_RED_ZONE, walk->start->home.end};
}

/* Nothing tells where a coroutine's or a signal handler's stack ends, so each of its pages is asked about. */
static LP_OUT_OF_LINE bool find_readable(struct walk *walk, uintptr_t address) {
    if (walk->is_at_home || address - (walk->sp - LP_RED_ZONE) > FRAME_SIZE_MAX || !lp_os_can_read(address))
        return false;
    uintptr_t page = address & -(uintptr_t)LP_SMALL_PAGE;
    walk->readable = (struct lp_range){page, page + LP_SMALL_PAGE};
    return true;
}

static LP_ALWAYS_INLINE bool load(struct walk *walk, uintptr_t address, uintptr_t *ret) {
    if (address % WORD_SIZE || (!lp_range_has(walk->readable, address) && !find_readable(walk, address)))
        return false;
    *ret = lp_word_at(address);
    return true;
}

static LP_ALWAYS_INLINE void depend_on(struct walk *walk, uintptr_t address, uintptr_t value) {
    struct lp_checks *checks = walk->checks;
    if (!checks)
        return;
    uintptr_t offset = address - walk->start->frame_record;
    if (offset > UINT32_MAX || checks->count == LP_COUNT(checks->items))
        checks->are_complete = false;
    else
        checks->items[checks->count++] = (struct lp_check){value, (uint32_t)offset};
}

/* Most code keeps other things in the frame pointer, so it becomes a check only where a rule uses it. */
static LP_ALWAYS_INLINE uintptr_t use_fp(struct walk *walk) {
    if (walk->unchecked_fp_slot)
        depend_on(walk, walk->unchecked_fp_slot, walk->fp);
    walk->unchecked_fp_slot = 0;
    return walk->fp;
}

static LP_ALWAYS_INLINE enum outcome return_to(struct walk *walk, uintptr_t return_address, uintptr_t sp) {
    return_address = lp_true_return_address(return_address);
    walk->sp = sp;
    walk->pc = return_address - 1;
    walk->pc_is_exact = false;
    if (return_address == 0)
        return walk->sure_frames ? STUCK : ENDED;
    return return_address < LP_SMALL_PAGE ? STUCK : GOES_ON;
}

/* `fp_slot` is where the caller's frame pointer is saved, or 0. */
static LP_ALWAYS_INLINE enum outcome step_by_slots(struct walk *walk, uintptr_t cfa, uintptr_t fp_slot,
                                                   uintptr_t return_slot) {
    uintptr_t return_address;
    if (cfa <= walk->sp || (fp_slot && !load(walk, fp_slot, &walk->fp)) || !load(walk, return_slot, &return_address))
        return STUCK;
    if (fp_slot)
        walk->unchecked_fp_slot = fp_slot;
    depend_on(walk, return_slot, return_address);
    return return_to(walk, return_address, cfa);
}

static LP_ALWAYS_INLINE enum outcome step_to(struct walk *walk, uintptr_t cfa, uintptr_t fp_slot) {
    return step_by_slots(walk, cfa, fp_slot, cfa - WORD_SIZE);
}

static LP_ALWAYS_INLINE enum outcome step_by_offset(struct walk *walk, uintptr_t base, lp_rule rule) {
    return step_by_slots(walk, base + lp_rule_offset(rule), lp_rule_fp_slot(rule, base),
                         lp_rule_return_slot(rule, base));
}

static enum outcome step_from_leaf(struct walk *walk, lp_rule rule) {
    return walk->pc_is_exact && walk->link ? return_to(walk, walk->link, walk->sp + lp_rule_offset(rule)) : STUCK;
}

static enum outcome step_realigned(struct walk *walk, lp_rule rule) {
    uintptr_t fp = use_fp(walk), slot = fp - lp_rule_offset(rule), cfa;
    if (!load(walk, slot, &cfa))
        return STUCK;
    depend_on(walk, slot, cfa);
    return step_to(walk, cfa, fp);
}

static enum outcome step_over_signal(struct walk *walk) {
    if (walk->checks)
        walk->checks->are_complete = false; /* the interrupted code may be on another stack */
    uintptr_t sp;
    if (!load(walk, walk->sp + LP_CONTEXT_FP, &walk->fp) || !load(walk, walk->sp + LP_CONTEXT_SP, &sp) ||
        !load(walk, walk->sp + LP_CONTEXT_PC, &walk->pc) || walk->pc < LP_SMALL_PAGE ||
        (LP_HAS_LINK_REGISTER && !load(walk, walk->sp + LP_CONTEXT_LINK, &walk->link)))
        return STUCK;
    walk->pc_is_exact = true;
    enter_stack(walk, sp);
    return GOES_ON;
}

static bool has_tables(lp_rule rule) {
    return lp_rule_kind(rule) < LP_RULE_NO_ENTRY;
}

/* With a link register, a frame record can lie anywhere in its frame, so a guess gives only the least that the caller's
 * stack pointer can be. But the caller's rule tells how far above that its own record lies. */
static enum outcome settle_guessed_sp(struct walk *walk, enum outcome outcome) {
    lp_rule rule = outcome == GOES_ON ? lp_rule_for(walk->pc, false, walk->start->ring) : 0;
    uintptr_t record = lp_rule_kind(rule) == LP_RULE_FROM_SP ? lp_rule_fp_slot(rule, walk->sp) : 0;
    if (record && use_fp(walk) - record < GUESSED_FRAME_SIZE_MAX)
        walk->sp += walk->fp - record;
    return outcome;
}

/* A function that has made a call has that register point into itself, and so into code without tables. One that has
 * only made its frame record has a copy there. */
static bool looks_like_leaf(struct walk *walk) {
    uintptr_t link = lp_true_return_address(walk->link), saved;
    return walk->pc_is_exact && link >= LP_SMALL_PAGE && has_tables(lp_rule_for(link - 1, false, walk->start->ring)) &&
           !(load(walk, walk->fp + LP_FRAME_RETURN_ADDRESS, &saved) && lp_true_return_address(saved) == link);
}

/* Where nearly all code keeps frame records, code that keeps none leaves that of an outer function in the register. The
 * call before its return address can show that. */
static bool has_skipped_frames(struct walk *walk) {
    bool is_code = has_tables(lp_rule_for(walk->pc, false, walk->start->ring));
    uintptr_t callee = is_code ? lp_direct_callee(walk->pc + 1) : 0;
    return callee && has_tables(lp_rule_for(callee, true, walk->start->ring));
}

static bool load_for_machine(void *walk, uint64_t address, uint64_t *ret) {
    return load(walk, address, ret);
}

/* Code without tables often keeps a frame pointer. What that leads to is believed only if the walk then ends well. */
static enum outcome step_by_guess(struct walk *walk, lp_rule rule) {
    /* The loader's entry point has no tables, and nothing but the arguments lies above its frame. */
    if (walk->is_at_home && walk->start->home.end - walk->sp <= 4 * WORD_SIZE)
        return ENDED;
    if (lp_is_bare_signal_frame(walk->sp, walk->fp, load_for_machine, walk)) {
        walk->frames->items[walk->frames->count - 1].rule = LP_RULE_SIGNAL;
        return step_over_signal(walk);
    }
    if (!walk->sure_frames) {
        walk->sure_frames = walk->frames->count;
        walk->sure_checks = walk->checks ? walk->checks->count : 0;
    }
    if (LP_HAS_LINK_REGISTER && looks_like_leaf(walk))
        return settle_guessed_sp(walk, return_to(walk, walk->link, walk->sp));
    if (walk->frames->count == 1 && walk->pc_is_exact && rule == LP_RULE_NO_ENTRY && lp_code_has_no_frame(walk->pc))
        return step_to(walk, walk->sp + WORD_SIZE, 0);
    uintptr_t fp = use_fp(walk);
    enum outcome outcome = fp - walk->sp < GUESSED_FRAME_SIZE_MAX ? step_to(walk, fp + LP_FRAME_SIZE, fp) : STUCK;
    if (!LP_HAS_LINK_REGISTER || outcome != GOES_ON)
        return outcome;
    return rule == LP_RULE_NO_ENTRY && has_skipped_frames(walk) ? STUCK : settle_guessed_sp(walk, outcome);
}

static LP_ALWAYS_INLINE enum outcome step(struct walk *walk, lp_rule rule) {
    if (LP_LIKELY(lp_rule_kind(rule) == LP_RULE_FROM_SP))
        return step_by_offset(walk, walk->sp, rule);
    switch (lp_rule_kind(rule)) {
    case LP_RULE_FROM_FP:
        return step_by_offset(walk, use_fp(walk), rule);
    case LP_RULE_REALIGNED:
        return step_realigned(walk, rule);
    case LP_RULE_LEAF:
        return step_from_leaf(walk, rule);
    case LP_RULE_SIGNAL:
        return step_over_signal(walk);
    case LP_RULE_OUTERMOST:
        return ENDED;
    case LP_RULE_COMPLEX:
        return walk->sure_frames ? STUCK : NEEDS_COLLECTOR;
    default:
        return step_by_guess(walk, rule);
    }
}

/* Once the walk has rejoined the previous one, its rules come in order from there, without a look-up. */
static LP_ALWAYS_INLINE lp_rule find_rule(struct walk *walk) {
    while (walk->earlier < walk->earlier_end && walk->earlier->sp < walk->sp)
        walk->earlier++;
    if (walk->earlier < walk->earlier_end && walk->earlier->pc == walk->pc && walk->earlier->rule != LP_RULE_NO_MODULE)
        return walk->earlier->rule;
    return lp_rule_for(walk->pc, walk->pc_is_exact, walk->start->ring);
}

static enum outcome walk_frames(struct walk *walk) {
    struct lp_frames *frames = walk->frames;
    enum outcome outcome = GOES_ON;
    for (frames->count = 0; outcome == GOES_ON;) {
        if (frames->count == LP_STACK_DEPTH_MAX)
            return TOO_DEEP;
        lp_rule rule = find_rule(walk);
        frames->items[frames->count++] = (struct lp_frame){walk->pc, walk->sp, rule};
        outcome = step(walk, rule);
    }
    return outcome;
}

static enum outcome drop_guesses(struct walk *walk) {
    walk->frames->count = walk->sure_frames;
    if (walk->checks && !walk->is_at_home)
        walk->checks->count = walk->sure_checks; /* they may have strayed into memory that can be unmapped */

    /* The file may have tables that are not loaded, in .debug_frame. Go's hold only on a goroutine's stack: it comes to
     * the thread's own by a switch that they do not describe. */
    lp_rule rule = walk->frames->items[walk->sure_frames - 1].rule;
    return rule == (walk->is_at_home ? LP_RULE_NO_ENTRY : LP_RULE_GO) ? NEEDS_COLLECTOR : STUCK;
}

/* A coroutine that was entered with no return address has its walk end on the first word of whatever lies above its
 * stack. That must not be read again unasked. */
static bool last_check_may_be_foreign(const struct walk *walk) {
    const struct lp_checks *checks = walk->checks;
    uintptr_t address = walk->start->frame_record + checks->items[checks->count - 1].offset;
    return !walk->is_at_home && address % LP_SMALL_PAGE < LP_FRAME_SIZE;
}

static void begin_checks(struct walk *walk) {
    walk->checks->count = 0;
    walk->checks->are_complete = true;
    walk->unchecked_fp_slot = walk->start->frame_record;
    uintptr_t slot = walk->start->frame_record + LP_FRAME_RETURN_ADDRESS;
    depend_on(walk, slot, lp_word_at(slot));
    if (LP_HAS_LINK_REGISTER) /* two hooks may have their records in one place, at different depths in their frames */
        depend_on(walk, walk->start->frame_record + LP_FRAME_SIZE, walk->sp);
}

bool lp_walk(struct lp_walker *walker, const struct lp_walk_start *start) {
    uint32_t epoch = lp_agent.code_epoch;
    if (walker->code_epoch != epoch)
        lp_walker_forget(walker);
    walker->code_epoch = epoch;

    const struct lp_frames *earlier = lp_walker_latest(walker);
    struct walk walk = {
        .start = start,
        .pc = start->pc,
        .fp = start->fp,
        .link = start->link,
        .pc_is_exact = !start->frame_record,
        .checks = start->checks,
        .earlier = earlier->items,
        .earlier_end = earlier->items + earlier->count,
        .frames = &walker->walks[!walker->latest],
    };
    enter_stack(&walk, start->sp);
    if (walk.checks)
        begin_checks(&walk);

    enum outcome outcome = walk_frames(&walk);
    if (outcome == STUCK && walk.sure_frames)
        outcome = drop_guesses(&walk);
    if (outcome == NEEDS_COLLECTOR)
        return false;
    if (outcome != ENDED)
        walk.frames->items[walk.frames->count++] = (struct lp_frame){LP_PC_TRUNCATED, UINTPTR_MAX, LP_RULE_NO_MODULE};
    if (walk.checks && last_check_may_be_foreign(&walk))
        walk.checks->are_complete = false;
    walker->latest = !walker->latest;
    return true;
}

size_t lp_walker_shared(const struct lp_walker *walker) {
    const struct lp_frames *latest = lp_walker_latest(walker), *earlier = &walker->walks[!walker->latest];
    size_t shared = 0, most = lp_least(latest->count, earlier->count);
    while (shared < most &&
           latest->items[latest->count - 1 - shared].pc == earlier->items[earlier->count - 1 - shared].pc)
        shared++;
    return shared;
}

void lp_walker_forget(struct lp_walker *walker) {
    walker->walks[walker->latest].count = 0;
}
