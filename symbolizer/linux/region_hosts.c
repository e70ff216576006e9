#include "symbolizer/linux/region_hosts.h"

#include <dwarf.h>
#include <string.h>

#include "base/memory.h"
#include "symbolizer/short_names.h"

struct host {
    char *name; /* or NULL */
    int line;
    bool is_ambiguous;
};

/* Each instance of a template has its own regions, and nothing says which. */
static void consider(struct host *host, const char *name, int line) {
    if (!host->name || line > host->line) {
        free(host->name);
        *host = (struct host){lp_strdup(name), line};
    } else if (line == host->line && strcmp(name, host->name) != 0) {
        char *known = lp_without_template_arguments(host->name), *other = lp_without_template_arguments(name);
        free(host->name);
        host->name = known;
        host->is_ambiguous |= strcmp(known, other) != 0;
        free(other);
    }
}

static bool is_declared_in(Dwarf_Die *function, Dwarf_Word file) {
    Dwarf_Attribute attribute;
    Dwarf_Word own;
    return dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &own) == 0 && own == file;
}

/* The host is the last function to begin before the region among those that have code at or after it. */
char *lp_name_region_by_line(Dwarf_Die *region, const struct lp_scopes *scopes, const struct lp_line_table *lines,
                             struct lp_die_names *names) {
    int region_line, line;
    if (dwarf_decl_line(region, &region_line) != 0)
        return NULL;
    struct host host = {0};
    LP_VECTOR_EACH (row, &lines->rows) {
        bool is_later = row->line >= (uint32_t)region_line && is_declared_in(region, row->file);
        struct lp_scope *scope = is_later ? lp_scopes_find(scopes, row->address) : NULL;
        if (!scope || !is_declared_in(&scope->die, row->file) || dwarf_decl_line(&scope->die, &line) != 0 ||
            line > region_line || lp_die_region(&scope->die).kind)
            continue;
        const char *name = lp_die_names_get(names, &scope->die);
        if (name)
            consider(&host, name, line);
    }
    bool is_found = host.name && !host.is_ambiguous;
    char *name = is_found ? lp_format("%s::{%s:%d}", host.name, lp_die_region(region).kind, region_line) : NULL;
    free(host.name);
    return name;
}
