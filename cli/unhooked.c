#include "cli/unhooked.h"

#include "base/units.h"
#include "injector/hooks/inlined.h"

/* A gate may name a zone that is no function. */
static bool names_instrumented_zone(const struct lp_hook_choice *choice, const struct lp_catalog *catalog) {
    LP_VECTOR_EACH (zone, &catalog->zones)
        if (zone->is_instrumented && choice->purpose.is_zone &&
            lp_choice_names(choice, lp_catalog_text(catalog, zone->name), "", 0))
            return true;
    return false;
}

/* Its names are not known yet. */
static bool has_generated_code(const struct lp_catalog *catalog) {
    LP_VECTOR_EACH (module, &catalog->modules)
        if (module->kind == LP_MODULE_GENERATED)
            return true;
    return false;
}

static void warn_of_unmatched(const struct lp_planner *planner, struct lp_catalog *catalog) {
    /* Each explanation reads the modules again. */
    enum {
        EXPLAINED_MAX = 8
    };
    size_t count = 0;
    LP_VECTOR_EACH (choice, &planner->choices->list) {
        if (choice->has_matched || !choice->label || names_instrumented_zone(choice, catalog))
            continue;
        char *message = lp_planner_explain(planner, choice, count++ < EXPLAINED_MAX);
        bool may_be_generated = has_generated_code(catalog) && !strstr(message, LP_GENERATED_CODE_REASON);
        lp_catalog_warn(catalog, 0, "no-match", "%s%s", message, may_be_generated ? "; " LP_GENERATED_CODE_REASON : "");
        free(message);
    }
}

static void warn_of_partial_zones(struct lp_catalog *catalog) {
    const char *first = NULL;
    size_t count = 0;
    LP_VECTOR_EACH (zone, &catalog->zones)
        if (!zone->refusal && lp_zone_is_partial(catalog, zone) && count++ == 0)
            first = lp_catalog_text(catalog, zone->name);
    if (count == 1)
        lp_catalog_warn(catalog, 0, "inlined", "%s is inlined at some call sites, so its count and times are partial",
                        first);
    else if (count > 1)
        lp_catalog_warn(catalog, 0, "inlined",
                        "%s and %s more are inlined at some call sites, so their counts and times are partial", first,
                        lp_show_count(count - 1).text);
}

static void warn_of_partial_pool(const struct lp_planner *planner, const struct lp_inlined_copy *copy,
                                 struct lp_catalog *catalog) {
    LP_VECTOR_EACH (choice, &planner->choices->list)
        if (lp_is_allocator(choice->purpose.allocator) && copy->host &&
            lp_choice_names(choice, copy->function, copy->path, 0))
            lp_catalog_warn(catalog, 0, "inlined", "%s is inlined at some call sites, so its pool misses those calls",
                            copy->function);
}

static void note_inlined(const struct lp_planner *planner, struct lp_catalog *catalog) {
    struct lp_inlined_copies copies =
        lp_find_inlined_copies(planner, planner->choices->list.items, planner->choices->list.count);
    LP_VECTOR_EACH (copy, &copies.list) {
        struct lp_inlined_function inlined = {.inlining = copy->inlining};
        inlined.name = lp_strings_intern(&catalog->strings, copy->function);
        inlined.path = lp_strings_intern(&catalog->strings, copy->path);
        inlined.host = lp_strings_intern(&catalog->strings, copy->host);
        inlined.source_name = lp_strings_intern(&catalog->strings, copy->source_name);
        lp_catalog_add_inlined(catalog, inlined);
        warn_of_partial_pool(planner, copy, catalog);
    }
    lp_inlined_copies_deinit(&copies);
    warn_of_partial_zones(catalog);
}

void lp_note_unhooked(void *planner, struct lp_catalog *catalog) {
    warn_of_unmatched(planner, catalog);
    note_inlined(planner, catalog);
}
