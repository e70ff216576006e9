#include "symbolizer/linux/symbol_table.h"

#include <string.h>
#include <xxhash.h>

#include "symbolizer/demangle.h"

enum {
    HIDDEN_VERSION = 0x8000
};

/* In `aliases`, for a name that several functions have, or that is unlike its alias. */
static const uint64_t NO_ALIAS = UINT64_MAX;

/* Assembly often leaves a function without a type. */
static bool is_function(const GElf_Sym *symbol, const struct lp_range *code) {
    int type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) && symbol->st_size > 0 &&
           symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS && lp_range_holds(code, symbol->st_value);
}

/* A version that is kept only for old programs: name@VERSION in .symtab, where the current one has @@, and a hidden
 * one in .dynsym. `versions` is NULL for .symtab. */
static bool is_outdated(const char *name, Elf_Data *versions, int index) {
    GElf_Versym version;
    if (gelf_getversym(versions, index, &version))
        return version & HIDDEN_VERSION;
    const char *mark = strchr(name, '@');
    return mark && mark[1] != '@';
}

static void add_symbols(struct lp_symbol_table *table, const struct lp_elf *elf, Elf_Data *entries, Elf_Data *versions,
                        const struct lp_section *names, bool is_dynamic) {
    struct lp_range code = lp_elf_code_range(elf);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(entries, i, &symbol); i++) {
        const char *name = symbol.st_name < names->size ? (const char *)names->bytes + symbol.st_name : "";
        int type = GELF_ST_TYPE(symbol.st_info);
        struct lp_elf_symbol entry = {name,
                                      symbol.st_value,
                                      symbol.st_size,
                                      GELF_ST_BIND(symbol.st_info),
                                      is_outdated(name, versions, i),
                                      type == STT_GNU_IFUNC,
                                      is_dynamic};
        if (is_function(&symbol, &code) && *name)
            LP_VECTOR_PUSH(&table->symbols, entry);
        else if (type == STT_OBJECT && symbol.st_shndx != SHN_UNDEF && *name)
            LP_VECTOR_PUSH(&table->variables, entry);
    }
}

bool lp_symbol_table_add(struct lp_symbol_table *table, struct lp_elf *elf, const char *section_name) {
    GElf_Shdr header, names_header;
    Elf_Scn *section = lp_elf_find_section(elf, section_name, &header);
    if (!section)
        return false;
    Elf_Data *entries = elf_getdata(section, NULL);
    if (!entries || !gelf_getshdr(elf_getscn(elf->handle, header.sh_link), &names_header) ||
        names_header.sh_type != SHT_STRTAB) {
        elf->is_damaged = true;
        return false;
    }
    struct lp_section names = lp_section_read_at(elf, &names_header);
    LP_VECTOR_PUSH(&table->names, names);
    bool is_dynamic = header.sh_type == SHT_DYNSYM;
    Elf_Scn *versions = is_dynamic ? lp_elf_find_section(elf, ".gnu.version", &header) : NULL;
    add_symbols(table, elf, entries, elf_getdata(versions, NULL), &names, is_dynamic);
    return names.size > 0;
}

static bool is_reserved(const char *name) {
    return name[0] == '_' && name[1] != 'Z' && name[1] != 'R';
}

/* Least for the alias that a person is likeliest to know. Each term outweighs all that follow it. */
static uint64_t obscurity(const struct lp_elf_symbol *symbol) {
    uint64_t score = is_reserved(symbol->name);
    score = score << 1 | (symbol->binding == STB_LOCAL);
    score = score << 1 | symbol->is_outdated;
    score = score << 16 | (uint16_t)strspn(symbol->name, "_");
    score = score << 1 | (symbol->binding == STB_WEAK);
    return score << 32 | (uint32_t)lp_symbol_stem_length(symbol->name);
}

/* Where symbols overlap, the last in this order wins: the innermost, and of aliases the best known. */
static int compare_symbols(const void *left, const void *right) {
    const struct lp_elf_symbol *a = left, *b = right;
    if (a->address != b->address)
        return LP_COMPARE(a->address, b->address);
    if (a->size != b->size)
        return LP_COMPARE(b->size, a->size);
    uint64_t of_a = obscurity(a), of_b = obscurity(b);
    return of_a != of_b ? LP_COMPARE(of_b, of_a) : strcmp(b->name, a->name);
}

