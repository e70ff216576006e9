#include "injector/hooks/tail_calls.h"

#include <string.h>

#include "base/memory.h"
#include "injector/hooks/refusals.h"
#include "symbolizer/cpu.h"

enum verdict {
    MAY_ALLOCATE = 1,
    NEVER_ALLOCATES
};

enum {
    CALLS_FOLLOWED = 16
};

static const lp_exits *exits_of(struct lp_tail_calls *calls, const struct lp_range *function) {
    lp_exits *exits = lp_map_get_pointer(&calls->exits_of_function, function->start);
    if (!exits) {
        lp_map_put_pointer(&calls->exits_of_function, function->start, exits = LP_NEW(lp_exits));
        *exits = lp_find_exits(calls->code, function);
    }
    return exits;
}

static bool import_may_allocate(const struct lp_machine_code *code, uint64_t slot) {
    // clang-format off
    static const char *const harmless[] = {
        "free", "Zd?Pv*", "mem???", "memmove", "mem*_chk", "strlen", "strcmp", "strncmp", "strchr", "strcpy",
        "strncpy", "pthread_mutex_*lock", "pthread_rwlock_*lock", "pthread_cond_signal", "pthread_cond_broadcast",
        "sem_post", "read", "write", "close", "usleep", "nanosleep", "sqrt", "sqrtf", "sin", "sinf", "cos", "cosf", "exp",
        "expf", "log", "logf", "pow", "powf", "stack_chk_fail", "abort", NULL,
    };
    // clang-format on
    const char *name = lp_machine_code_import(code, slot);
    return !name || !lp_name_is_among(name, harmless);
}

/* A jump between a function and its cold part stays within one frame. */
static bool is_within_frame(const struct lp_machine_code *code, const struct lp_exit *exit) {
    uint64_t slot;
    if (!exit->is_jump || !exit->target ||
        lp_cpu_plt_slot(lp_machine_code_bytes(code, exit->target), exit->target, &slot))
        return false;
    const struct lp_range *function = lp_ranges_find(&code->functions, exit->target);
    const char *name = lp_machine_code_name(code, exit->target);
    return (function && function->start != exit->target) || (name && strstr(name, ".cold"));
}

static bool may_allocate(struct lp_tail_calls *calls, const struct lp_exit *exit, unsigned depth) {
    const struct lp_machine_code *code = calls->code;
    uint64_t slot = exit->slot;
    if (!exit->target || lp_cpu_plt_slot(lp_machine_code_bytes(code, exit->target), exit->target, &slot))
        return import_may_allocate(code, slot);
    const struct lp_range *function = lp_ranges_find(&code->functions, exit->target);
    const char *name = lp_machine_code_name(code, exit->target);
    /* An allocator of the program's own may call nothing at all. */
    if (!function || depth > CALLS_FOLLOWED || (name && strcasestr(name, "alloc")))
        return true;
    if (!lp_map_get(&calls->verdict_of_function, function->start)) {
        lp_map_put(&calls->verdict_of_function, function->start, MAY_ALLOCATE); /* for a cycle */
        const lp_exits *exits = exits_of(calls, function);
        LP_VECTOR_EACH (each, exits)
            if (may_allocate(calls, each, depth + 1))
                return true;
        lp_map_put(&calls->verdict_of_function, function->start, NEVER_ALLOCATES);
    }
    return lp_map_get(&calls->verdict_of_function, function->start) == MAY_ALLOCATE;
}

bool lp_has_allocating_tail_call(struct lp_tail_calls *calls, struct lp_range range) {
    const struct lp_range *function = lp_ranges_find(&calls->code->functions, range.start);
    if (!function)
        return false;
    const lp_exits *exits = exits_of(calls, function);
    LP_VECTOR_EACH (exit, exits)
        if (exit->is_jump && lp_range_holds(&range, exit->address) && !is_within_frame(calls->code, exit) &&
            may_allocate(calls, exit, 0))
            return true;
    return false;
}

void lp_tail_calls_deinit(struct lp_tail_calls *calls) {
    LP_MAP_EACH (entry, &calls->exits_of_function) {
        lp_exits *exits = lp_map_get_pointer(&calls->exits_of_function, entry->key);
        LP_VECTOR_DEINIT(exits);
        free(exits);
    }
    lp_map_deinit(&calls->exits_of_function);
    lp_map_deinit(&calls->verdict_of_function);
}
