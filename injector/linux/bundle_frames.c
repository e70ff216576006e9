/* Each instruction of a bundle looks like a signal frame that has interrupted the instruction of the module which it
 * stands for, so the module's tables take over from there. */
#include <dwarf.h>
#include <string.h>

#include "dwarf_registers.h"
#include "injector/hooks/bundle_writer.h"

/* libgcc tells frames apart by their CFA, so that is put a unit above the stack pointer. */
enum {
    UNIT = 4,
    RELATIVE = DW_EH_PE_pcrel | DW_EH_PE_sdata4
};

// clang-format off
static const uint8_t COMMON_ENTRY[] = {
    20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 'S', 0, 1, -UNIT & 0x7f, LP_DWARF_PC, 1, RELATIVE,
    DW_CFA_def_cfa, LP_DWARF_SP, UNIT, DW_CFA_val_offset, LP_DWARF_SP, 1,
};
// clang-format on

#define PUT(out, ...) lp_buffer_put(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void put_row(struct lp_bundle_writer *writer, const struct lp_stand_in *row, const struct lp_stand_in *before) {
    struct lp_buffer *out = &writer->bytes;
    if (before) {
        PUT(out, DW_CFA_advance_loc2);
        lp_buffer_put_fixed(out, row->offset - before->offset, 2);
    }
    if (row->pushed != (before ? before->pushed : 0))
        PUT(out, DW_CFA_def_cfa_offset_sf, (uint8_t)((row->pushed + UNIT) / -UNIT & 0x7f));
    PUT(out, DW_CFA_val_expression, LP_DWARF_PC, 9, DW_OP_const8u);
    LP_VECTOR_PUSH(&writer->fixups, (uint32_t)out->size);
    lp_buffer_put_fixed(out, row->address, 8);
}

/* For the rows from `first` up to `end`, which is the first of the next hook. */
static void put_entry(struct lp_bundle_writer *writer, size_t common, const struct lp_stand_in *first,
                      const struct lp_stand_in *end) {
    struct lp_buffer *out = &writer->bytes;
    size_t start = out->size;
    lp_buffer_put_fixed(out, 0, 4);
    lp_buffer_put_fixed(out, out->size - common, 4);
    lp_buffer_put_fixed(out, first->offset - out->size, 4);
    lp_buffer_put_fixed(out, end[-1].offset + 1 - first->offset, 4);
    PUT(out, 0);
    for (const struct lp_stand_in *row = first, *last = NULL; row < end; row++) {
        if (last && row->pushed == last->pushed && row->address == last->address)
            continue;
        put_row(writer, row, last);
        last = row;
    }
    while (out->size % 4)
        PUT(out, DW_CFA_nop);
    memcpy(out->bytes + start, &(uint32_t){(uint32_t)(out->size - start - 4)}, 4);
}

uint32_t lp_bundle_put_frames(struct lp_bundle_writer *writer, const struct lp_machine_code *code) {
    (void)code;
    struct lp_buffer *out = &writer->bytes;
    LP_VECTOR(uint32_t) places = {0}; /* of each hook, and of its entry */
    size_t common = out->size;
    lp_buffer_put(out, COMMON_ENTRY, sizeof COMMON_ENTRY);
    const struct lp_stand_in *rows = writer->stand_ins.items;
    for (size_t first = 0, end = 1; end <= writer->stand_ins.count; end++) {
        if (end < writer->stand_ins.count && !rows[end].begins_hook)
            continue;
        LP_VECTOR_PUSH(&places, rows[first].offset);
        LP_VECTOR_PUSH(&places, (uint32_t)out->size);
        put_entry(writer, common, &rows[first], &rows[end]);
        first = end;
    }
    lp_buffer_put_fixed(out, 0, 4);

    uint32_t index = (uint32_t)out->size;
    PUT(out, 1, RELATIVE, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4);
    lp_buffer_put_fixed(out, common - out->size, 4);
    lp_buffer_put_fixed(out, places.count / 2, 4);
    LP_VECTOR_EACH (place, &places)
        lp_buffer_put_fixed(out, *place - index, 4);
    LP_VECTOR_DEINIT(&places);
    return index;
}
