#include "symbolizer/linux/die_walk.h"

#include <dwarf.h>
#include <string.h>

enum {
    GREATEST_DEPTH = 1024
};

struct walk {
    lp_die_visitor *visit;
    void *context;
    const void *last; /* damaged sibling links could lead through the same DIEs again and again */
};

static bool may_hold_functions(int tag) {
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_interface_type:
        return true;
    default:
        return false;
    }
}

static bool walk_children(struct walk *walk, Dwarf_Die *parent, uint32_t parent_label, unsigned depth) {
    Dwarf_Die die;
    int result = dwarf_child(parent, &die);
    for (; result == 0; result = dwarf_siblingof(&die, &die)) {
        if ((uintptr_t)die.addr <= (uintptr_t)walk->last || depth > GREATEST_DEPTH)
            return false;
        walk->last = die.addr;
        int tag = dwarf_tag(&die);
        uint32_t label = parent_label;
        if (may_hold_functions(tag) && walk->visit(walk->context, &die, tag, &label) &&
            !walk_children(walk, &die, label, depth + 1))
            return false;
    }
    return result > 0;
}

bool lp_die_walk(Dwarf_Die *unit, lp_die_visitor *visit, void *context) {
    return walk_children(&(struct walk){.visit = visit, .context = context}, unit, 0, 0);
}

uint64_t lp_die_number(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, attribute, &found), &number) == 0 ? number : 0;
}

const char *lp_die_text(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr(die, attribute, &found));
}

bool lp_die_is_by_gcc(Dwarf_Die *die) {
    Dwarf_Die unit;
    const char *producer = dwarf_diecu(die, &unit, NULL, NULL) ? lp_die_text(&unit, DW_AT_producer) : NULL;
    return producer && strncmp(producer, "GNU ", 4) == 0;
}
