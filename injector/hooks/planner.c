#include "injector/hooks/planner.h"

#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "injector/hooks/allocators.h"

void lp_planner_deinit(struct lp_planner *planner) {
    LP_VECTOR_EACH (module, &planner->modules) {
        struct lp_hook_plan *plan = module->plan;
        for (size_t i = 0; i < plan->hook_count; i++)
            free(plan->hooks[i].name);
        free(plan->hooks);
        free(plan->bundle);
        free(plan->moved);
        free(plan);
        free(module->path);
    }
    LP_VECTOR_DEINIT(&planner->modules);
}

static bool is_chosen(const struct lp_planner *planner, const struct lp_hook_request *request) {
    LP_VECTOR_EACH (choice, &planner->choices->list)
        if (lp_choice_covers(choice, request->path, request->flags & LP_PLAN_IS_EXECUTABLE))
            return true;
    return false;
}

static void patch_again(struct lp_hook_targets *targets, struct lp_machine_code *code,
                        const struct lp_hook_request *request, struct lp_hook_plan *plan) {
    free(plan->bundle);
    free(plan->moved);
    *plan = (struct lp_hook_plan){0};
    lp_targets_patch(targets, code, request->fd, request->first_id, plan);
}

/* A late agent needs them unless the allocator's heap thunks see all its calls. */
static void add_detours(struct lp_hook_targets *targets, struct lp_machine_code *code,
                        const struct lp_hook_request *request) {
    struct lp_hook_choices detours = {0};
    lp_choose_detours(&detours);
    lp_targets_find(targets, &detours, code, request->path, request->flags & LP_PLAN_IS_EXECUTABLE);
    lp_hook_choices_deinit(&detours);
}

static void plan_module(struct lp_planner *planner, const struct lp_hook_request *request, struct lp_machine_code *code,
                        bool may_have_allocator, struct lp_hook_plan *plan) {
    struct lp_hook_targets targets = {0};
    struct lp_module_allocators allocators = {0};
    lp_targets_find(&targets, planner->choices, code, request->path, request->flags & LP_PLAN_IS_EXECUTABLE);
    if (may_have_allocator)
        lp_allocators_find(&allocators, &targets, code, request);
    lp_targets_fit_arguments(&targets, request->fd, request->path, planner->symbols);
    bool wants_detours = request->flags & LP_PLAN_DETOURS_MALLOC;
    bool covers_malloc = allocators.defines_malloc;
    if (wants_detours && !covers_malloc)
        add_detours(&targets, code, request);
    lp_targets_patch(&targets, code, request->fd, request->first_id, plan);
    if (lp_allocators_reconsider(&allocators, &targets)) {
        if (wants_detours && covers_malloc)
            add_detours(&targets, code, request);
        patch_again(&targets, code, request, plan);
    }
    lp_allocators_describe(&allocators, plan);

    plan->hooks = lp_allocate(targets.list.count, sizeof *plan->hooks);
    LP_VECTOR_EACH (target, &targets.list) {
        plan->hooks[plan->hook_count++] = target->hook;
        target->hook.name = NULL;
    }
    lp_targets_deinit(&targets);
    lp_allocators_deinit(&allocators);
}

static struct lp_planned_module *make_plan(struct lp_planner *planner, const struct lp_hook_request *request) {
    struct lp_hook_plan *plan = LP_NEW(struct lp_hook_plan);
    LP_VECTOR_PUSH(&planner->modules,
                   {lp_strdup(request->path), request->fd, request->flags & LP_PLAN_IS_EXECUTABLE, plan});
    bool may_have_allocator = lp_module_may_have_allocator(request);
    struct lp_machine_code *code = NULL;
    if (request->fd >= 0 &&
        (may_have_allocator || request->flags & LP_PLAN_DETOURS_MALLOC || is_chosen(planner, request)))
        lp_error_destroy(lp_machine_code_create(request->fd, request->path, planner->symbols, &code));
    if (code)
        plan_module(planner, request, code, may_have_allocator, plan);
    lp_machine_code_destroy(code);
    return &planner->modules.items[planner->modules.count - 1];
}

/* A program may turn out to have been started by another name, and is then planned again only if that matters. */
static bool name_matters(const struct lp_planner *planner, const struct lp_hook_request *request) {
    LP_VECTOR_EACH (choice, &planner->choices->list)
        if (choice->label && choice->module)
            return true;
    return !(request->flags & LP_PLAN_IS_EXECUTABLE);
}

static uint64_t key_of(const struct lp_planner *planner, const struct lp_hook_request *request) {
    uint64_t name = name_matters(planner, request) ? lp_text_hash(lp_path_name(request->path)) : 0;
    return (lp_os_file_identity(request->fd) ^ name) * 32 + (uint64_t)request->flags * 2 + 1;
}

static struct lp_planned_module *find_early_plan(const struct lp_planner *planner, uint64_t key) {
    LP_VECTOR_EACH (module, &planner->modules)
        if (module->early_key == key)
            return module;
    return NULL;
}

void lp_planner_plan_ahead(struct lp_planner *planner, const struct lp_hook_request *request) {
    uint64_t key = key_of(planner, request);
    pthread_mutex_lock(&planner->lock);
    if (!find_early_plan(planner, key)) {
        struct lp_planned_module *module = make_plan(planner, request);
        module->early_key = key;
        module->fd = -1;
    }
    pthread_mutex_unlock(&planner->lock);
}

static void renumber(const struct lp_hook_plan *plan, uint32_t first_id) {
    const struct lp_bundle *bundle = (const struct lp_bundle *)plan->bundle;
    for (uint32_t i = 0; bundle && i < bundle->patch_count; i++) {
        uint32_t thunk = ((const struct lp_patch *)(plan->bundle + bundle->patches))[i].thunk;
        if (thunk)
            ((struct lp_hook_label *)(plan->bundle + thunk))[-1].id += first_id;
    }
}

const struct lp_hook_plan *lp_planner_plan(void *context, const struct lp_hook_request *request) {
    struct lp_planner *planner = context;
    pthread_mutex_lock(&planner->lock);
    struct lp_planned_module *module = request->fd >= 0 ? find_early_plan(planner, key_of(planner, request)) : NULL;
    bool is_early = module && !module->is_taken;
    if (is_early)
        renumber(module->plan, request->first_id);
    else
        module = make_plan(planner, request);
    module->is_taken = true;
    module->fd = request->fd;
    free(module->path);
    module->path = lp_strdup(request->path);
    const struct lp_hook_plan *plan = module->plan;
    pthread_mutex_unlock(&planner->lock);
    return plan;
}
