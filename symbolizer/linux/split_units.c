/* libdw can join a skeleton to a .dwo file by itself, but it maps the file, looks in few places, and before version
 * 0.191 knows no packages. So each split unit becomes a Dwarf of its own, made of its share of every section. */
#include "symbolizer/linux/split_units.h"

#include <dwarf.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/linux/die_walk.h"

/* A package's index: a hash table from unit ids to rows, and for each row an offset and a size in every column. */
struct index {
    uint64_t version, columns, slots;
    struct lp_cursor ids, rows, column_kinds, offsets, sizes;
};

/* Empty unless it lies within the section. */
static struct lp_section slice(const struct lp_section *section, uint64_t offset, uint64_t size) {
    if (offset >= section->size || size > section->size - offset)
        return (struct lp_section){0};
    return (struct lp_section){.bytes = section->bytes + offset, .size = size};
}

static struct lp_section tail(const struct lp_section *section, uint64_t offset) {
    return slice(section, offset, section->size - offset);
}

static uint64_t item_at(struct lp_cursor array, uint64_t position, size_t size) {
    lp_take_bytes(&array, position * size);
    return lp_take_fixed(&array, size);
}

static bool read_index(const struct lp_section *section, struct index *ret) {
    struct lp_cursor in = lp_section_cursor(section);
    ret->version = lp_take_fixed(&in, 4);
    ret->columns = lp_take_fixed(&in, 4);
    uint64_t rows = lp_take_fixed(&in, 4);
    ret->slots = lp_take_fixed(&in, 4);
    ret->ids = lp_take_bytes(&in, ret->slots * 8);
    ret->rows = lp_take_bytes(&in, ret->slots * 4);
    ret->column_kinds = lp_take_bytes(&in, ret->columns * 4);
    ret->offsets = lp_take_bytes(&in, rows * ret->columns * 4);
    ret->sizes = lp_take_bytes(&in, rows * ret->columns * 4);
    return !in.failed;
}

/* Rows count from one; 0 means that the unit is absent. */
static uint64_t find_row(const struct index *index, uint64_t id) {
    uint64_t mask = index->slots - 1, slot = id & mask, stride = (id >> 32 & mask) | 1;
    for (uint64_t tries = 0; tries < index->slots; tries++, slot = (slot + stride) & mask) {
        uint64_t row = item_at(index->rows, slot, 4);
        if (row == 0 || item_at(index->ids, slot, 8) == id)
            return row;
    }
    return 0;
}

/* LP_DWARF_PARTS for a column that look-ups do not need. */
static enum lp_dwarf_part part_in_column(const struct index *index, uint64_t column) {
    /* clang-format off */
    switch (item_at(index->column_kinds, column, 4)) {
    case DW_SECT_INFO:        return LP_DEBUG_INFO;
    case DW_SECT_ABBREV:      return LP_DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS: return LP_DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS:    return index->version == 5 ? LP_DEBUG_RNGLISTS : LP_DWARF_PARTS;
    default:                  return LP_DWARF_PARTS;
    }
    /* clang-format on */
}

static bool find_in_package(const struct lp_split_package *package, uint64_t id, struct lp_dwarf_sections *ret) {
    struct index index;
    uint64_t row = read_index(&package->index, &index) ? find_row(&index, id) : 0;
    if (row == 0)
        return false;
    *ret = (struct lp_dwarf_sections){.parts[LP_DEBUG_STR] = package->sections.parts[LP_DEBUG_STR]};
    for (uint64_t column = 0; column < index.columns; column++) {
        enum lp_dwarf_part part = part_in_column(&index, column);
        uint64_t cell = (row - 1) * index.columns + column;
        if (part != LP_DWARF_PARTS)
            ret->parts[part] =
                slice(&package->sections.parts[part], item_at(index.offsets, cell, 4), item_at(index.sizes, cell, 4));
    }
    return true;
}

static uint64_t unit_id(Dwarf_CU *unit) {
    uint64_t id = 0;
    dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

/* Addresses need the linker, so they stay with the skeleton; before DWARF 5, range lists do too. */
static void borrow_from_skeleton(struct lp_dwarf_sections *view, const struct lp_dwarf_sections *main,
                                 Dwarf_Die *skeleton) {
    unsigned address_base = dwarf_hasattr(skeleton, DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base;
    view->parts[LP_DEBUG_ADDR] = tail(&main->parts[LP_DEBUG_ADDR], lp_die_number(skeleton, address_base));
    view->parts[LP_DEBUG_RANGES] = tail(&main->parts[LP_DEBUG_RANGES], lp_die_number(skeleton, DW_AT_GNU_ranges_base));
}

static bool find_root(Dwarf *dwarf, uint64_t id, Dwarf_Die *ret) {
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, ret, NULL) == 0;)
        if (type == DW_UT_split_compile && unit_id(unit) == id)
            return true;
    return false;
}

