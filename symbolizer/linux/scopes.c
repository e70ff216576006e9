#include "symbolizer/linux/scopes.h"

#include <dwarf.h>

#include "symbolizer/linux/die_walk.h"

struct builder {
    struct lp_scopes *scopes;
    uint64_t base;
    struct lp_range code;
};

bool lp_ranges_add_die(struct lp_ranges *ranges, Dwarf_Die *die, uint64_t base, struct lp_range code, uint32_t value) {
    size_t before = ranges->list.count;
    bool has_list = base != 0 && dwarf_hasattr(die, DW_AT_ranges);
    Dwarf_Addr list_base = 0, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &list_base, &start, &end)) > 0;) {
        /* libdw does not know a split unit's skeleton, and so counts from 0 until the list sets a base itself. */
        uint64_t shift = has_list && list_base == 0 ? base : 0;
        if (lp_range_holds(&code, start + shift))
            lp_ranges_add(ranges, start + shift, end + shift, value);
    }
    return ranges->list.count > before;
}

/* The label is 1 + the index of the live scope around the DIE. A discarded function may yet hold a live one, as a
 * member of a local class; but what was inlined into it is gone, wherever its ranges point. */
static bool visit(void *context, Dwarf_Die *die, int tag, uint32_t *label) {
    struct builder *builder = context;
    struct lp_scopes *scopes = builder->scopes;
    bool is_inlined = tag == DW_TAG_inlined_subroutine;
    if (tag != DW_TAG_subprogram && !is_inlined)
        return true;
    if (is_inlined && *label == 0)
        return false;

    uint32_t index = (uint32_t)scopes->list.count;
    /* An inlined call with no range of its own still belongs in the chain of those inside it. */
    if (lp_ranges_add_die(&scopes->ranges, die, builder->base, builder->code, index) || is_inlined) {
        LP_VECTOR_PUSH(&scopes->list, {*die, is_inlined ? *label : 0});
        *label = index + 1;
    } else {
        *label = 0;
    }
    return true;
}

bool lp_scopes_init(struct lp_scopes *scopes, Dwarf_Die *unit, uint64_t base, struct lp_range code) {
    *scopes = (struct lp_scopes){0};
    if (!lp_die_walk(unit, visit, &(struct builder){scopes, base, code})) {
        lp_scopes_deinit(scopes);
        return false;
    }
    /* A scope comes after those around it. */
    lp_ranges_seal(&scopes->ranges, LP_HIGHEST_WINS);
    return true;
}

void lp_scopes_deinit(struct lp_scopes *scopes) {
    LP_VECTOR_DEINIT(&scopes->list);
    lp_ranges_deinit(&scopes->ranges);
}

struct lp_scope *lp_scopes_find(const struct lp_scopes *scopes, uint64_t address) {
    const struct lp_range *range = lp_ranges_find(&scopes->ranges, address);
    return range ? &scopes->list.items[range->value] : NULL;
}
