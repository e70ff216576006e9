/* The formats are those of the Linux Standard Base, "Exception Frames". */
#include "agent/unwind/eh_frame.h"

enum pointer_encoding {
    NATIVE = 0x00,
    ULEB = 0x01,
    UDATA2 = 0x02,
    UDATA4 = 0x03,
    UDATA8 = 0x04,
    SLEB = 0x09,
    SDATA2 = 0x0a,
    SDATA4 = 0x0b,
    SDATA8 = 0x0c,
    FORMAT_MASK = 0x0f,

    ABSOLUTE = 0x00,
    FROM_HERE = 0x10,
    FROM_INDEX = 0x30,
    BASE_MASK = 0x70,
};

static uint64_t read_number(struct lp_reader *in, uint8_t encoding) {
    switch (encoding & FORMAT_MASK) {
    case NATIVE:
    case UDATA8:
    case SDATA8:
        return lp_read_fixed(in, 8);
    case UDATA4:
        return lp_read_fixed(in, 4);
    case SDATA4:
        return (uint64_t)(int32_t)lp_read_fixed(in, 4);
    case UDATA2:
        return lp_read_fixed(in, 2);
    case SDATA2:
        return (uint64_t)(int16_t)lp_read_fixed(in, 2);
    case ULEB:
        return lp_read_uleb(in);
    case SLEB:
        return lp_read_sleb(in);
    default:
        lp_reader_fail(in);
        return 0;
    }
}

static uintptr_t read_pointer(struct lp_reader *in, uint8_t encoding) {
    uint8_t base = encoding & BASE_MASK;
    if (base != ABSOLUTE && base != FROM_HERE)
        lp_reader_fail(in);
    uintptr_t origin = base == FROM_HERE ? in->at : 0;
    return origin + read_number(in, encoding);
}

struct index_row {
    int32_t function, entry; /* from the start of the index */
} __attribute__((packed));

struct index {
    uintptr_t entries;
    const struct index_row *rows;
    size_t row_count;
};

static struct index read_index(struct lp_range range) {
    struct lp_reader in = lp_reader_at(range, range.start);
    uint8_t version = lp_read_byte(&in);
    uint8_t pointer_encoding = lp_read_byte(&in), count_encoding = lp_read_byte(&in), row_encoding = lp_read_byte(&in);
    struct index index = {.entries = read_pointer(&in, pointer_encoding)};
    index.row_count = read_number(&in, count_encoding);
    index.rows = (const struct index_row *)in.at;
    bool fits = index.row_count <= (in.end - in.at) / sizeof *index.rows;
    return !in.failed && version == 1 && row_encoding == (FROM_INDEX | SDATA4) && fits ? index : (struct index){0};
}

uintptr_t lp_eh_frame_start(struct lp_range index) {
    return read_index(index).entries;
}

/* The entry of the last function that starts at or before `pc`, or 0. */
static uintptr_t search_index(struct lp_range range, uintptr_t pc) {
    struct index index = read_index(range);
    intptr_t wanted = (intptr_t)(pc - range.start);
    size_t low = 0, high = index.row_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (index.rows[middle].function <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? range.start + (uintptr_t)index.rows[low - 1].entry : 0;
}

static struct lp_reader open_entry(struct lp_range bounds, uintptr_t at) {
    struct lp_reader in = lp_reader_at(bounds, at);
    uint64_t size = lp_read_fixed(&in, 4);
    return lp_read_part(&in, size == UINT32_MAX ? lp_read_fixed(&in, 8) : size);
}

/* What a common entry says about the layout of the entries that refer to it. */
struct layout {
    uint8_t pointer_encoding;
    bool has_augmentation;
};

static void read_augmentation(struct lp_reader letters, struct lp_reader data, struct layout *layout,
                              struct lp_frame_entry *entry) {
    for (uint8_t letter; (letter = lp_read_byte(&letters));) {
        if (letter == 'R')
            layout->pointer_encoding = lp_read_byte(&data);
        else if (letter == 'P')
            read_number(&data, lp_read_byte(&data));
        else if (letter == 'L')
            lp_read_byte(&data);
        else if (letter == 'S')
            entry->is_signal_frame = true;
    }
}

static bool read_common_entry(struct lp_reader in, struct layout *layout, struct lp_frame_entry *entry) {
    bool is_common = lp_read_fixed(&in, 4) == 0;
    uint8_t version = lp_read_byte(&in);
    struct lp_reader letters = in;
    while (lp_read_byte(&in))
        continue;
    entry->code_factor = lp_read_uleb(&in);
    entry->data_factor = lp_read_sleb(&in);
    lp_read_uleb(&in); /* the return address's column, which is the same in all of a processor's tables */

    uint8_t first_letter = lp_read_byte(&letters);
    layout->has_augmentation = first_letter == 'z';
    if (layout->has_augmentation)
        read_augmentation(letters, lp_read_part(&in, lp_read_uleb(&in)), layout, entry);
    entry->common_program = in;
    return !in.failed && is_common && (version == 1 || version == 3) && (layout->has_augmentation || !first_letter);
}

bool lp_eh_frame_find(const struct lp_unwind_tables *tables, uintptr_t pc, struct lp_frame_entry *ret) {
    *ret = (struct lp_frame_entry){0};
    struct lp_reader in = open_entry(tables->entries, search_index(tables->index, pc));
    uintptr_t common = in.at;
    common -= lp_read_fixed(&in, 4);
    struct layout layout = {0};
    if (in.failed || !read_common_entry(open_entry(tables->entries, common), &layout, ret))
        return false;

    ret->code.start = read_pointer(&in, layout.pointer_encoding);
    ret->code.end = ret->code.start + read_number(&in, layout.pointer_encoding);
    if (layout.has_augmentation)
        lp_read_part(&in, lp_read_uleb(&in));
    ret->own_program = in;
    return !in.failed && lp_range_has(ret->code, pc);
}
