#include "profiler/analysis/diff/ledger.h"

#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/text.h"
#include "profiler/analysis/sites.h"

struct bookkeeper {
    struct lp_ledger *ledger;
    const struct lp_profile *profile;
    const struct lp_catalog *catalog;
    struct lp_sites sites;
    bool counts_leaks; /* not if the other has no scan, since sites are also paired by equal figures */
    struct lp_map other_modules, other_builds; /* sets of hashes */
    struct lp_map place_of_key;                /* in the key's listing, plus one */
};

static uint64_t hash_of_file_name(const char *path) {
    return lp_text_hash(lp_path_name(path));
}

static uint64_t hash_of_build(const char *path, const struct lp_build_id *id) {
    return XXH3_64bits_withSeed(id->bytes, id->size, hash_of_file_name(path));
}

static void note_other_modules(struct bookkeeper *keeper, const struct lp_catalog *other) {
    LP_VECTOR_EACH (module, &other->modules) {
        const char *path = lp_catalog_text(other, module->path);
        lp_map_put(&keeper->other_modules, hash_of_file_name(path), true);
        if (module->build_id.size > 0)
            lp_map_put(&keeper->other_builds, hash_of_build(path, &module->build_id), true);
    }
}

static struct lp_ledger_entry describe(const struct bookkeeper *keeper, struct lp_location location, uint32_t module) {
    const struct lp_module *binary = &keeper->catalog->modules.items[module];
    struct lp_ledger_entry entry = {.name = lp_catalog_text(keeper->catalog, location.function),
                                    .module = lp_catalog_text(keeper->catalog, binary->path),
                                    .file = lp_catalog_text(keeper->catalog, location.file)};
    entry.shares_module = lp_map_get(&keeper->other_modules, hash_of_file_name(entry.module));
    entry.shares_build = lp_map_get(&keeper->other_builds, hash_of_build(entry.module, &binary->build_id));
    return entry;
}

static struct lp_ledger_entry describe_site(const struct bookkeeper *keeper, struct lp_site site) {
    struct lp_ledger_entry entry = site.location ? describe(keeper, *site.location, site.callers.module)
                                                 : describe(keeper, (struct lp_location){0}, 0);
    /* In another build, the same address is other code. */
    if (!*entry.name || (!entry.shares_build && lp_name_is_address(entry.name)))
        entry.name = "[unnamed]";
    return entry;
}

/* The result lasts until the next call. */
static struct lp_ledger_entry *enter(struct bookkeeper *keeper, enum lp_listing listing, struct lp_ledger_entry entry) {
    lp_ledger_entries *entries = &keeper->ledger->listings[listing];
    uint64_t file = listing == LP_LISTING_HEAP_SITES ? hash_of_file_name(entry.file) : 0;
    uint64_t parts[] = {listing,   lp_text_hash(entry.name), entry.kind, hash_of_file_name(entry.module), file,
                        entry.line};
    uint64_t key = XXH3_64bits(parts, sizeof parts), place = lp_map_get(&keeper->place_of_key, key);
    if (!place) {
        LP_VECTOR_PUSH(entries, entry);
        lp_map_put(&keeper->place_of_key, key, place = entries->count);
    }
    struct lp_ledger_entry *entered = &entries->items[place - 1];
    if (strcmp(lp_path_name(entered->file), lp_path_name(entry.file)) != 0)
        entered->file = "";
    return entered;
}

static void add(struct lp_figures *sum, const struct lp_figures *more) {
    for (size_t figure = 0; figure < LP_FIGURE_COUNT; figure++)
        sum->of[figure] += more->of[figure];
    sum->allocations_variance += more->allocations_variance;
}

static void count_heap(struct bookkeeper *keeper, const struct lp_stack_costs *stack) {
    const uint64_t *costs = stack->costs.of;
    struct lp_figures figures = {{
        [LP_FIGURE_ALLOCATIONS] = costs[LP_METRIC_ALLOCATIONS],
        [LP_FIGURE_ALLOCATED_BYTES] = costs[LP_METRIC_ALLOCATED_BYTES],
        [LP_FIGURE_PEAK_BYTES] = costs[LP_METRIC_PEAK_BYTES],
        [LP_FIGURE_UNFREED_BYTES] = costs[LP_METRIC_UNFREED_BYTES],
        [LP_FIGURE_LEAKED_BYTES] = keeper->counts_leaks ? costs[LP_METRIC_LEAKED_BYTES] : 0,
    }};
    figures.allocations_variance = costs[LP_METRIC_ALLOCATIONS_VARIANCE];
    if (memcmp(&figures, &(struct lp_figures){0}, sizeof figures) == 0)
        return;
    struct lp_site site = lp_sites_find(&keeper->sites, stack->stack);
    struct lp_ledger_entry entry = describe_site(keeper, site);
    add(&enter(keeper, LP_LISTING_HEAP_FUNCTIONS, entry)->figures, &figures);
    entry.line = site.location ? site.location->line : 0;
    add(&enter(keeper, LP_LISTING_HEAP_SITES, entry)->figures, &figures);
    add(&keeper->ledger->totals, &figures);
}