/* On success, takes over `unit`. */
static bool join(struct lp_split_units *units, struct lp_split_unit unit, struct lp_dwarf_sections view,
                 Dwarf_Die *skeleton, Dwarf_Die *ret) {
    borrow_from_skeleton(&view, units->main, skeleton);
    if (lp_dwarf_file_init(&unit.file, &view, units->search->binary->header.e_machine, true) &&
        find_root(unit.file.dwarf, unit_id(skeleton->cu), ret)) {
        LP_VECTOR_PUSH(&units->units, unit);
        return true;
    }
    lp_dwarf_file_deinit(&unit.file);
    return false;
}

/* `index` is NULL for a .dwo file. What is read stays the caller's to release, even on failure. */
static bool read_file(const char *path, struct lp_dwarf_sections *sections, struct lp_section *index) {
    struct lp_elf *elf = lp_elf_open(path);
    if (!elf)
        return false;
    lp_dwarf_sections_init(sections, elf, true);
    if (index)
        *index = lp_section_read(elf, ".debug_cu_index");
    bool is_whole = !elf->is_damaged && lp_elf_is_unchanged(elf);
    lp_elf_destroy(elf);
    return is_whole;
}

static void package_deinit(struct lp_split_package *package) {
    lp_dwarf_sections_deinit(&package->sections);
    lp_section_deinit(&package->index);
}

static void seek_packages(struct lp_split_units *units) {
    char *binary = lp_real_name(units->search->binary->path), *name = lp_format("%s.dwp", binary);
    free(binary);
    struct lp_paths paths = lp_split_file_paths(units->search, name, NULL);
    LP_VECTOR_EACH (path, &paths.list) {
        struct lp_split_package package = {0};
        if (read_file(*path, &package.sections, &package.index))
            LP_VECTOR_PUSH(&units->packages, package);
        else
            package_deinit(&package);
    }
    lp_paths_deinit(&paths);
    free(name);
    units->has_sought_packages = true;
}

static bool open_in_package(struct lp_split_units *units, Dwarf_Die *skeleton, Dwarf_Die *ret) {
    if (!units->has_sought_packages)
        seek_packages(units);
    struct lp_dwarf_sections view;
    LP_VECTOR_EACH (package, &units->packages)
        if (find_in_package(package, unit_id(skeleton->cu), &view) &&
            join(units, (struct lp_split_unit){0}, view, skeleton, ret))
            return true;
    return false;
}

static bool open_in_file(struct lp_split_units *units, const char *name, Dwarf_Die *skeleton, Dwarf_Die *ret) {
    struct lp_paths paths = lp_split_file_paths(units->search, name, lp_die_text(skeleton, DW_AT_comp_dir));
    bool found = false;
    for (size_t i = 0; i < paths.list.count && !found; i++) {
        struct lp_split_unit unit = {0};
        found = read_file(paths.list.items[i], &unit.owned, NULL) && join(units, unit, unit.owned, skeleton, ret);
        if (!found)
            lp_dwarf_sections_deinit(&unit.owned);
    }
    lp_paths_deinit(&paths);
    return found;
}

bool lp_split_units_open(struct lp_split_units *units, Dwarf_Die *skeleton, Dwarf_Die *ret) {
    const char *name = lp_die_text(skeleton, DW_AT_dwo_name);
    name = name ? name : lp_die_text(skeleton, DW_AT_GNU_dwo_name);
    if (open_in_package(units, skeleton, ret) || (name && open_in_file(units, name, skeleton, ret)))
        return true;
    lp_trouble_note(units->search->trouble,
                    "%s lacks inline frames: %s is missing or from another build; name its folder with --debug-dir",
                    units->search->binary->path, name ? name : "a .dwo file");
    return false;
}

void lp_split_units_deinit(struct lp_split_units *units) {
    LP_VECTOR_EACH (unit, &units->units) {
        lp_dwarf_file_deinit(&unit->file);
        lp_dwarf_sections_deinit(&unit->owned);
    }
    LP_VECTOR_EACH (package, &units->packages)
        package_deinit(package);
    LP_VECTOR_DEINIT(&units->units);
    LP_VECTOR_DEINIT(&units->packages);
}
