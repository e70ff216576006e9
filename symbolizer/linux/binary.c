/* Joins the sources of names, best first: DWARF, symbol tables, the PLT, and the bare start of the function. */
#include "symbolizer/linux/binary.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/demangle.h"
#include "symbolizer/known_answers.h"
#include "symbolizer/linux/cache_name.h"
#include "symbolizer/linux/debug_info.h"
#include "symbolizer/linux/folding.h"
#include "symbolizer/linux/forwarders.h"
#include "symbolizer/linux/function_bounds.h"
#include "symbolizer/linux/loaded_image.h"
#include "symbolizer/linux/plt.h"

struct lp_binary {
    struct lp_elf *elf;
    struct lp_debug_search search;
    struct lp_trouble trouble;

    /* It is held from the first look-up to the loading, so that what is cached comes from the file in the entry's name.
     */
    struct lp_elf *debug_file;
    bool has_sought_debug_file, has_tried_cache;
    struct lp_known_answers known;

    bool is_loaded;
    struct lp_debug_info *debug_info; /* or NULL */
    struct lp_symbol_table symbols;
    struct lp_function_bounds bounds;
    struct lp_folding folding;
    struct lp_plt plt;
    struct lp_forwarders forwarders;

    struct lp_symbol_list answer;
    char *made_name; /* which the answer may point to */
};

struct lp_error *lp_binary_create(int fd, const char *path, const struct lp_symbol_options *options,
                                  struct lp_binary **ret) {
    *ret = NULL;
    struct lp_elf *elf = lp_elf_create(fd, path);
    struct lp_error *error = lp_elf_check_kind(elf, path);
    if (error) {
        lp_elf_destroy(elf);
        return error;
    }
    struct lp_binary *binary = *ret = LP_NEW(struct lp_binary);
    binary->elf = elf;
    binary->search = (struct lp_debug_search){.binary = elf, .options = options, .trouble = &binary->trouble};
    binary->forwarders = (struct lp_forwarders){elf, &binary->symbols, &binary->bounds};
    return NULL;
}

static void unload(struct lp_binary *binary) {
    lp_debug_info_destroy(binary->debug_info);
    binary->debug_info = NULL;
    lp_folding_deinit(&binary->folding);
    lp_symbol_table_deinit(&binary->symbols);
    lp_function_bounds_deinit(&binary->bounds);
    free(binary->trouble.message);
    binary->trouble.message = NULL;
}

void lp_binary_destroy(struct lp_binary *binary) {
    if (!binary)
        return;
    lp_known_answers_deinit(&binary->known, !binary->trouble.message); /* a later run must meet the trouble too */
    unload(binary);
    lp_plt_deinit(&binary->plt);
    lp_forwarders_deinit(&binary->forwarders);
    lp_elf_destroy(binary->debug_file);
    lp_elf_destroy(binary->elf);
    LP_VECTOR_DEINIT(&binary->answer.list);
    free(binary->made_name);
    free(binary);
}

/* Judges a file, which may be NULL, after it was read. If it has changed, all that was loaded is dropped. */
static bool confirm(struct lp_binary *binary, const struct lp_elf *file) {
    if (file && !lp_elf_is_unchanged(file)) {
        unload(binary);
        lp_trouble_note(&binary->trouble, "%s changed while in use, so its names are lost; keep it as it is next time",
                        file->path);
        return false;
    }
    if (file && file->is_damaged)
        lp_trouble_note(&binary->trouble, "%s is damaged, so some names are missing; replace it", file->path);
    return true;
}

/* NULL if the binary has DWARF of its own. `own` is NULL if its contents are not to be trusted. */
static struct lp_elf *find_debug_file(struct lp_binary *binary, const struct lp_elf *own) {
    if (own && lp_section_exists(own, ".debug_info"))
        return NULL;
    if (!binary->debug_file && (!binary->has_sought_debug_file || !own))
        binary->debug_file = lp_find_debug_file(&binary->search, own != NULL);
    binary->has_sought_debug_file = true;
    return binary->debug_file;
}

static bool is_folded_jump(void *binary, uint64_t jump, uint64_t target) {
    return lp_binary_is_folded_jump(binary, jump, target);
}

