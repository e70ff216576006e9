#include "symbolizer/windows/pe_symbols.h"

#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "pe_frames.h"

void lp_pe_symbols_add(struct lp_pe_symbols *symbols, char *name, uint64_t address, uint64_t size) {
    LP_VECTOR_PUSH(&symbols->list, {name, address, size});
}

static void add_exports(struct lp_pe_symbols *symbols, const struct lp_pe_file *file) {
    const char *name;
    for (uint32_t i = 0, address; lp_pe_export(&file->pe, i, &name, &address); i++)
        if (name)
            LP_VECTOR_PUSH(&symbols->list, {lp_strdup(name), address, .is_exported = true});
}

/* The names that are too long for a symbol follow the symbols. */
static char *name_of(const IMAGE_SYMBOL *symbol, const char *names, size_t size) {
    const char *name =
        symbol->N.Name.Short ? (const char *)symbol->N.ShortName : names + LP_MIN(symbol->N.Name.Long, size);
    return lp_memdup(name,
                     strnlen(name, symbol->N.Name.Short ? sizeof symbol->N.ShortName : (size_t)(names + size - name)));
}

/* Sections, files and the linker's own marks are symbols too. */
static bool is_function_or_variable(const IMAGE_SYMBOL *symbol, const char *name, bool is_code) {
    bool is_global = symbol->StorageClass == IMAGE_SYM_CLASS_EXTERNAL;
    if (!is_global && symbol->StorageClass != IMAGE_SYM_CLASS_STATIC)
        return false;
    return ISFCN(symbol->Type) || (*name && *name != '.' && !symbol->NumberOfAuxSymbols && (is_global || !is_code));
}

static void add_coff_symbols(struct lp_pe_symbols *symbols, const struct lp_pe_file *file) {
    const IMAGE_FILE_HEADER *header = &file->headers.FileHeader;
    uint64_t length = (uint64_t)_filelengthi64(file->fd), table_size = header->NumberOfSymbols * sizeof(IMAGE_SYMBOL);
    if (!header->PointerToSymbolTable || !table_size || header->PointerToSymbolTable + table_size > length)
        return;
    char *bytes = lp_allocate(length - header->PointerToSymbolTable, 1);
    size_t size = lp_os_read_at(file->fd, bytes, length - header->PointerToSymbolTable, header->PointerToSymbolTable);
    for (size_t i = 0; size >= table_size && i < header->NumberOfSymbols; i++) {
        const IMAGE_SYMBOL *symbol = (const IMAGE_SYMBOL *)bytes + i;
        i += symbol->NumberOfAuxSymbols;
        if (symbol->SectionNumber < 1 || (size_t)symbol->SectionNumber > file->sections.count)
            continue;
        uint64_t address = file->sections.items[symbol->SectionNumber - 1].header.VirtualAddress + symbol->Value;
        char *name = name_of(symbol, bytes + table_size, size - table_size);
        if (is_function_or_variable(symbol, name, lp_pe_file_has_code_at(file, address)))
            LP_VECTOR_PUSH(&symbols->list, {name, address, .is_local = symbol->StorageClass == IMAGE_SYM_CLASS_STATIC});
        else
            free(name);
    }
    symbols->has_all_names = true;
    free(bytes);
}

static int compare_symbols(const void *a, const void *b) {
    const struct lp_function_symbol *one = a, *other = b;
    size_t underscores = strspn(one->name, "_"), other_underscores = strspn(other->name, "_");
    return one->address != other->address           ? LP_COMPARE(one->address, other->address)
           : one->is_exported != other->is_exported ? LP_COMPARE(one->is_exported, other->is_exported)
           : underscores != other_underscores       ? LP_COMPARE(other_underscores, underscores)
                                                    : strcmp(other->name, one->name);
}

