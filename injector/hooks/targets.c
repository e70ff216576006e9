#include "injector/hooks/targets.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "injector/hooks/matching.h"
#include "injector/hooks/patcher.h"
#include "injector/hooks/refusals.h"
#include "symbolizer/demangle.h"

struct search {
    struct lp_hook_targets *targets;
    struct lp_machine_code *code;
    const char *module;
};

static void add_purpose(struct lp_hook_purpose *all, struct lp_hook_purpose one) {
    all->is_detour |= one.is_detour;
    all->is_zone |= one.is_zone;
    all->is_wait |= one.is_wait;
    all->ends_frame |= one.ends_frame;
    all->has_stack |= one.has_stack;
    if (one.value_argument) {
        all->value_argument = one.value_argument;
        all->value_type = one.value_type;
    }
    all->text_argument = one.text_argument ? one.text_argument : all->text_argument;
    all->result_type = one.result_type ? one.result_type : all->result_type;
    if (!lp_is_allocator(all->allocator))
        all->allocator = one.allocator;
}

struct lp_hook_target *lp_target_at(struct lp_hook_targets *targets, uint64_t address, const char *name) {
    uint64_t place = lp_map_get(&targets->place_of_address, address);
    if (!place) {
        LP_VECTOR_PUSH(&targets->list, {{lp_strdup(name), .address = address}});
        lp_map_put(&targets->place_of_address, address, place = targets->list.count);
    }
    return &targets->list.items[place - 1];
}

bool lp_is_altered_clone(const char *symbol) {
    const char *suffix = symbol + lp_symbol_stem_length(symbol);
    return strstr(suffix, ".isra") || strstr(suffix, ".constprop") || strstr(suffix, "part.") ||
           strstr(suffix, ".specialized");
}

/* The digit of a C++ destructor's variant: 0 runs another of them, and then frees the object. NULL for no destructor.
 */
static char *destructor_variant(char *stem, const char *name) {
    char *end = stem + strlen(stem);
    return strchr(name, '~') && end - stem > 4 && end[-4] == 'D' && strcmp(end - 2, "Ev") == 0 ? end - 3 : NULL;
}

static void find_family(struct lp_hook_purpose *purpose, const char *symbol, const char *name) {
    size_t length = lp_symbol_stem_length(symbol);
    char *stem = lp_memdup(symbol, length), *variant = destructor_variant(stem, name);
    purpose->is_part = strstr(symbol + length, "part.") || (variant && *variant != '0');
    if (variant)
        *variant = '0';
    purpose->family = (uint32_t)lp_text_hash(strncmp(stem, "_Z", 2) == 0 ? stem : name);
    free(stem);
}

/* For a detour. A function that has another hook is reached by its importers' redirections, but one that was refused
 * keeps its entry only to say so. */
static bool make_way(struct lp_hook_targets *targets, uint64_t address) {
    uint64_t place = lp_map_get(&targets->place_of_address, address);
    if (!place)
        return true;
    struct lp_planned_hook *hook = &targets->list.items[place - 1].hook;
    hook->purpose.heap = (struct lp_heap_role){0};
    return hook->refusal ? lp_map_remove(&targets->place_of_address, address) : !lp_is_recorded_as_call(&hook->purpose);
}

static void add_target(struct search *search, const struct lp_hook_choice *choice,
                       const struct lp_function_symbol *symbol, uint64_t address, const char *name) {
    struct lp_hook_purpose purpose = choice->purpose;
    if (purpose.is_detour && (!symbol->is_exported || symbol->is_indirect || !make_way(search->targets, address)))
        return;
    const char *refusal = purpose.is_detour ? NULL : lp_refusal_by_name(symbol->name, search->module);
    if (lp_is_altered_clone(symbol->name)) {
        if (!purpose.is_zone && !purpose.ends_frame)
            refusal = "has a clone whose arguments the compiler may have changed; calls of that are not recorded";
        purpose = (struct lp_hook_purpose){purpose.is_zone, purpose.is_wait, purpose.ends_frame, purpose.has_stack};
    }
    if (search->code->has_go && strchr(name, '.'))
        refusal = "is Go code, whose runtime reads return addresses";
    struct lp_hook_target *target = lp_target_at(search->targets, address, name);
    add_purpose(&target->hook.purpose, purpose);
    find_family(&target->hook.purpose, symbol->name, name);
    target->hook.refusal = target->hook.refusal ? target->hook.refusal : refusal;
    target->is_exported |= symbol->is_exported;
    target->is_local |= symbol->is_local;
}

static void add_match(void *context, struct lp_hook_choice *choice, const struct lp_function_symbol *symbol,
                      const char *name) {
    struct search *search = context;
    bool is_named_outright = choice->glob && strcmp(choice->glob, symbol->name) == 0;
    /* A part of a function of limpet's own choice is reached only from the function that it was split from. */
    if (!is_named_outright &&
        (lp_name_is_no_entry(symbol->name) || (!choice->label && lp_is_altered_clone(symbol->name))))
        return;
    choice->has_matched = true;
    lp_address_list picks = {0};
    if (symbol->is_indirect) {
        lp_machine_code_read(search->code);
        picks = lp_resolver_choices(search->code, symbol->address);
    }
    LP_VECTOR_EACH (pick, &picks)
        add_target(search, choice, symbol, *pick, name);
    if (picks.count == 0)
        add_target(search, choice, symbol, symbol->address, name);
    if (picks.count == 0 && symbol->is_indirect)
        lp_target_at(search->targets, symbol->address, name)->hook.refusal =
            "is picked at run time, in a way that cannot be followed";
    LP_VECTOR_DEINIT(&picks);
}

