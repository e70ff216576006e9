#include "profiler/check/losses.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/short_names.h"

/* An address changes with each build. The names in a system's library change with its version, and with whether its
 * debug files are installed. A template's arguments may hold the line of a lambda. */
char *lp_stable_name(const struct lp_catalog *catalog, struct lp_site site) {
    static const char *const system_libraries[] = {"/usr/lib*.so*", "/lib*.so*", NULL};
    if (!site.location)
        return lp_strdup("?");
    const char *function = lp_catalog_text(catalog, site.location->function);
    const char *path = lp_catalog_text(catalog, catalog->modules.items[site.callers.module].path);
    if (!lp_name_is_address(function) && !lp_glob_matches_any(system_libraries, path))
        return lp_without_template_arguments(function);
    const char *name = lp_path_name(path), *version = strstr(name, ".so.");
    return lp_memdup(name, version ? (size_t)(version - name) + strlen(".so") : strlen(name));
}

/* Each function comes once, so the depth of a recursion does not matter. A hash stands for the outer ones. */
char *lp_leak_signature(struct lp_sites *sites, uint32_t stack) {
    enum {
        NAMES_SHOWN = 8
    };
    struct lp_strings names = {0};
    for (struct lp_site site = lp_sites_find(sites, stack); site.location; site = lp_own_caller(sites, site)) {
        char *name = lp_stable_name(sites->catalog, site);
        lp_strings_intern(&names, name);
        free(name);
    }
    struct lp_buffer text = {0};
    uint64_t hash = 0;
    lp_buffer_put_text(&text, names.texts.count ? "" : "?");
    for (size_t i = 0; i < names.texts.count; i++) {
        const char *name = names.texts.items[i];
        if (i < NAMES_SHOWN) {
            lp_buffer_put_text(&text, i ? " < " : "");
            lp_buffer_put_text(&text, name);
        } else {
            hash = XXH3_64bits_withSeed(name, strlen(name), hash);
        }
    }
    char *shown = lp_buffer_take_text(&text);
    char *signature = hash ? lp_format("%s < #%08" PRIx32, shown, (uint32_t)hash) : lp_strdup(shown);
    free(shown);
    lp_strings_deinit(&names);
    return signature;
}
