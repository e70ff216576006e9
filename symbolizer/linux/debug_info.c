#include "symbolizer/linux/debug_info.h"

#include <dwarf.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/linux/die_names.h"
#include "symbolizer/linux/die_walk.h"
#include "symbolizer/linux/inlined_calls.h"
#include "symbolizer/linux/line_table.h"
#include "symbolizer/linux/local_arrays.h"
#include "symbolizer/linux/parameters.h"
#include "symbolizer/linux/region_hosts.h"
#include "symbolizer/linux/scopes.h"
#include "symbolizer/linux/split_units.h"
#include "symbolizer/linux/unit_index.h"

struct unit {
    struct lp_line_table lines;
    struct lp_scopes scopes;
};

struct lp_debug_info {
    const struct lp_debug_search *search;
    char *path;
    struct lp_range code;
    struct lp_dwarf_sections sections, supplement_sections;
    struct lp_dwarf_file file, supplement;
    struct lp_split_units split_units;
    struct lp_unit_index index;
    struct lp_map units; /* those read so far, by their number in the index */
    struct lp_die_names names;
    struct lp_map name_of_region; /* by the address of its DIE, for those that are named by line */
};

static void note_damage(const struct lp_debug_info *info, const char *path) {
    lp_trouble_note(info->search->trouble, "%s has damaged DWARF, so some names and lines are missing; replace it",
                    path);
}

static void attach_supplement(struct lp_debug_info *info, struct lp_elf *file) {
    struct lp_elf *supplement = lp_find_supplement(info->search, file);
    if (!supplement)
        return;
    lp_dwarf_sections_init(&info->supplement_sections, supplement, false);
    if (!supplement->is_damaged && lp_elf_is_unchanged(supplement) &&
        lp_dwarf_file_init(&info->supplement, &info->supplement_sections, file->header.e_machine, false))
        dwarf_setalt(info->file.dwarf, info->supplement.dwarf);
    else
        note_damage(info, supplement->path);
    lp_elf_destroy(supplement);
}

struct lp_debug_info *lp_debug_info_create(struct lp_elf *file, const struct lp_debug_search *search,
                                           const struct lp_symbol_table *symbols) {
    if (!lp_section_exists(file, ".debug_info"))
        return NULL;
    struct lp_debug_info *info = LP_NEW(struct lp_debug_info);
    info->search = search;
    info->path = lp_strdup(file->path);
    info->code = lp_elf_code_range(file);
    info->split_units = (struct lp_split_units){.search = search, .main = &info->sections};
    info->names.symbols = symbols;

    lp_dwarf_sections_init(&info->sections, file, false);
    if (search->options->reads_parameters)
        lp_dwarf_sections_add_locations(&info->sections, file);
    if (file->is_damaged || !lp_dwarf_file_init(&info->file, &info->sections, file->header.e_machine, false)) {
        note_damage(info, info->path);
        lp_debug_info_destroy(info);
        return NULL;
    }
    attach_supplement(info, file);
    if (!lp_unit_index_init(&info->index, info->file.dwarf, &info->sections, info->code))
        note_damage(info, info->path);
    return info;
}

void lp_debug_info_destroy(struct lp_debug_info *info) {
    if (!info)
        return;
    LP_MAP_EACH (entry, &info->units) {
        struct unit *unit = lp_map_get_pointer(&info->units, entry->key);
        lp_line_table_deinit(&unit->lines);
        lp_scopes_deinit(&unit->scopes);
        free(unit);
    }
    lp_map_deinit(&info->units);
    lp_map_deinit(&info->name_of_region);
    lp_die_names_deinit(&info->names);
    lp_unit_index_deinit(&info->index);
    lp_split_units_deinit(&info->split_units);
    lp_dwarf_file_deinit(&info->file);
    lp_dwarf_file_deinit(&info->supplement);
    lp_dwarf_sections_deinit(&info->sections);
    lp_dwarf_sections_deinit(&info->supplement_sections);
    free(info->path);
    free(info);
}

