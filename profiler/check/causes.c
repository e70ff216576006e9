/* Groups the offences by the line that is to blame, since one mistake often fails many tests. */
#include <string.h>

#include "profiler/check/verdict.h"

struct lp_site lp_culprit_site(struct lp_sites *sites, const struct lp_culprit *culprit) {
    const struct lp_catalog *catalog = sites->catalog;
    const struct lp_frame *entry = &catalog->frames.items[culprit->frame];
    if (!culprit->frame || entry->location_count == 0)
        return lp_sites_find(sites, culprit->stack);
    struct lp_site site = {&catalog->locations.items[entry->first_location + entry->location_count - 1],
                           lp_stack_cursor(catalog, culprit->stack)};
    site.callers.module = entry->module;
    return site;
}

void lp_add_culprit_paths(struct lp_sites *sites, const struct lp_culprit *culprit, lp_call_paths *paths) {
    if (culprit->stacks.count == 0)
        LP_VECTOR_PUSH(paths, {lp_culprit_site(sites, culprit), culprit->blame.amount});
    LP_VECTOR_EACH (each, &culprit->stacks)
        LP_VECTOR_PUSH(paths, {lp_sites_find(sites, each->stack), each->amount});
}

static struct lp_effect *effect_of(struct lp_cause *cause, const struct lp_offence *offence) {
    LP_VECTOR_EACH (effect, &cause->effects)
        if (effect->gate == offence->gate && (!offence->zone || strcmp(effect->zone, offence->zone) == 0))
            return effect;
    LP_VECTOR_PUSH(&cause->effects, {offence->gate, offence->zone});
    return &cause->effects.items[cause->effects.count - 1];
}

static void add_culprit(struct lp_verdict *verdict, struct lp_cause *cause, struct lp_finding finding,
                        const struct lp_culprit *culprit) {
    struct lp_effect *effect = effect_of(cause, finding.offence);
    size_t count = effect->findings.count;
    if (count == 0 || effect->findings.items[count - 1].result != finding.result)
        LP_VECTOR_PUSH(&effect->findings, finding);
    struct lp_finding *own = &effect->findings.items[effect->findings.count - 1];
    if (own->offence != finding.offence)
        return; /* a second limit of the same gate */
    lp_blame_add(effect->gate, &own->blame, &culprit->blame);
    lp_blame_add(effect->gate, &effect->blame, &culprit->blame);
    lp_add_culprit_paths(&verdict->sites, culprit, &effect->paths);
    if (cause->tests.count == 0 || cause->tests.items[cause->tests.count - 1] != finding.result->test)
        LP_VECTOR_PUSH(&cause->tests, finding.result->test);
}

static void group_culprits(struct lp_verdict *verdict) {
    struct lp_map index_of_site = {0}; /* plus one */
    LP_VECTOR_EACH (result, &verdict->results) {
        LP_VECTOR_EACH (offence, &result->offences) {
            LP_VECTOR_EACH (culprit, &offence->culprits) {
                if (culprit->is_minor)
                    continue;
                struct lp_site site = lp_culprit_site(&verdict->sites, culprit);
                uint64_t key = lp_source_key(&verdict->sites, &site), index = lp_map_get(&index_of_site, key);
                if (!index) {
                    LP_VECTOR_PUSH(&verdict->causes, {site});
                    lp_map_put(&index_of_site, key, index = verdict->causes.count);
                }
                add_culprit(verdict, &verdict->causes.items[index - 1], (struct lp_finding){result, offence}, culprit);
            }
        }
    }
    lp_map_deinit(&index_of_site);
}

static int compare_blames(const struct lp_blame *first, const struct lp_blame *second) {
    int order = LP_COMPARE(second->growth, first->growth);
    return order ? order : LP_COMPARE(second->amount, first->amount);
}

static int compare_findings(const void *a, const void *b) {
    const struct lp_finding *first = a, *second = b;
    int order = compare_blames(&first->blame, &second->blame);
    return order ? order : strcmp(first->result->test->name, second->result->test->name);
}

static int compare_effects(const void *a, const void *b) {
    const struct lp_effect *first = a, *second = b;
    int order = LP_COMPARE(first->gate, second->gate);
    return order || !first->zone ? order : strcmp(first->zone, second->zone);
}

static int compare_causes(const void *a, const void *b) {
    const struct lp_cause *first = a, *second = b;
    int order = LP_COMPARE(second->tests.count, first->tests.count);
    order = order ? order : compare_effects(first->effects.items, second->effects.items);
    order = order ? order : compare_blames(&first->effects.items->blame, &second->effects.items->blame);
    order = order ? order : strcmp(first->tests.items[0]->name, second->tests.items[0]->name);
    return order ? order : LP_COMPARE(first->site.callers.stack, second->site.callers.stack);
}

static void find_repository(struct lp_verdict *verdict) {
    struct lp_strings files = {0};
    LP_VECTOR_EACH (cause, &verdict->causes)
        for (struct lp_site site = cause->site; site.location; site = lp_own_caller(&verdict->sites, site))
            lp_strings_intern(&files, lp_catalog_text(verdict->sites.catalog, site.location->file));
    lp_repository_init(&verdict->repository, &files);
    lp_strings_deinit(&files);
}

void lp_find_causes(struct lp_verdict *verdict) {
    group_culprits(verdict);
    LP_VECTOR_EACH (cause, &verdict->causes) {
        LP_VECTOR_EACH (effect, &cause->effects)
            LP_VECTOR_SORT(&effect->findings, compare_findings);
        LP_VECTOR_SORT(&cause->effects, compare_effects);
    }
    LP_VECTOR_SORT(&verdict->causes, compare_causes);
    if (verdict->causes.count > 0)
        find_repository(verdict);
}

void lp_cause_deinit(struct lp_cause *cause) {
    LP_VECTOR_EACH (effect, &cause->effects) {
        LP_VECTOR_DEINIT(&effect->findings);
        LP_VECTOR_DEINIT(&effect->paths);
    }
    LP_VECTOR_DEINIT(&cause->effects);
    LP_VECTOR_DEINIT(&cause->tests);
}