/* `own` as above. Returns whether it could be trusted. */
static bool load_from(struct lp_binary *binary, struct lp_elf *own) {
    struct lp_elf *separate = find_debug_file(binary, own);
    if (separate || (own && lp_section_exists(own, ".debug_info")))
        binary->debug_info = lp_debug_info_create(separate ? separate : own, &binary->search, &binary->symbols);
    if (!lp_symbol_table_load(&binary->symbols, own, separate) && own && lp_section_exists(own, LP_COPIED_CODE_SECTION))
        lp_trouble_note(&binary->trouble,
                        "%s was deleted or replaced, so only its exported functions have names; pass --debug-dir with "
                        "the old file for the rest",
                        own->path);
    binary->folding = (struct lp_folding){&binary->symbols, binary->debug_info ? is_folded_jump : NULL, binary};
    if (own) {
        lp_function_bounds_init(&binary->bounds, own);
        lp_folding_read(&binary->folding, own);
    }
    confirm(binary, separate);
    lp_elf_destroy(separate);
    binary->debug_file = NULL;
    return confirm(binary, own);
}

/* Copies all that look-ups need, so that from here on the files may change freely. If the binary has changed already,
 * the build id that it had still leads to the right debug file. */
static void load(struct lp_binary *binary) {
    if (!confirm(binary, binary->elf) || !load_from(binary, binary->elf))
        load_from(binary, NULL);
    binary->is_loaded = true;
}

static void open_cache(struct lp_binary *binary) {
    binary->has_tried_cache = true;
    if (binary->is_loaded || !lp_may_be_cached(binary->elf))
        return;
    char *name = lp_cache_name_of(&binary->search, find_debug_file(binary, binary->elf));
    if (name)
        lp_known_answers_init(&binary->known, name);
}

static const char *keep_name(struct lp_binary *binary, char *name) {
    free(binary->made_name);
    return binary->made_name = name;
}

static char *name_of_variable(const struct lp_elf_symbol *variable, uint64_t address) {
    char *name = lp_readable_name(variable->name);
    if (address == variable->address)
        return name;
    char *with_offset = lp_format("%s+%" PRIu64, name, address - variable->address);
    free(name);
    return with_offset;
}

static const char *name_without_dwarf(struct lp_binary *binary, uint64_t address) {
    const char *symbol = lp_symbol_table_find(&binary->symbols, address);
    if (symbol)
        return keep_name(binary, lp_readable_name(symbol));
    const char *stub = lp_plt_find(&binary->plt, binary->elf, &binary->symbols, address);
    if (stub)
        return stub;
    struct lp_range code = lp_elf_code_range(binary->elf);
    const struct lp_elf_symbol *variable =
        lp_range_holds(&code, address) ? NULL : lp_symbol_table_find_variable(&binary->symbols, address);
    if (variable)
        return keep_name(binary, name_of_variable(variable, address));
    uint64_t start = lp_function_bounds_start(&binary->bounds, address);
    return keep_name(binary, lp_format("%s+0x%" PRIx64, lp_path_name(binary->elf->path), start));
}

/* With -g1, DWARF leaves out the namespaces and classes around a function, but its symbol still has them. */
static const char *qualify(struct lp_binary *binary, const char *name, uint64_t address) {
    const char *symbol = strstr(name, "::") ? NULL : lp_symbol_table_find(&binary->symbols, address);
    const char *full = symbol ? keep_name(binary, lp_demangle(symbol)) : NULL;
    size_t length = strlen(name);
    if (!full || strlen(full) < length + 2)
        return name;
    const char *last = full + strlen(full) - length;
    return strncmp(last - 2, "::", 2) == 0 && strcmp(last, name) == 0 ? full : name;
}

static struct lp_extent extent_at(struct lp_binary *binary, uint64_t address) {
    const struct lp_range *range = lp_ranges_find(&binary->symbols.ranges, address);
    bool is_forwarder = !range && !binary->debug_info && lp_is_forwarder(&binary->forwarders, address);
    if (!range)
        range = lp_ranges_find(lp_function_bounds_all(&binary->bounds), address);
    if (!range || range->end - range->start > UINT32_MAX)
        return (struct lp_extent){0};
    return (struct lp_extent){(uint32_t)(address - range->start), (uint32_t)(range->end - range->start), is_forwarder};
}

static struct lp_symbols look_up(struct lp_binary *binary, uint64_t address) {
    if (!binary->is_loaded)
        load(binary);
    struct lp_symbol_list *answer = &binary->answer;
    answer->list.count = 0;
    struct lp_symbol outer = {0};
    if (binary->debug_info)
        outer = lp_debug_info_find(binary->debug_info, address, answer);
    char *shared = lp_folding_name(&binary->folding, address, NULL);
    outer.function = shared           ? keep_name(binary, shared)
                     : outer.function ? qualify(binary, outer.function, address)
                                      : name_without_dwarf(binary, address);
    LP_VECTOR_PUSH(&answer->list, outer);
    return (struct lp_symbols){answer->list.items, answer->list.count, extent_at(binary, address)};
}

