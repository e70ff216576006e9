#include "symbolizer/linux/inlined_calls.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/linux/die_walk.h"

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

void lp_scopes_visit_inlined(const struct lp_scopes *scopes, struct lp_die_names *names,
                             struct lp_inlined_visitor visitor) {
    if (scopes->list.count == 0)
        return;
    struct lp_inlined_call call = {.lacks_namespaces = lacks_namespaces(&scopes->list.items[0].die)};
    LP_VECTOR_EACH (piece, &scopes->ranges.list) {
        struct lp_scope *innermost = &scopes->list.items[piece->value], *host = innermost;
        while (host->caller)
            host = lp_scopes_caller(scopes, host);
        const char *host_name = host == innermost ? NULL : lp_die_names_get(names, &host->die);
        call.host = host_name ? host_name : "?";
        call.start = piece->start;
        call.end = piece->end;
        for (struct lp_scope *scope = innermost; scope != host; scope = lp_scopes_caller(scopes, scope)) {
            call.function = lp_die_names_get(names, &scope->die);
            bool is_rejoined = call.function == call.host && is_rejoined_part(&scope->die);
            if (call.function && !is_rejoined && !is_all_of_host(&scope->die, call.host))
                visitor.visit(visitor.context, &call);
        }
    }
}