static void match_address(struct search *search, struct lp_hook_choice *choice) {
    const char *symbol = lp_machine_code_name(search->code, choice->address);
    lp_machine_code_read(search->code);
    const struct lp_range *function = lp_ranges_find(&search->code->functions, choice->address);
    bool is_named = symbol && function && function->start == choice->address;
    uint64_t address = choice->address;
    char *name = is_named ? lp_machine_code_folded_name(search->code, &address, NULL) : NULL;
    if (!name)
        name = is_named ? lp_readable_name(symbol) : lp_format("%s+0x%" PRIx64, search->module, choice->address);
    add_target(search, choice, &(struct lp_function_symbol){is_named ? symbol : ""}, address, name);
    choice->has_matched = true;
    free(name);
}

void lp_targets_find(struct lp_hook_targets *targets, struct lp_hook_choices *choices, struct lp_machine_code *code,
                     const char *path, bool is_executable) {
    struct search search = {targets, code, lp_path_name(path)};
    lp_choice_list by_name = {0};
    LP_VECTOR_EACH (choice, &choices->list) {
        if (!lp_choice_covers(choice, path, is_executable))
            continue;
        choice->has_met_module = true;
        if (choice->glob)
            LP_VECTOR_PUSH(&by_name, choice);
        else
            match_address(&search, choice);
    }
    lp_match_symbols(&by_name, code, search.module, (struct lp_match_taker){add_match, &search});
    LP_VECTOR_DEINIT(&by_name);
}

static int compare_addresses(const void *a, const void *b) {
    return LP_COMPARE(((const struct lp_hook_target *)a)->hook.address,
                      ((const struct lp_hook_target *)b)->hook.address);
}

static struct lp_patch_job job_for(const struct lp_planned_hook *hook, uint32_t id) {
    const struct lp_hook_purpose *purpose = &hook->purpose;
    struct lp_hook_label label = {id, lp_hook_flags(purpose), (uint16_t)(purpose->text_argument - 1)};
    if (!lp_is_recorded_as_call(purpose) && !purpose->is_detour)
        label.flags |= LP_HOOK_SKIPS_CALL;
    if (purpose->heap.action)
        label.flags |= LP_HOOK_HAS_HEAP_THUNK;
    struct lp_heap_role role = purpose->heap;
    role.follows_thunk = lp_is_recorded_as_call(purpose);
    return (struct lp_patch_job){hook->address, label, hook->refusal, .heap = role, .name = hook->name};
}

static uint32_t bundle_flags_of(const struct lp_hook_purpose *purpose) {
    return (lp_is_allocator(purpose->allocator) ? LP_BUNDLE_HAS_ALLOCATOR : 0) |
           (lp_is_recorded_as_call(purpose) ? LP_BUNDLE_RECORDS_CALLS : 0) |
           (purpose->heap.action ? LP_BUNDLE_HAS_HEAP_THUNKS : 0);
}

/* Those of an allocator that has been given up may have no purpose left. */
static void sort_and_prune(struct lp_hook_targets *targets) {
    size_t kept = 0;
    LP_VECTOR_EACH (target, &targets->list) {
        if (target->hook.refusal || target->hook.purpose.is_detour || bundle_flags_of(&target->hook.purpose))
            targets->list.items[kept++] = *target;
        else
            free(target->hook.name);
    }
    targets->list.count = kept;
    LP_VECTOR_SORT(&targets->list, compare_addresses);
    lp_map_deinit(&targets->place_of_address);
    for (size_t i = 0; i < kept; i++)
        lp_map_put(&targets->place_of_address, targets->list.items[i].hook.address, i + 1);
}

void lp_targets_patch(struct lp_hook_targets *targets, struct lp_machine_code *code, int fd, uint32_t first_id,
                      struct lp_hook_plan *plan) {
    sort_and_prune(targets);
    if (targets->list.count == 0)
        return;
    lp_machine_code_read(code);
    struct lp_patch_job *jobs = lp_allocate(targets->list.count, sizeof *jobs);
    for (uint32_t i = 0; i < targets->list.count; i++)
        jobs[i] = job_for(&targets->list.items[i].hook, first_id + i);
    lp_patch_functions(code, fd, jobs, targets->list.count, plan);
    for (size_t i = 0; i < targets->list.count; i++) {
        struct lp_planned_hook *hook = &targets->list.items[i].hook;
        hook->refusal = jobs[i].refusal;
        hook->purpose.loops_to_entry = jobs[i].loops_to_entry;
        if (!hook->refusal)
            ((struct lp_bundle *)plan->bundle)->flags |= bundle_flags_of(&hook->purpose);
    }
    free(jobs);
}

void lp_targets_deinit(struct lp_hook_targets *targets) {
    LP_VECTOR_EACH (target, &targets->list)
        free(target->hook.name);
    LP_VECTOR_DEINIT(&targets->list);
    lp_map_deinit(&targets->place_of_address);
}
