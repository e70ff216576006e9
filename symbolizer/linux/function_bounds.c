/* libdw tells only where a row of the table starts, not where its function does. */
#include "symbolizer/linux/function_bounds.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbolizer/linux/dwarf_encoding.h"

enum {
    FORM_BITS = 0x0f,
    BASE_BITS = 0x70
};

static uint64_t take_number(struct lp_cursor *in, uint64_t encoding, size_t address_size) {
    /* clang-format off */
    switch (encoding & FORM_BITS) {
    case DW_EH_PE_absptr:  return lp_take_fixed(in, address_size);
    case DW_EH_PE_uleb128: return lp_take_varint(in);
    case DW_EH_PE_sleb128: return lp_take_signed_varint(in);
    case DW_EH_PE_udata2:  return lp_take_fixed(in, 2);
    case DW_EH_PE_sdata2:  return (uint64_t)(int16_t)lp_take_fixed(in, 2);
    case DW_EH_PE_udata4:  return lp_take_fixed(in, 4);
    case DW_EH_PE_sdata4:  return (uint64_t)(int32_t)lp_take_fixed(in, 4);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:  return lp_take_fixed(in, 8);
    default:               lp_cursor_fail(in); return 0;
    }
    /* clang-format on */
}

/* How the functions under a common entry (CIE) encode their addresses. */
static uint64_t read_encoding(struct lp_cursor *in, size_t address_size) {
    uint64_t version = lp_take_fixed(in, 1);
    const char *letters = lp_take_string(in);
    if (*letters != 'z')
        return *letters ? DW_EH_PE_omit : DW_EH_PE_absptr;
    lp_take_varint(in);                                               /* the code alignment */
    lp_take_varint(in);                                               /* the data alignment */
    (void)(version == 1 ? lp_take_fixed(in, 1) : lp_take_varint(in)); /* the return address's column */
    struct lp_cursor data = lp_take_sized(in);
    for (letters++; *letters && *letters != 'R'; letters++) {
        if (*letters == 'P')
            take_number(&data, lp_take_fixed(&data, 1), address_size);
        else if (*letters == 'L')
            lp_take_fixed(&data, 1);
    }
    uint64_t encoding = *letters ? lp_take_fixed(&data, 1) : DW_EH_PE_absptr;
    return data.failed ? DW_EH_PE_omit : encoding;
}

static void add_function(struct lp_function_bounds *bounds, struct lp_cursor *in, uint64_t encoding) {
    uint64_t here = bounds->table.address + (uint64_t)(in->at - bounds->table.bytes);
    uint64_t start = take_number(in, encoding, bounds->address_size);
    uint64_t size = take_number(in, encoding, bounds->address_size);
    uint64_t base = encoding & BASE_BITS;
    start += base == DW_EH_PE_pcrel ? here : 0;
    if (!in->failed && start != 0 && (base == DW_EH_PE_pcrel || base == DW_EH_PE_absptr))
        lp_ranges_add(&bounds->ranges, start, start + size, 0);
}

static void index_table(struct lp_function_bounds *bounds) {
    struct lp_map encodings = {0}; /* from a common entry's offset to 1 + its encoding */
    for (struct lp_cursor in = lp_section_cursor(&bounds->table); lp_cursor_left(&in) > 0;) {
        uint64_t entry_offset = (uint64_t)(in.at - bounds->table.bytes);
        size_t offset_size;
        struct lp_cursor entry = lp_take_dwarf_unit(&in, &offset_size);
        uint64_t link_offset = (uint64_t)(entry.at - bounds->table.bytes);
        uint64_t link = lp_take_fixed(&entry, 4), known = lp_map_get(&encodings, link_offset - link);
        if (link == 0)
            lp_map_put(&encodings, entry_offset, 1 + read_encoding(&entry, bounds->address_size));
        else if (known)
            add_function(bounds, &entry, known - 1);
    }
    lp_map_deinit(&encodings);
    lp_ranges_seal(&bounds->ranges, LP_LOWEST_WINS);
    lp_section_deinit(&bounds->table);
}

void lp_function_bounds_init(struct lp_function_bounds *bounds, struct lp_elf *elf) {
    *bounds = (struct lp_function_bounds){.table = lp_section_read(elf, ".eh_frame"),
                                          .address_size = elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
}

void lp_function_bounds_deinit(struct lp_function_bounds *bounds) {
    lp_section_deinit(&bounds->table);
    lp_ranges_deinit(&bounds->ranges);
}

const struct lp_ranges *lp_function_bounds_all(struct lp_function_bounds *bounds) {
    if (bounds->table.bytes)
        index_table(bounds);
    return &bounds->ranges;
}

uint64_t lp_function_bounds_start(struct lp_function_bounds *bounds, uint64_t address) {
    const struct lp_range *function = lp_ranges_find(lp_function_bounds_all(bounds), address);
    return function ? function->start : address;
}
