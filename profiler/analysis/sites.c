#include "profiler/analysis/sites.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"

void lp_sites_deinit(struct lp_sites *sites) {
    LP_VECTOR_DEINIT(&sites->roles);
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

/* Where nothing but the standard library is behind an allocation, the site is in that. */
struct lp_site lp_sites_find(struct lp_sites *sites, uint32_t stack) {
    struct lp_site innermost = lp_innermost_site(sites->catalog, stack), in_library = {0};
    for (struct lp_site site = innermost; site.location; site = lp_calling_site(site)) {
        enum lp_role role = role_of(sites, &site);
        if (role == LP_ROLE_START_UP)
            continue;
        if (role == LP_ROLE_STANDARD && !in_library.location)
            in_library = site;
        if (role != LP_ROLE_STANDARD && !is_inside_wrapper(sites, site))
            return site;
    }
    return in_library.location ? in_library : innermost;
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
