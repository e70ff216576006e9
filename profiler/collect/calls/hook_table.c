#include "profiler/collect/calls/hook_table.h"

#include "base/text.h"

enum {
    REFUSALS_NAMED = 12
};

static uint32_t zone_of(struct lp_hook_table *table, struct lp_catalog *catalog, struct lp_zone zone) {
    uint64_t key = lp_pair(zone.module << 1 | (zone.refusal != 0), zone.name),
             id = lp_map_get(&table->zone_of_name, key);
    if (!id) {
        lp_map_put(&table->zone_of_name, key, id = catalog->zones.count);
        LP_VECTOR_PUSH(&catalog->zones, zone);
    }
    return (uint32_t)id;
}

static void warn_of_refusal(struct lp_hook_table *table, struct lp_catalog *catalog, const struct lp_planned_hook *hook,
                            uint32_t module, uint32_t process) {
    const char *path = lp_catalog_text(catalog, catalog->modules.items[module].path);
    bool has_hooked_twin =
        lp_map_get(&table->zone_of_name, lp_pair(module << 1, lp_strings_intern(&catalog->strings, hook->name)));
    if (++table->refusals <= REFUSALS_NAMED)
        lp_catalog_warn(catalog, process, "not-hooked", "%s%s in %s is not hooked: it %s",
                        has_hooked_twin ? "a variant of " : "", hook->name, lp_path_name(path), hook->refusal);
    else
        lp_catalog_warn(catalog, process, "not-hooked",
                        "more functions are not hooked; 'limpet functions %s' lists them", path);
}

static bool is_missed(const struct lp_planned_hook *hook) {
    return hook->refusal && !hook->purpose.is_detour && !hook->is_optional;
}

static void add_hooks(struct lp_hook_table *table, struct lp_catalog *catalog, const struct lp_hook_plan *plan,
                      uint32_t module, uint32_t process) {
    for (size_t i = 0; i < plan->hook_count; i++) {
        const struct lp_planned_hook *hook = &plan->hooks[i];
        uint32_t zone = 0;
        if (hook->purpose.is_zone || is_missed(hook)) {
            uint32_t name = lp_strings_intern(&catalog->strings, hook->name);
            uint32_t refusal = lp_strings_intern(&catalog->strings, hook->refusal);
            zone = zone_of(table, catalog, (struct lp_zone){name, module, refusal, hook->purpose.is_wait});
        }
        struct lp_hook_purpose purpose = hook->purpose;
        bool has_details = lp_hook_flags(&purpose) != 0;
        LP_VECTOR_PUSH(&table->hooks, {purpose, zone, has_details, .new_entry = zone ? hook->address : 0});
    }
    for (size_t i = 0; i < plan->hook_count; i++)
        if (is_missed(&plan->hooks[i]))
            warn_of_refusal(table, catalog, &plan->hooks[i], module, process);
}

const struct lp_hook_plan *lp_hook_table_plan(struct lp_hook_table *table, struct lp_code_index *code, uint32_t module,
                                              uint32_t flags, uint32_t process) {
    static const struct lp_hook_plan NOTHING = {0};
    const struct lp_hook_plan *plan = lp_map_get_pointer(&table->plan_of_module, lp_pair(module, flags));
    const struct lp_module *entry = &code->catalog->modules.items[module];
    if (plan || !table->planner.plan || entry->kind != LP_MODULE_FILE)
        return plan ? plan : &NOTHING;
    struct lp_hook_request request = {code->files.items[module].fd, lp_catalog_text(code->catalog, entry->path), flags,
                                      (uint32_t)table->hooks.count};
    plan = table->planner.plan(table->planner.context, &request);
    lp_map_put_pointer(&table->plan_of_module, lp_pair(module, flags), plan);
    add_hooks(table, code->catalog, plan, module, process);
    return plan;
}

void lp_hook_meet(struct lp_hook *hook, struct lp_code_index *code) {
    const struct lp_hook_purpose *purpose = &hook->purpose;
    struct lp_zone *zone = &code->catalog->zones.items[hook->zone];
    if (!zone->entry) {
        zone->entry = lp_code_index_frame(code, zone->module, hook->new_entry);
        LP_VECTOR_PUSH(&code->catalog->called_zones, hook->zone);
    }
    hook->new_entry = 0;
    hook->is_plain = !hook->has_details && !purpose->ends_frame && !purpose->is_part && !purpose->result_type;
}

void lp_hook_table_deinit(struct lp_hook_table *table) {
    LP_VECTOR_DEINIT(&table->hooks);
    lp_map_deinit(&table->plan_of_module);
    lp_map_deinit(&table->zone_of_name);
}