static uint64_t hash_stem(const char *name) {
    return XXH3_64bits(name, lp_symbol_stem_length(name));
}

static bool is_clone(const char *name) {
    return name[lp_symbol_stem_length(name)] == '.';
}

/* A linker that folds identical code makes aliases of functions that have nothing to do with each other. */
static bool is_spelt_within(const char *alias, const char *name) {
    alias += strspn(alias, "_");
    return memmem(name, strlen(name), alias, lp_symbol_stem_length(alias));
}

static void note_alias(struct lp_symbol_table *table, const char *name, size_t best) {
    if (!is_reserved(name) || is_clone(name))
        return;
    uint64_t key = hash_stem(name), known = lp_map_get(&table->aliases, key);
    bool is_clear = (!known || known == best + 1) && is_spelt_within(table->symbols.items[best].name, name);
    lp_map_put(&table->aliases, key, is_clear ? best + 1 : NO_ALIAS);
}

static void seal(struct lp_symbol_table *table) {
    LP_VECTOR_SORT(&table->symbols, compare_symbols);
    const struct lp_elf_symbol *symbols = table->symbols.items;
    for (size_t first = 0, last = 0; last < table->symbols.count; last++) {
        const struct lp_elf_symbol *best = &symbols[last];
        if (last + 1 < table->symbols.count && best[1].address == best->address && best[1].size == best->size)
            continue;
        lp_ranges_add(&table->ranges, best->address, best->address + best->size, (uint32_t)last);
        for (; first <= last; first++)
            note_alias(table, symbols[first].name, last);
    }
    lp_ranges_seal(&table->ranges, LP_HIGHEST_WINS);
}

bool lp_symbol_table_load(struct lp_symbol_table *table, struct lp_elf *own, struct lp_elf *separate) {
    bool has_all = (separate && lp_symbol_table_add(table, separate, ".symtab")) ||
                   (own && lp_symbol_table_add(table, own, ".symtab"));
    struct lp_elf *embedded = own && !has_all ? lp_section_open_embedded(own) : NULL;
    if (embedded)
        has_all = lp_symbol_table_add(table, embedded, ".symtab");
    lp_elf_destroy(embedded);
    /* Even beside a .symtab, which `strip --keep-symbol` may have thinned. */
    if (own)
        lp_symbol_table_add(table, own, ".dynsym");
    seal(table);
    return has_all;
}

const struct lp_elf_symbol *lp_symbol_table_find_variable(struct lp_symbol_table *table, uint64_t address) {
    if (table->variable_ranges.list.count == 0) {
        LP_VECTOR_SORT(&table->variables, compare_symbols);
        for (uint32_t i = 0; i < table->variables.count; i++) {
            const struct lp_elf_symbol *variable = &table->variables.items[i];
            lp_ranges_add(&table->variable_ranges, variable->address, variable->address + variable->size, i);
        }
        lp_ranges_seal(&table->variable_ranges, LP_HIGHEST_WINS);
    }
    const struct lp_range *range = lp_ranges_find(&table->variable_ranges, address);
    return range ? &table->variables.items[range->value] : NULL;
}

const char *lp_symbol_table_find(const struct lp_symbol_table *table, uint64_t address) {
    const struct lp_range *range = lp_ranges_find(&table->ranges, address);
    return range ? lp_symbol_table_public_name(table, table->symbols.items[range->value].name) : NULL;
}

const char *lp_symbol_table_public_name(const struct lp_symbol_table *table, const char *name) {
    uint64_t alias = is_reserved(name) ? lp_map_get(&table->aliases, hash_stem(name)) : 0;
    return alias && alias != NO_ALIAS ? table->symbols.items[alias - 1].name : name;
}

void lp_symbol_table_deinit(struct lp_symbol_table *table) {
    LP_VECTOR_EACH (names, &table->names)
        lp_section_deinit(names);
    LP_VECTOR_DEINIT(&table->names);
    LP_VECTOR_DEINIT(&table->symbols);
    LP_VECTOR_DEINIT(&table->variables);
    lp_ranges_deinit(&table->ranges);
    lp_ranges_deinit(&table->variable_ranges);
    lp_map_deinit(&table->aliases);
}
