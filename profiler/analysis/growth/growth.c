#include "profiler/analysis/growth/growth.h"

#include "profiler/analysis/growth/rise.h"
#include "profiler/event/estimates.h"

struct stack_floors {
    uint32_t stack;
    uint64_t *floors;
};

struct lp_waiting_trend {
    uint32_t process;
    bool has_exited;
    uint64_t step, count;
    size_t frame_count; /* of the catalog, as the process ended */
    LP_VECTOR(struct stack_floors) stacks;
};

static void release(struct lp_waiting_trend *trend) {
    LP_VECTOR_EACH (stack, &trend->stacks)
        free(stack->floors);
    LP_VECTOR_DEINIT(&trend->stacks);
}

static uint64_t key_of_site(struct lp_sites *finder, uint32_t stack) {
    struct lp_site site = lp_sites_find(finder, stack);
    return lp_site_key(&site);
}

/* Until the site is judged, its `bytes` are the gain of its chosen stack. */
static void add_stack(struct lp_growing_site *site, const struct stack_floors *stack) {
    uint64_t highest = 0;
    for (size_t i = 0; i < site->count; i++) {
        site->floors[i] += stack->floors[i];
        highest = i >= site->count / 2 ? LP_MAX(highest, stack->floors[i]) : 0;
    }
    uint64_t gain = highest - stack->floors[site->count / 2];
    if (gain > 0)
        LP_VECTOR_PUSH(&site->gains, {stack->stack, gain});
    if (gain >= site->bytes) {
        site->bytes = gain;
        site->stack = stack->stack;
    }
}

static void judge(struct lp_growth *growth, const struct lp_waiting_trend *trend) {
    LP_VECTOR(struct lp_growing_site) sites = {0};
    struct lp_map place_of_site = {0};
    LP_VECTOR_EACH (stack, &trend->stacks) {
        uint64_t key = key_of_site(&growth->finder, stack->stack), place = lp_map_get(&place_of_site, key);
        if (!place) {
            LP_VECTOR_PUSH(&sites, {trend->process, .step = trend->step, trend->count});
            lp_map_put(&place_of_site, key, place = sites.count);
        }
        add_stack(&sites.items[place - 1], stack);
    }
    LP_VECTOR_EACH (site, &sites) {
        struct lp_rise rise = lp_find_rise(site->floors, site->count, trend->has_exited);
        site->bytes = rise.bytes;
        site->time = rise.steps * site->step;
        site->count = rise.count;
        /* Where blocks come and go, all that is live has been sampled anew. */
        uint64_t uncertain = rise.has_fallen ? 2 * site->floors[rise.count - 1] : rise.bytes;
        if (rise.bytes > 0 && rise.bytes > lp_error_of_bytes(growth->heap_interval, uncertain))
            LP_VECTOR_PUSH(&growth->sites, *site);
        else
            LP_VECTOR_DEINIT(&site->gains);
    }
    LP_VECTOR_DEINIT(&sites);
    lp_map_deinit(&place_of_site);
}

static void judge_named(struct lp_growth *growth) {
    for (; growth->first_waiting < growth->waiting.count; growth->first_waiting++) {
        struct lp_waiting_trend *trend = &growth->waiting.items[growth->first_waiting];
        if (trend->frame_count > growth->frames_named)
            return;
        judge(growth, trend);
        release(trend);
    }
    growth->waiting.count = growth->first_waiting = 0;
}

void lp_growth_add(struct lp_growth *growth, uint32_t process, struct lp_trend *trend, bool has_exited) {
    const struct lp_catalog *catalog = growth->finder.catalog = trend->catalog;
    if (trend->count < LP_RISE_STEPS_MIN)
        return;
    growth->has_judged = true;
    growth->frames_named = lp_catalog_count_named(catalog, growth->frames_named, catalog->frames.count);
    judge_named(growth);

    struct lp_waiting_trend waiting = {process, has_exited, trend->step, trend->count, catalog->frames.count};
    for (size_t place = 0; place < trend->levels.count; place++) {
        struct lp_level *level = &trend->levels.items[place];
        if (level->floors)
            LP_VECTOR_PUSH(&waiting.stacks, {trend->heap->tallies.items[place].stack, level->floors});
        level->floors = NULL;
    }
    LP_VECTOR_PUSH(&growth->waiting, waiting);
}

static int compare_sites(const void *a, const void *b) {
    const struct lp_growing_site *first = a, *second = b;
    int order = LP_COMPARE(second->bytes, first->bytes);
    return order ? order : LP_COMPARE(lp_pair(first->process, first->stack), lp_pair(second->process, second->stack));
}

void lp_growth_finish(struct lp_growth *growth) {
    growth->frames_named = SIZE_MAX;
    judge_named(growth);
    LP_VECTOR_SORT(&growth->sites, compare_sites);
}

void lp_growth_deinit(struct lp_growth *growth) {
    LP_VECTOR_EACH (trend, &growth->waiting)
        release(trend);
    LP_VECTOR_DEINIT(&growth->waiting);
    LP_VECTOR_EACH (site, &growth->sites)
        LP_VECTOR_DEINIT(&site->gains);
    LP_VECTOR_DEINIT(&growth->sites);
    lp_sites_deinit(&growth->finder);
}