static bool read_lines(struct lp_debug_info *info, Dwarf_Die *root, struct lp_line_table *lines) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!dwarf_attr(root, DW_AT_stmt_list, &attribute))
        return true;
    return dwarf_formudata(&attribute, &offset) == 0 &&
           lp_line_table_init(lines, &info->sections, offset, lp_die_text(root, DW_AT_comp_dir), info->code);
}

static bool read_scopes(struct lp_debug_info *info, Dwarf_Die *root, struct lp_scopes *scopes) {
    bool is_skeleton = dwarf_hasattr(root, DW_AT_dwo_name) || dwarf_hasattr(root, DW_AT_GNU_dwo_name);
    Dwarf_Die split_root;
    /* Without its other half a skeleton is still worth reading: -fsplit-dwarf-inlining leaves scopes in it. */
    if (!is_skeleton || !lp_split_units_open(&info->split_units, root, &split_root))
        return lp_scopes_init(scopes, root, 0, info->code);
    Dwarf_Addr base;
    return lp_scopes_init(scopes, &split_root, dwarf_lowpc(root, &base) == 0 ? base : 0, info->code);
}

static struct unit *get_unit(struct lp_debug_info *info, uint32_t number) {
    struct unit *unit = lp_map_get_pointer(&info->units, number);
    if (unit)
        return unit;
    unit = LP_NEW(struct unit);
    lp_map_put_pointer(&info->units, number, unit);
    Dwarf_Die root;
    if (!dwarf_offdie(info->file.dwarf, info->index.roots.items[number], &root) ||
        !read_scopes(info, &root, &unit->scopes) || !read_lines(info, &root, &unit->lines))
        note_damage(info, info->path);
    return unit;
}

static struct lp_symbol place(struct unit *unit, uint64_t file, uint64_t line) {
    const char *path = lp_source_files_path(&unit->lines.files, file);
    return (struct lp_symbol){.file = path, .line = path ? (uint32_t)line : 0};
}

static struct lp_symbol place_of_call(struct unit *unit, Dwarf_Die *call) {
    if (!dwarf_hasattr(call, DW_AT_call_file))
        return (struct lp_symbol){0};
    return place(unit, lp_die_number(call, DW_AT_call_file), lp_die_number(call, DW_AT_call_line));
}

static bool is_hostless_region(const char *name) {
    return name && strncmp(name, "{omp_", strlen("{omp_")) == 0;
}

static const char *name_of_scope(struct lp_debug_info *info, const struct unit *unit, struct lp_scope *scope) {
    const char *name = lp_die_names_get(&info->names, &scope->die);
    if (!is_hostless_region(name))
        return name;
    const char *better = lp_map_get_pointer(&info->name_of_region, (uintptr_t)scope->die.addr);
    if (!better) {
        char *made = lp_name_region_by_line(&scope->die, &unit->scopes, &unit->lines, &info->names);
        better = made ? lp_strings_get(&info->names.strings, lp_strings_intern(&info->names.strings, made)) : name;
        lp_map_put_pointer(&info->name_of_region, (uintptr_t)scope->die.addr, better);
        free(made);
    }
    return better;
}

/* clang makes two functions of a region or a task, and inlines one into the other. */
static bool is_body_of_region(const char *name, struct lp_scope *caller) {
    return name && strstr(name, "{omp_") && lp_die_region(&caller->die).kind;
}

struct lp_symbol lp_debug_info_find(struct lp_debug_info *info, uint64_t address, struct lp_symbol_list *inlined) {
    const struct lp_range *range = lp_ranges_find(&info->index.ranges, address);
    if (!range)
        return (struct lp_symbol){0};
    struct unit *unit = get_unit(info, range->value);
    const struct lp_line_row *row = lp_line_table_find(&unit->lines, address);
    struct lp_symbol symbol = row ? place(unit, row->file, row->line) : (struct lp_symbol){0};

    struct lp_scope *scope = lp_scopes_find(&unit->scopes, address);
    for (; scope && scope->caller; scope = lp_scopes_caller(&unit->scopes, scope)) {
        symbol.function = name_of_scope(info, unit, scope);
        if (is_body_of_region(symbol.function, lp_scopes_caller(&unit->scopes, scope)))
            continue;
        if (symbol.function)
            LP_VECTOR_PUSH(&inlined->list, symbol);
        symbol = place_of_call(unit, &scope->die);
    }
    if (scope)
        symbol.function = name_of_scope(info, unit, scope);
    return symbol;
}

