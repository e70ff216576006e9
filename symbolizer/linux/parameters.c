#include "symbolizer/linux/parameters.h"

#include <dwarf.h>

#include "symbolizer/linux/die_walk.h"

enum sort {
    NOTHING,
    WHOLE_NUMBER,
    FRACTION,
    OTHER
};

static enum sort sort_of(Dwarf_Die *die, unsigned *size) {
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (!dwarf_attr_integrate(die, DW_AT_type, &attribute))
        return NOTHING;
    if (!dwarf_formref_die(&attribute, &type) || dwarf_peel_type(&type, &type) != 0)
        return OTHER;
    int tag = dwarf_tag(&type);
    *size = sizeof(uint64_t);
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
        return WHOLE_NUMBER;
    *size = (unsigned)lp_die_number(&type, DW_AT_byte_size);
    if ((tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type) || *size > sizeof(uint64_t))
        return OTHER;
    return lp_die_number(&type, DW_AT_encoding) == DW_ATE_float ? FRACTION : WHOLE_NUMBER;
}

static void find_home(Dwarf_Die *die, uint64_t entry, struct lp_parameter *parameter) {
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count = 0;
    int found =
        dwarf_attr(die, DW_AT_location, &attribute) ? dwarf_getlocation_addr(&attribute, entry, &steps, &count, 1) : 0;
    if (found == 1 && count == 1 && steps->atom >= DW_OP_reg0 && steps->atom <= DW_OP_reg31) {
        parameter->home = LP_PARAMETER_IN_REGISTER;
        parameter->dwarf_register = steps->atom - DW_OP_reg0;
    } else if (found < 0 || (count > 0 && steps[count - 1].atom != DW_OP_stack_value)) {
        parameter->home = LP_PARAMETER_IN_MEMORY;
    }
}

struct lp_parameters lp_die_parameters(Dwarf_Die *function, uint64_t entry) {
    struct lp_parameters parameters = {.may_have_moved = !lp_die_is_by_gcc(function)};
    struct lp_parameter parameter;
    Dwarf_Die die;
    if (sort_of(function, &parameter.size) == OTHER || dwarf_child(function, &die) != 0)
        return parameters;
    do {
        parameter = (struct lp_parameter){LP_PARAMETER_GONE};
        enum sort sort = dwarf_tag(&die) == DW_TAG_formal_parameter ? sort_of(&die, &parameter.size) : FRACTION;
        if (sort == FRACTION)
            continue;
        if (sort != WHOLE_NUMBER)
            return (struct lp_parameters){0};
        find_home(&die, entry, &parameter);
        parameters.items[parameters.count++] = parameter;
    } while (parameters.count < LP_PARAMETERS_MAX && dwarf_siblingof(&die, &die) == 0);
    return parameters;
}