static void count_cpu(struct bookkeeper *keeper, const struct lp_stack_costs *stack) {
    uint64_t time = stack->costs.of[LP_METRIC_CPU];
    if (time == 0)
        return;
    struct lp_site site = lp_innermost_site(keeper->catalog, stack->stack);
    enter(keeper, LP_LISTING_CPU_FUNCTIONS, describe_site(keeper, site))->figures.of[LP_FIGURE_CPU_SELF] += time;
    for (; site.location; site = lp_calling_site(site)) {
        if (lp_sites_role(&keeper->sites, site.location, site.callers.module) == LP_ROLE_START_UP)
            continue;
        struct lp_ledger_entry *entry = enter(keeper, LP_LISTING_CPU_FUNCTIONS, describe_site(keeper, site));
        if (entry->last_stack_counted != stack->stack)
            entry->figures.of[LP_FIGURE_CPU_TOTAL] += time;
        entry->last_stack_counted = stack->stack;
    }
    add(&keeper->ledger->totals, &(struct lp_figures){{[LP_FIGURE_CPU_SELF] = time, [LP_FIGURE_CPU_TOTAL] = time}});
}

static void count_zone(struct bookkeeper *keeper, size_t id) {
    const struct lp_zone *zone = &keeper->catalog->zones.items[id];
    if (zone->refusal)
        return;
    struct lp_ledger_entry *entry =
        enter(keeper, LP_LISTING_ZONES, describe(keeper, (struct lp_location){zone->name}, zone->module));
    const struct lp_zone_profile *zones = &keeper->profile->zones;
    const struct lp_zone_figures *entered = id < zones->zones.count ? zones->zones.items[id] : NULL;
    if (!entered)
        return;
    entry->figures.of[LP_FIGURE_ZONE_CALLS] += entered->calls.durations.count;
    entry->figures.of[LP_FIGURE_ZONE_TIME] += entered->total;
    keeper->ledger->totals.of[LP_FIGURE_ZONE_CALLS] += entered->calls.durations.count;
    keeper->ledger->totals.of[LP_FIGURE_ZONE_TIME] += entered->self;
}

/* Unlike lp_lock_name(), this leaves out the address and the line, which change by themselves. */
static struct lp_ledger_entry describe_lock(struct bookkeeper *keeper, const struct lp_lock *lock) {
    struct lp_ledger_entry entry = describe_site(keeper, lp_sites_find(&keeper->sites, lock->stack));
    entry.kind = lock->kind;
    if (lock->home == LP_LOCK_IN_BLOCK) {
        struct lp_strings *names = &keeper->ledger->made_names;
        char *name = lp_format("allocated in %s", entry.name);
        entry.name = lp_strings_get(names, lp_strings_intern(names, name));
        free(name);
    }
    return entry;
}

static void count_lock(struct bookkeeper *keeper, size_t id) {
    const struct lp_lock *lock = &keeper->catalog->locks.items[id];
    if (!lp_lock_is_contended(lock->kind))
        return;
    LP_VECTOR_EACH (waiter, &keeper->profile->locks.locks.items[id].waiters.list) {
        struct lp_figures figures = {{[LP_FIGURE_LOCK_WAITS] = waiter->waits, [LP_FIGURE_LOCK_TIME] = waiter->time}};
        struct lp_ledger_entry function = describe_site(keeper, lp_sites_find(&keeper->sites, waiter->stack));
        add(&enter(keeper, LP_LISTING_LOCK_FUNCTIONS, function)->figures, &figures);
        add(&enter(keeper, LP_LISTING_LOCKS, describe_lock(keeper, lock))->figures, &figures);
        add(&keeper->ledger->totals, &figures);
    }
}

/* A timer may fire less often than it was asked to. */
static uint64_t sample_weight(const struct lp_profile *profile) {
    uint64_t time = 0, samples = profile->total.of[LP_METRIC_SAMPLES];
    LP_VECTOR_EACH (stack, &profile->stacks)
        time += stack->costs.of[LP_METRIC_SAMPLES] ? stack->costs.of[LP_METRIC_CPU] : 0;
    return LP_MAX(profile->catalog->recording.sample_period, samples ? time / samples : 0);
}

void lp_ledger_init(struct lp_ledger *ledger, const struct lp_profile *profile, const struct lp_catalog *other) {
    *ledger = (struct lp_ledger){.sample_weight = sample_weight(profile)};
    struct bookkeeper keeper = {ledger, profile, profile->catalog, {profile->catalog}, other->recording.scans_leaks};
    note_other_modules(&keeper, other);
    LP_VECTOR_EACH (stack, &profile->stacks) {
        count_heap(&keeper, stack);
        count_cpu(&keeper, stack);
    }
    for (size_t id = 1; id < profile->catalog->zones.count; id++)
        count_zone(&keeper, id);
    for (size_t id = 1; id < profile->locks.locks.count; id++)
        count_lock(&keeper, id);
    lp_sites_deinit(&keeper.sites);
    lp_map_deinit(&keeper.other_modules);
    lp_map_deinit(&keeper.other_builds);
    lp_map_deinit(&keeper.place_of_key);
}

void lp_ledger_deinit(struct lp_ledger *ledger) {
    for (size_t listing = 0; listing < LP_LISTING_COUNT; listing++)
        LP_VECTOR_DEINIT(&ledger->listings[listing]);
    lp_strings_deinit(&ledger->made_names);
}
