/* Joins the sources of names, best first: the PDB, COFF symbols and exports, and the bare start of the function. */
#include "symbolizer/symbolizer.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/demangle.h"
#include "symbolizer/windows/pdb.h"

struct lp_binary {
    struct lp_pe_file *file;
    const struct lp_symbol_options *options;
    struct lp_trouble trouble;

    bool is_loaded;
    struct lp_pdb *pdb; /* or NULL */
    struct lp_pe_symbols symbols;
    struct lp_symbol answer;
};

struct lp_error *lp_binary_create(int fd, const char *path, const struct lp_symbol_options *options,
                                  struct lp_binary **ret) {
    struct lp_pe_file *file;
    struct lp_error *error = lp_pe_file_create(fd, path, &file);
    *ret = error ? NULL : LP_NEW(struct lp_binary);
    if (*ret)
        **ret = (struct lp_binary){file, options};
    return error;
}

void lp_binary_destroy(struct lp_binary *binary) {
    if (!binary)
        return;
    lp_pdb_destroy(binary->pdb);
    lp_pe_symbols_deinit(&binary->symbols);
    lp_pe_file_destroy(binary->file);
    free((char *)binary->answer.function);
    free(binary->trouble.message);
    free(binary);
}

static void load(struct lp_binary *binary) {
    if (binary->is_loaded)
        return;
    binary->is_loaded = true;
    binary->pdb = lp_pdb_create(binary->file, binary->options, &binary->trouble);
    lp_pe_symbols_load(&binary->symbols, binary->file);
}

static struct lp_symbols symbolize_without_pdb(struct lp_binary *binary, uint64_t address) {
    const struct lp_function_symbol *symbol = lp_pe_symbols_find(&binary->symbols, address);
    const struct lp_range *function = lp_ranges_find(&binary->symbols.functions, address);
    free((char *)binary->answer.function);
    binary->answer.function =
        symbol ? lp_readable_name(symbol->name)
               : lp_format("%s+0x%" PRIx64, lp_path_name(binary->file->path), function ? function->start : address);
    struct lp_symbols symbols = {&binary->answer, 1};
    if (function)
        symbols.extent =
            (struct lp_extent){(uint32_t)(address - function->start), (uint32_t)(function->end - function->start)};
    return symbols;
}

struct lp_symbols lp_binary_symbolize(struct lp_binary *binary, uint64_t address) {
    load(binary);
    /* A disassembler shows addresses as they would be at the image's preferred base. */
    const IMAGE_OPTIONAL_HEADER64 *header = &binary->file->headers.OptionalHeader;
    if (address >= header->SizeOfImage && address - header->ImageBase < header->SizeOfImage)
        address -= header->ImageBase;
    struct lp_symbols symbols = binary->pdb ? lp_pdb_symbolize(binary->pdb, address) : (struct lp_symbols){0};
    if (symbols.count == 0)
        return symbolize_without_pdb(binary, address);
    if (binary->options->no_inline)
        return (struct lp_symbols){symbols.items + symbols.count - 1, 1, symbols.extent};
    return symbols;
}

struct lp_binary_survey lp_binary_survey(struct lp_binary *binary) {
    load(binary);
    return (struct lp_binary_survey){binary->pdb != NULL, binary->pdb || binary->symbols.has_all_names};
}

/* DbgHelp can list neither the inlined functions nor the places of parameters without an address to stand at. */
bool lp_binary_visit_inlined(struct lp_binary *binary, struct lp_inlined_visitor visitor) {
    (void)binary;
    (void)visitor;
    return true;
}

/* No build would help, so none is blamed. */
const char *lp_binary_source_name(struct lp_binary *binary, uint64_t address) {
    (void)binary;
    (void)address;
    return NULL;
}

bool lp_binary_lacks_debug_info(struct lp_binary *binary, uint64_t address) {
    (void)binary;
    (void)address;
    return false;
}

struct lp_parameters lp_binary_parameters(struct lp_binary *binary, uint64_t entry) {
    (void)binary;
    (void)entry;
    return (struct lp_parameters){0};
}

lp_local_arrays lp_binary_char_arrays(struct lp_binary *binary, uint64_t address) {
    (void)binary;
    (void)address;
    return (lp_local_arrays){0};
}

const char *lp_binary_trouble(const struct lp_binary *binary) {
    return binary->trouble.message;
}
