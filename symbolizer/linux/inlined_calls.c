#include "symbolizer/linux/inlined_calls.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/linux/die_walk.h"

enum {
    GREATEST_DEPTH = 256
};

struct walk {
    const struct lp_scopes *scopes;
    struct lp_die_names *names;
    struct lp_inlined_visitor visitor;
    bool lacks_namespaces;
    const void *last; /* damaged sibling links could lead through the same DIEs again and again */
};

/* As with -g1 and -gline-tables-only, which describe no namespace and no type. */
static bool lacks_namespaces(Dwarf_Die *function) {
    Dwarf_Die unit, die;
    if (!dwarf_diecu(function, &unit, NULL, NULL) || lp_die_has_flat_names(&unit))
        return false;
    for (int result = dwarf_child(&unit, &die); result == 0; result = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) != DW_TAG_subprogram && dwarf_tag(&die) != DW_TAG_variable)
            return false;
    return true;
}

static uint64_t inherited_number(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) == 0 ? number : 0;
}

/* gcc splits a function in two, and may then inline the second part again. That "call" is at the function's name. */
static bool is_rejoined_part(Dwarf_Die *call) {
    return lp_die_number(call, DW_AT_call_column) != 0 &&
           lp_die_number(call, DW_AT_call_line) == inherited_number(call, DW_AT_decl_line) &&
           lp_die_number(call, DW_AT_call_column) == inherited_number(call, DW_AT_decl_column);
}

/* A hook on the host stands for a Fortran program in main, and for the body of an OpenMP region. */
static bool is_all_of_host(Dwarf_Die *call, const char *host) {
    return (strcmp(host, "main") == 0 && dwarf_hasattr_integrate(call, DW_AT_main_subprogram)) ||
           (strstr(host, "{omp_") && lp_die_region(call).kind);
}

static void report(const struct walk *walk, struct lp_scope *scope, const char *tail_callee) {
    struct lp_scope *host = scope;
    while (host->caller)
        host = lp_scopes_caller(walk->scopes, host);
    const char *function = lp_die_names_get(walk->names, &scope->die);
    const char *host_name = lp_die_names_get(walk->names, &host->die);
    if (!function || (function == host_name && is_rejoined_part(&scope->die)) ||
        (host_name && is_all_of_host(&scope->die, host_name)))
        return;
    struct lp_inlined_call call = {.function = function,
                                   .host = host_name ? host_name : "?",
                                   .tail_callee = tail_callee,
                                   .lacks_namespaces = walk->lacks_namespaces};
    walk->visitor.visit(walk->visitor.context, &call);
}

/* An address within the call's instruction, or 0. */
static uint64_t address_of_call(Dwarf_Die *site) {
    Dwarf_Attribute found;
    Dwarf_Addr address;
    if (dwarf_formaddr(dwarf_attr(site, DW_AT_call_pc, &found), &address) == 0)
        return address;
    bool has_return = dwarf_attr(site, DW_AT_call_return_pc, &found) || dwarf_attr(site, DW_AT_low_pc, &found);
    return has_return && dwarf_formaddr(&found, &address) == 0 ? address - 1 : 0;
}

static const char *callee_of(const struct walk *walk, Dwarf_Die *site) {
    Dwarf_Attribute link;
    Dwarf_Die callee;
    bool is_direct = (dwarf_attr(site, DW_AT_call_origin, &link) || dwarf_attr(site, DW_AT_abstract_origin, &link)) &&
                     dwarf_formref_die(&link, &callee);
    const char *name = is_direct ? lp_die_names_get(walk->names, &callee) : NULL;
    return name ? name : "";
}

/* clang lists a function's calls directly under it, so only the address tells which inlined call makes one. */
static void report_tail_call(const struct walk *walk, Dwarf_Die *site) {
    struct lp_scope *scope = lp_scopes_find(walk->scopes, address_of_call(site));
    for (; scope && scope->caller; scope = lp_scopes_caller(walk->scopes, scope))
        report(walk, scope, callee_of(walk, site));
}

static void find_tail_calls(struct walk *walk, Dwarf_Die *parent, unsigned depth) {
    Dwarf_Die die;
    for (int result = dwarf_child(parent, &die); result == 0; result = dwarf_siblingof(&die, &die)) {
        if ((uintptr_t)die.addr <= (uintptr_t)walk->last || depth > GREATEST_DEPTH)
            return;
        walk->last = die.addr;
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            find_tail_calls(walk, &die, depth + 1);
        else if (dwarf_hasattr(&die, DW_AT_call_tail_call) || dwarf_hasattr(&die, DW_AT_GNU_tail_call))
            report_tail_call(walk, &die);
    }
}

void lp_scopes_visit_inlined(const struct lp_scopes *scopes, struct lp_die_names *names,
                             struct lp_inlined_visitor visitor) {
    if (scopes->list.count == 0)
        return;
    struct walk walk = {scopes, names, visitor, lacks_namespaces(&scopes->list.items[0].die)};
    LP_VECTOR_EACH (scope, &scopes->list) {
        walk.last = NULL;
        if (scope->caller)
            report(&walk, scope, NULL);
        else
            find_tail_calls(&walk, &scope->die, 0);
    }
}
