#include "symbolizer/linux/local_arrays.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/linux/die_walk.h"

static bool find_type(Dwarf_Die *die, Dwarf_Die *ret) {
    Dwarf_Attribute attribute;
    return dwarf_attr_integrate(die, DW_AT_type, &attribute) && dwarf_formref_die(&attribute, ret) &&
           dwarf_peel_type(ret, ret) == 0;
}

/* 0 for any other variable. An array of unsigned char is as a rule raw storage, and so is one with an alignment. */
static uint64_t size_if_char_array(Dwarf_Die *variable) {
    Dwarf_Die array, element;
    Dwarf_Word size;
    if (!find_type(variable, &array) || dwarf_tag(&array) != DW_TAG_array_type || !find_type(&array, &element) ||
        dwarf_hasattr_integrate(variable, DW_AT_alignment) || dwarf_aggregate_size(&array, &size) != 0)
        return 0;
    Dwarf_Die dimension;
    if (dwarf_child(&array, &dimension) != 0 || dwarf_siblingof(&dimension, &dimension) == 0)
        return 0;
    const char *name = lp_die_text(&element, DW_AT_name);
    return dwarf_tag(&element) == DW_TAG_base_type && name && strcmp(name, "char") == 0 ? size : 0;
}

/* NULL unless the attribute is one operation that holds throughout. */
static const Dwarf_Op *sole_operation(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count;
    return dwarf_attr(die, name, &attribute) && dwarf_getlocation(&attribute, &steps, &count) == 0 && count == 1 ? steps
                                                                                                                 : NULL;
}

static bool locate(Dwarf_Die *variable, const Dwarf_Op *frame_base, struct lp_local_array *array) {
    const Dwarf_Op *place = sole_operation(variable, DW_AT_location);
    if (!place)
        return false;
    array->offset = (int64_t)place->number;
    if (place->atom >= DW_OP_breg0 && place->atom <= DW_OP_breg31) {
        array->dwarf_register = place->atom - DW_OP_breg0;
        return true;
    }
    if (place->atom != DW_OP_fbreg || !frame_base)
        return false;
    array->is_from_cfa = frame_base->atom == DW_OP_call_frame_cfa;
    array->dwarf_register = (unsigned)frame_base->atom - DW_OP_reg0;
    return array->is_from_cfa || (frame_base->atom >= DW_OP_reg0 && frame_base->atom <= DW_OP_reg31);
}

/* Variables of scopes that have ended may have given their place to others. */
lp_local_arrays lp_die_char_arrays(Dwarf_Die *function, uint64_t address) {
    enum {
        DEPTH_MAX = 256
    };
    const Dwarf_Op *frame_base = sole_operation(function, DW_AT_frame_base);
    lp_local_arrays arrays = {0};
    Dwarf_Die scope = *function, die;
    bool has_inner = true;
    for (int depth = 0; depth < DEPTH_MAX && has_inner && dwarf_child(&scope, &die) == 0; depth++) {
        has_inner = false;
        do {
            int tag = dwarf_tag(&die);
            struct lp_local_array array = {.size = tag == DW_TAG_variable ? size_if_char_array(&die) : 0};
            if (array.size > 0 && locate(&die, frame_base, &array))
                LP_VECTOR_PUSH(&arrays, array);
            if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && dwarf_haspc(&die, address) == 1) {
                scope = die;
                has_inner = true;
            }
        } while (dwarf_siblingof(&die, &die) == 0);
    }
    return arrays;
}
