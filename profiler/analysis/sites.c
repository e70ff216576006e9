#include "profiler/analysis/sites.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/text.h"

void lp_sites_deinit(struct lp_sites *sites) {
    LP_VECTOR_DEINIT(&sites->roles);
    lp_map_deinit(&sites->hash_of_file);
}

struct lp_site lp_calling_site(struct lp_site site) {
    site.callee = site.location ? site.location->function : 0;
    site.location = lp_stack_next(&site.callers);
    return site;
}

struct lp_site lp_innermost_site(const struct lp_catalog *catalog, uint32_t stack) {
    return lp_calling_site((struct lp_site){.callers = lp_stack_cursor(catalog, stack)});
}

enum lp_role lp_sites_role(struct lp_sites *sites, const struct lp_location *location, uint32_t module) {
    const struct lp_catalog *catalog = sites->catalog;
    LP_VECTOR_EXTEND(&sites->roles, catalog->locations.count);
    uint8_t *role = &sites->roles.items[location - catalog->locations.items];
    if (!*role && module == 0)
        *role = LP_ROLE_START_UP; /* a marker */
    if (!*role)
        *role =
            (uint8_t)lp_role_of(lp_catalog_text(catalog, location->function), lp_catalog_text(catalog, location->file),
                                lp_catalog_text(catalog, catalog->modules.items[module].path));
    return *role;
}

static enum lp_role role_of(struct lp_sites *sites, const struct lp_site *site) {
    return lp_sites_role(sites, site->location, site->callers.module);
}

/* Stripped code just inside a wrapper is taken for a part of it. */
static bool is_inside_wrapper(struct lp_sites *sites, struct lp_site site) {
    for (int steps = 0; steps < 2 && site.location && role_of(sites, &site) == LP_ROLE_UNNAMED; steps++)
        site = lp_calling_site(site);
    return site.location && role_of(sites, &site) == LP_ROLE_WRAPPER;
}

static bool is_forwarder(const struct lp_catalog *catalog, const struct lp_site *site) {
    return catalog->frames.items[catalog->stacks.items[site->callers.stack].frame].extent.is_forwarder;
}

static bool works_for_container(struct lp_sites *sites, struct lp_site site) {
    for (; site.location; site = lp_calling_site(site)) {
        enum lp_role role = role_of(sites, &site);
        if (role != LP_ROLE_LIBRARY && role != LP_ROLE_STANDARD && role != LP_ROLE_WRAPPER)
            return role == LP_ROLE_CONTAINER;
    }
    return false;
}

/* A container's function often ends with a jump to one without a name, and then only that is on the stack. */
static bool is_library_code(struct lp_sites *sites, struct lp_site site) {
    enum lp_role role = role_of(sites, &site);
    if (role != LP_ROLE_LIBRARY)
        return role == LP_ROLE_STANDARD || role == LP_ROLE_CONTAINER;
    return lp_name_is_address(lp_catalog_text(sites->catalog, site.location->function)) ||
           works_for_container(sites, site);
}

/* Where nothing but a library is behind an allocation, the site is in that. */
struct lp_site lp_sites_find(struct lp_sites *sites, uint32_t stack) {
    struct lp_site innermost = lp_innermost_site(sites->catalog, stack), in_library = {0};
    for (struct lp_site site = innermost; site.location; site = lp_calling_site(site)) {
        if (role_of(sites, &site) == LP_ROLE_START_UP)
            continue;
        if (is_library_code(sites, site))
            in_library = in_library.location ? in_library : site;
        else if (!is_forwarder(sites->catalog, &site) && !is_inside_wrapper(sites, site))
            return site;
    }
    return in_library.location ? in_library : innermost;
}

struct lp_site lp_own_caller(struct lp_sites *sites, struct lp_site site) {
    do
        site = lp_calling_site(site);
    while (site.location && (role_of(sites, &site) == LP_ROLE_START_UP || is_library_code(sites, site)));
    return site;
}

uint64_t lp_site_key(const struct lp_site *site) {
    if (!site->location)
        return 0;
    uint32_t parts[] = {site->callers.module, site->location->function, site->location->file, site->location->line};
    return XXH3_64bits(parts, sizeof parts);
}

uint64_t lp_source_key(struct lp_sites *sites, const struct lp_site *site) {
    const struct lp_location *location = site->location;
    if (!location || !location->file || !location->line)
        return lp_site_key(site);
    uint64_t hash = lp_map_get(&sites->hash_of_file, location->file);
    if (!hash) {
        char *path = lp_path_normalise(lp_catalog_text(sites->catalog, location->file));
        lp_map_put(&sites->hash_of_file, location->file, hash = lp_text_hash(path) | 1);
        free(path);
    }
    return hash + location->line;
}

char *lp_lock_name(struct lp_sites *sites, uint32_t lock) {
    const struct lp_catalog *catalog = sites->catalog;
    const struct lp_lock *entry = &catalog->locks.items[lock];
    const struct lp_location *location = lp_sites_find(sites, entry->stack).location;
    if (entry->kind == LP_LOCK_JOIN)
        return lp_strdup("the end of a thread");
    if (entry->name)
        return lp_strdup(lp_catalog_text(catalog, entry->name));
    if (entry->home == LP_LOCK_ELSEWHERE || !location)
        return lp_format("0x%" PRIx64, entry->address);
    const char *function = lp_catalog_text(catalog, location->function);
    if (entry->home == LP_LOCK_IN_MODULE)
        return lp_strdup(function);
    const char *verb = entry->home == LP_LOCK_ANNOUNCED ? "announced" : "allocated";
    if (!location->line)
        return lp_format("%s in %s", verb, function);
    return lp_format("%s in %s (%s:%u)", verb, function, lp_path_name(lp_catalog_text(catalog, location->file)),
                     location->line);
}