struct lp_symbols lp_binary_symbolize(struct lp_binary *binary, uint64_t address) {
    if (!binary->has_tried_cache)
        open_cache(binary);
    struct lp_symbols symbols = lp_known_answers_find(&binary->known, address);
    if (symbols.count == 0)
        lp_known_answers_add(&binary->known, address, symbols = look_up(binary, address));
    if (binary->search.options->no_inline)
        return (struct lp_symbols){symbols.items + symbols.count - 1, 1, symbols.extent};
    return symbols;
}

const char *lp_binary_source_name(struct lp_binary *binary, uint64_t address) {
    if (!binary->is_loaded)
        load(binary);
    binary->answer.list.count = 0;
    const char *name =
        binary->debug_info ? lp_debug_info_find(binary->debug_info, address, &binary->answer).function : NULL;
    return name ? qualify(binary, name, address) : NULL;
}

bool lp_binary_is_folded_jump(struct lp_binary *binary, uint64_t jump, uint64_t target) {
    if (!binary->is_loaded)
        load(binary);
    return binary->debug_info && lp_debug_info_is_folded_jump(binary->debug_info, jump, target);
}

const char *lp_binary_main_program(struct lp_binary *binary, uint64_t address) {
    if (!binary->is_loaded)
        load(binary);
    return binary->debug_info ? lp_debug_info_main_program(binary->debug_info, address) : NULL;
}

/* Rust's standard library brings crates for its backtraces without their lines, and what they use of core. */
static bool is_of_rust_backtraces(const char *symbol) {
    static const char *const globs[] = {"_R*_5gimli*",    "_R*_9addr2line*",    "_R*_14rustc_demangle*",
                                        "_R*_6object*",   "_R*_11miniz_oxide*", "_R*_6adler2*",
                                        "_R*_7___rustc*", "_R*_4core*",         NULL};
    return symbol && lp_glob_matches_any(globs, symbol);
}

/* The entry point comes from the C library, and would count for much in a small program. */
static void measure_lines(struct lp_binary *binary, struct lp_binary_survey *survey) {
    const struct lp_ranges *functions = &binary->symbols.ranges;
    if (functions->list.count == 0)
        functions = lp_function_bounds_all(&binary->bounds);
    LP_VECTOR_EACH (function, &functions->list) {
        enum lp_line_cover cover = lp_debug_info_line_cover(binary->debug_info, function->start);
        survey->has_toolchain_lines |= cover == LP_TOOLCHAIN_LINES;
        if (cover == LP_TOOLCHAIN_LINES || function->start == binary->elf->header.e_entry ||
            (cover == LP_NO_LINES && is_of_rust_backtraces(lp_symbol_table_find(&binary->symbols, function->start))))
            continue;
        survey->code_size += function->end - function->start;
        survey->size_with_lines += cover == LP_OWN_LINES ? function->end - function->start : 0;
    }
}

struct lp_binary_survey lp_binary_survey(struct lp_binary *binary) {
    if (!binary->is_loaded)
        load(binary);
    struct lp_binary_survey survey = {binary->debug_info != NULL, lp_section_exists(binary->elf, ".symtab")};
    if (binary->debug_info)
        measure_lines(binary, &survey);
    LP_VECTOR_EACH (symbol, &binary->symbols.symbols)
        survey.defines_malloc |= strcmp(symbol->name, "malloc") == 0;
    /* As in __asan_init, whether it is defined or imported. */
    LP_VECTOR_EACH (names, &binary->symbols.names)
        survey.has_sanitizer |= names->size && memmem(names->bytes, names->size, "san_init", sizeof "san_init");
    return survey;
}

bool lp_binary_visit_inlined(struct lp_binary *binary, struct lp_inlined_visitor visitor) {
    if (!binary->is_loaded)
        load(binary);
    if (binary->debug_info)
        lp_debug_info_visit_inlined(binary->debug_info, visitor);
    return !binary->trouble.message;
}

bool lp_binary_lacks_debug_info(struct lp_binary *binary, uint64_t address) {
    if (!binary->is_loaded)
        load(binary);
    return !binary->debug_info || !lp_debug_info_covers(binary->debug_info, address);
}

struct lp_parameters lp_binary_parameters(struct lp_binary *binary, uint64_t entry) {
    if (!binary->is_loaded)
        load(binary);
    return binary->debug_info ? lp_debug_info_parameters(binary->debug_info, entry) : (struct lp_parameters){0};
}

lp_local_arrays lp_binary_char_arrays(struct lp_binary *binary, uint64_t address) {
    if (!binary->is_loaded)
        load(binary);
    return binary->debug_info ? lp_debug_info_char_arrays(binary->debug_info, address) : (lp_local_arrays){0};
}

const char *lp_binary_trouble(const struct lp_binary *binary) {
    return binary->trouble.message;
}