static void add_table(struct lp_ranges *functions, const struct lp_pe_file *file) {
    uint32_t size;
    const RUNTIME_FUNCTION *table = lp_pe_directory(&file->pe, IMAGE_DIRECTORY_ENTRY_EXCEPTION, &size);
    for (uint32_t i = 0; i < size / sizeof *table; i++)
        lp_ranges_add(functions, table[i].BeginAddress, table[i].EndAddress, table[i].BeginAddress);
    lp_ranges_seal(functions, LP_HIGHEST_WINS);
}

/* A function may go on in further entries of the table, which no call leads to. */
static uint64_t end_by_table(const struct lp_pe_file *file, const RUNTIME_FUNCTION *function, uint64_t limit) {
    for (const RUNTIME_FUNCTION *next; function->EndAddress < limit; function = next)
        if (!(next = lp_pe_function_at(&file->pe, function->EndAddress)) || lp_pe_function_is_entry(&file->pe, next))
            break;
    return function->EndAddress;
}

/* One that the table lacks ends where the next begins. With only the exported names, that may be any of its nameless
 * neighbours, so it ends at the first padding. */
static uint64_t end_of_leaf(const struct lp_pe_symbols *symbols, const struct lp_pe_file *file, uint64_t start,
                            uint64_t limit) {
    struct lp_cursor in = lp_pe_file_bytes(file, start);
    uint64_t end = start + 1;
    for (; end < limit && end - start < lp_cursor_left(&in) && !lp_ranges_find(&symbols->functions, end); end++)
        if (!symbols->has_all_names && end % 16 == 0 && memchr("\xcc\x90\xc3", in.at[end - start - 1], 3))
            break;
    return end;
}

static void find_sizes(struct lp_pe_symbols *symbols, const struct lp_pe_file *file) {
    uint64_t limit = UINT64_MAX;
    for (size_t i = symbols->list.count; i-- > 0;) {
        struct lp_function_symbol *symbol = &symbols->list.items[i];
        if (i + 1 < symbols->list.count && symbol[1].address > symbol->address)
            limit = symbol[1].address;
        const RUNTIME_FUNCTION *function = lp_pe_function_at(&file->pe, (uint32_t)symbol->address);
        if (symbol->size || !lp_pe_file_has_code_at(file, symbol->address))
            continue;
        uint64_t end =
            function ? end_by_table(file, function, limit) : end_of_leaf(symbols, file, symbol->address, limit);
        symbol->size = LP_MIN(end, limit) - symbol->address;
    }
}

void lp_pe_symbols_load(struct lp_pe_symbols *symbols, const struct lp_pe_file *file) {
    add_exports(symbols, file);
    add_coff_symbols(symbols, file);
    LP_VECTOR_SORT(&symbols->list, compare_symbols);
    add_table(&symbols->functions, file);
    find_sizes(symbols, file);
    /* A named function takes in its further entries, so it must win over them. */
    LP_VECTOR_EACH (piece, &symbols->functions.list)
        piece->value /= 2;
    LP_VECTOR_EACH (symbol, &symbols->list)
        lp_ranges_add(&symbols->functions, symbol->address, symbol->address + symbol->size,
                      (uint32_t)symbol->address / 2 | 1U << 31);
    lp_ranges_seal(&symbols->functions, LP_HIGHEST_WINS);
}

const struct lp_function_symbol *lp_pe_symbols_find(const struct lp_pe_symbols *symbols, uint64_t address) {
    size_t low = 0, high = symbols->list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (symbols->list.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct lp_function_symbol *symbol = low ? &symbols->list.items[low - 1] : NULL;
    return symbol && address - symbol->address < LP_MAX(symbol->size, 1) ? symbol : NULL;
}

void lp_pe_symbols_deinit(struct lp_pe_symbols *symbols) {
    LP_VECTOR_EACH (symbol, &symbols->list)
        free((char *)symbol->name);
    LP_VECTOR_DEINIT(&symbols->list);
    lp_ranges_deinit(&symbols->functions);
    symbols->has_all_names = false;
}
