#include "stubs.h"

#include "agent/unwind/rule_cache.h"
#include "agent/windows/area.h"
#include "agent/zones.h"
#include "rule_layout.h"

enum {
    COPY_SIZE_MAX = 2048, /* 256 arguments */
    STACK_SHARE = 8
};

/* A deep recursion that fits its stack must still fit, so the wrappers keep to a share of it. */
static bool has_room(const struct lp_hooked_call *call, struct lp_range stack) {
    const struct lp_area *area = lp_own_area();
    uintptr_t sp = lp_call_sp(call);
    return area && lp_range_has(stack, sp) &&
           lp_least(area->stack_taken, stack.end - sp) < (stack.end - stack.start) / STACK_SHARE;
}

/* Nothing tells how many arguments there are, but they all lie in the caller's frame. */
static uintptr_t size_to_copy(const struct lp_hooked_call *call, lp_rule rule) {
    struct lp_range stack = lp_stack_in(lp_own_teb());
    uintptr_t start = lp_call_sp(call) + sizeof call->return_address, size = COPY_SIZE_MAX;
    if (lp_rule_kind(rule) == LP_RULE_FROM_SP || lp_rule_kind(rule) == LP_RULE_FROM_FP)
        size = lp_least(size, lp_rule_offset(rule) + (lp_rule_kind(rule) == LP_RULE_FROM_FP ? call->fp - start : 0));
    return has_room(call, stack) ? lp_least(size < LP_HOME_SPACE ? LP_HOME_SPACE : size, stack.end - start) : 0;
}

uintptr_t lp_stub_find(const struct lp_hooked_call *call) {
    lp_rule rule = lp_is_in_stub(call->return_address) ? 0 : lp_rule_if_known(call->return_address - 1);
    return rule ? size_to_copy(call, rule) : 0;
}

/* A JIT's runtime finds its own frames by the return address that they pushed, so that must stay. */
uint16_t lp_stub_provide(struct lp_hooked_call *call, bool at_any_cost, struct lp_ring *ring) {
    lp_rule rule = lp_rule_for(call->return_address - 1, false, ring);
    if (rule == LP_RULE_NO_MODULE && !at_any_cost)
        return LP_ENTER_UNWATCHED | LP_ENTER_FROM_GENERATED;
    return (call->stub = size_to_copy(call, rule)) ? 0 : LP_ENTER_UNWATCHED | LP_ENTER_TOO_DEEP;
}

/* These three are for stubs.S. */
bool lp_wrapper_enter(struct lp_hooked_call *call);
void lp_wrapper_leave(struct lp_hooked_call *call);
EXCEPTION_DISPOSITION lp_wrapper_unwind(EXCEPTION_RECORD *record, uintptr_t frame);

bool lp_wrapper_enter(struct lp_hooked_call *call) {
    if (!lp_zone_enter(call))
        return false;
    struct lp_area *area = lp_own_area();
    call->stack_taken_before = area->stack_taken;
    area->stack_taken += sizeof *call + call->stub;
    return true;
}

/* A fiber may have moved to a thread that has no area. */
static void give_stack_back(const struct lp_hooked_call *call) {
    if (lp_own_area())
        lp_own_area()->stack_taken = call->stack_taken_before;
}

void lp_wrapper_leave(struct lp_hooked_call *call) {
    give_stack_back(call);
    lp_zone_leave(call);
}

/* An exception or a longjmp passes. */
EXCEPTION_DISPOSITION lp_wrapper_unwind(EXCEPTION_RECORD *record, uintptr_t frame) {
    (void)record;
    const struct lp_hooked_call *call = (const void *)(frame - offsetof(struct lp_hooked_call, fp));
    give_stack_back(call);
    lp_zones_jump(&(struct lp_place){call->return_address - 1, (uintptr_t)(call + 1), call->fp}, true);
    return ExceptionContinueSearch;
}
