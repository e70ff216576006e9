#include "profiler/collect/memory/recogniser.h"

#include <string.h>

#include "base/memory.h"

struct lp_module_search {
    struct lp_task task;
    int fd;
    char *path;
    bool is_full;
    lp_runtimes found;
};

static void search_module(struct lp_task *task) {
    struct lp_module_search *search = (struct lp_module_search *)task;
    search->found = lp_find_runtimes(search->fd, search->path, search->is_full);
}

static bool needs_full_search(const struct lp_module_use *use) {
    return use->largest_mapping >= LP_RUNTIME_MAPPING_MIN;
}

static size_t index_of_search(const struct lp_module_use *use) {
    return 2 * (size_t)use->module + needs_full_search(use);
}

static struct lp_module_use *use_of(lp_module_uses *uses, uint32_t module) {
    LP_VECTOR_EACH (use, uses)
        if (use->module == module)
            return use;
    LP_VECTOR_PUSH(uses, {.module = module});
    return &uses->items[uses->count - 1];
}

void lp_recogniser_note(struct lp_recogniser *recogniser, const struct lp_code_index *code, lp_module_uses *uses,
                        const struct lp_mapping *module, uint64_t mapping_size) {
    const struct lp_module *entry = &code->catalog->modules.items[module->module];
    if (module->is_agent || entry->kind != LP_MODULE_FILE)
        return;
    struct lp_module_use *use = use_of(uses, module->module);
    use->largest_mapping = LP_MAX(use->largest_mapping, mapping_size);
    if (module->plan)
        use->plan = module->plan;

    size_t index = index_of_search(use);
    LP_VECTOR_EXTEND(&recogniser->searches, index + 1);
    if (recogniser->searches.items[index])
        return;
    struct lp_module_search *search = recogniser->searches.items[index] = LP_NEW(struct lp_module_search);
    search->task.run = search_module;
    search->fd = code->files.items[module->module].fd;
    search->path = lp_strdup(lp_catalog_text(code->catalog, entry->path));
    search->is_full = needs_full_search(use);
    lp_worker_add(&recogniser->worker, &search->task);
}

/* By its own names, as the module's malloc, or as the user has described it. */
static bool is_hooked(const struct lp_runtime *allocator, const struct lp_hook_plan *plan) {
    if (!plan)
        return false;
    for (size_t i = 0; i < plan->allocator_count; i++)
        if (strcmp(plan->allocators[i], allocator->name) == 0)
            return true;
    for (const struct lp_planned_hook *hook = plan->hooks; hook < plan->hooks + plan->hook_count; hook++) {
        const struct lp_hook_purpose *purpose = &hook->purpose;
        bool is_described = purpose->allocator.size && purpose->allocator.pool == LP_POOL_HEAP;
        if (!hook->refusal && (is_described || purpose->is_detour))
            return true;
    }
    return plan->covers_malloc;
}

static const struct lp_runtime *first_in_use(const lp_runtimes *runtimes, const struct lp_module_use *use) {
    LP_VECTOR_EACH (runtime, runtimes)
        if (use->largest_mapping >= runtime->least_mapping && !(runtime->is_allocator && is_hooked(runtime, use->plan)))
            return runtime;
    return NULL;
}

struct lp_recognition lp_recognise(const struct lp_recogniser *recogniser, const lp_module_uses *uses) {
    struct lp_recognition result = {.is_final = true};
    LP_VECTOR_EACH (use, uses) {
        const struct lp_module_search *search = recogniser->searches.items[index_of_search(use)];
        if (!search->task.is_done)
            result.is_final = false;
        else if (!result.runtime && (result.runtime = first_in_use(&search->found, use)))
            result.path = search->path;
    }
    return result;
}

void lp_recogniser_deinit(struct lp_recogniser *recogniser) {
    LP_VECTOR_EACH (search, &recogniser->searches) {
        if (!*search)
            continue;
        LP_VECTOR_DEINIT(&(*search)->found);
        free((*search)->path);
        free(*search);
    }
    LP_VECTOR_DEINIT(&recogniser->searches);
}