/* NULL if no unit describes the address. */
static struct lp_scopes *scopes_around(struct lp_debug_info *info, uint64_t address) {
    const struct lp_range *range = lp_ranges_find(&info->index.ranges, address);
    return range ? &get_unit(info, range->value)->scopes : NULL;
}

static struct lp_scope *scope_at(struct lp_debug_info *info, uint64_t address) {
    struct lp_scopes *scopes = scopes_around(info, address);
    return scopes ? lp_scopes_find(scopes, address) : NULL;
}

/* gcc describes no code for such a function. */
bool lp_debug_info_is_folded_jump(struct lp_debug_info *info, uint64_t jump, uint64_t target) {
    struct lp_scope *scope = scope_at(info, target);
    return scope && lp_die_is_by_gcc(&scope->die) && !scope_at(info, jump);
}

const char *lp_debug_info_main_program(struct lp_debug_info *info, uint64_t address) {
    struct lp_scopes *scopes = scopes_around(info, address);
    for (size_t i = 0; scopes && i < scopes->list.count; i++) {
        struct lp_scope *scope = &scopes->list.items[i];
        if (scope->caller && dwarf_hasattr_integrate(&scope->die, DW_AT_main_subprogram))
            return lp_die_names_get(&info->names, &scope->die);
    }
    return NULL;
}

/* They come compiled, and with their own DWARF. */
static bool is_of_rust_toolchain(struct lp_debug_info *info, uint32_t unit) {
    static const char *const folders[] = {"/rustc/*", "/rust/deps/*", "*/rustc-1.*", NULL};
    Dwarf_Die root;
    const char *folder = dwarf_offdie(info->file.dwarf, info->index.roots.items[unit], &root)
                             ? lp_die_text(&root, DW_AT_comp_dir)
                             : NULL;
    return folder && lp_glob_matches_any(folders, folder);
}

enum lp_line_cover lp_debug_info_line_cover(struct lp_debug_info *info, uint64_t address) {
    const struct lp_range *range = lp_ranges_find(&info->index.ranges, address);
    return !range ? LP_NO_LINES : is_of_rust_toolchain(info, range->value) ? LP_TOOLCHAIN_LINES : LP_OWN_LINES;
}

/* The one that all inlined calls at the address lie in, or NULL. */
static Dwarf_Die *function_at(struct lp_debug_info *info, uint64_t address) {
    struct lp_scopes *scopes = scopes_around(info, address);
    struct lp_scope *scope = scopes ? lp_scopes_find(scopes, address) : NULL;
    while (scope && scope->caller)
        scope = lp_scopes_caller(scopes, scope);
    return scope ? &scope->die : NULL;
}

struct lp_parameters lp_debug_info_parameters(struct lp_debug_info *info, uint64_t entry) {
    Dwarf_Die *function = function_at(info, entry);
    return function ? lp_die_parameters(function, entry) : (struct lp_parameters){0};
}

lp_local_arrays lp_debug_info_char_arrays(struct lp_debug_info *info, uint64_t address) {
    Dwarf_Die *function = function_at(info, address);
    return function ? lp_die_char_arrays(function, address) : (lp_local_arrays){0};
}

bool lp_debug_info_covers(const struct lp_debug_info *info, uint64_t address) {
    return lp_ranges_find(&info->index.ranges, address) != NULL;
}

void lp_debug_info_visit_inlined(struct lp_debug_info *info, struct lp_inlined_visitor visitor) {
    LP_VECTOR_EACH (offset, &info->index.roots) {
        Dwarf_Die root;
        struct lp_scopes scopes = {0};
        if (!dwarf_offdie(info->file.dwarf, *offset, &root) || !read_scopes(info, &root, &scopes))
            note_damage(info, info->path);
        lp_scopes_visit_inlined(&scopes, &info->names, visitor);
        lp_scopes_deinit(&scopes);
    }
}
