/* .debug_aranges is the quick way, but clang leaves it out by default, and one binary may mix compilers. So each unit
 * that it does not mention is asked for its own ranges. */
#include "symbolizer/linux/unit_index.h"

#include "base/map.h"
#include "symbolizer/linux/dwarf_encoding.h"
#include "symbolizer/linux/scopes.h"

struct builder {
    struct lp_unit_index *index;
    struct lp_range code;
    struct lp_map unlisted; /* from a unit's offset to 1 + its index */
};

static bool list_units(struct builder *builder, Dwarf *dwarf) {
    size_t header_size;
    int result;
    for (Dwarf_Off at = 0, next;
         (result = dwarf_next_unit(dwarf, at, &next, &header_size, NULL, NULL, NULL, NULL, NULL, NULL)) == 0;
         at = next) {
        LP_VECTOR_PUSH(&builder->index->roots, at + header_size);
        lp_map_put(&builder->unlisted, at, builder->index->roots.count);
    }
    return result > 0;
}

static void read_range_set(struct builder *builder, struct lp_cursor *in) {
    const uint8_t *first_byte = in->at;
    size_t offset_size;
    struct lp_cursor set = lp_take_dwarf_unit(in, &offset_size);
    uint64_t version = lp_take_fixed(&set, 2), offset = lp_take_fixed(&set, offset_size);
    size_t word = lp_take_fixed(&set, 1), segment_size = lp_take_fixed(&set, 1);
    if (set.failed || version != 2 || (word != 4 && word != 8) || segment_size != 0)
        return;
    uint64_t unit = lp_map_remove(&builder->unlisted, offset);
    lp_take_bytes(&set, (size_t)(first_byte - set.at) & (2 * word - 1)); /* padding */
    while (unit && lp_cursor_left(&set) >= 2 * word) {
        uint64_t start = lp_take_fixed(&set, word), size = lp_take_fixed(&set, word);
        if (lp_range_holds(&builder->code, start))
            lp_ranges_add(&builder->index->ranges, start, start + size, (uint32_t)(unit - 1));
    }
}

bool lp_unit_index_init(struct lp_unit_index *index, Dwarf *dwarf, const struct lp_dwarf_sections *sections,
                        struct lp_range code) {
    *index = (struct lp_unit_index){0};
    struct builder builder = {.index = index, .code = code};
    bool is_whole = list_units(&builder, dwarf);
    for (struct lp_cursor in = lp_section_cursor(&sections->parts[LP_DEBUG_ARANGES]); lp_cursor_left(&in) > 0;)
        read_range_set(&builder, &in);
    LP_MAP_EACH (entry, &builder.unlisted) {
        Dwarf_Die root;
        uint32_t unit = (uint32_t)(entry->value - 1);
        if (dwarf_offdie(dwarf, index->roots.items[unit], &root))
            lp_ranges_add_die(&index->ranges, &root, 0, code, unit);
        else
            is_whole = false;
    }
    lp_map_deinit(&builder.unlisted);
    /* Several units may claim an inline function, of which the linker kept the first copy. */
    lp_ranges_seal(&index->ranges, LP_LOWEST_WINS);
    return is_whole;
}

void lp_unit_index_deinit(struct lp_unit_index *index) {
    LP_VECTOR_DEINIT(&index->roots);
    lp_ranges_deinit(&index->ranges);
}
