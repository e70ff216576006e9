#include "symbolizer/machine_code.h"

#include "base/memory.h"
#include "pe_frames.h"
#include "symbolizer/windows/machine_code.h"
#include "symbolizer/windows/pdb.h"

struct pe_code {
    struct lp_machine_code code;
    struct lp_pe_file *file;
    struct lp_pe_symbols symbols;
};

const struct lp_pe *lp_machine_code_image(const struct lp_machine_code *code) {
    return &((const struct pe_code *)code)->file->pe;
}

static void load_symbols(struct pe_code *whole, const struct lp_symbol_options *options) {
    struct lp_trouble trouble = {0}; /* the symbolizer tells of it */
    struct lp_pdb *pdb = lp_pdb_create(whole->file, options, &trouble);
    if (pdb)
        lp_pdb_list_functions(pdb, &whole->symbols);
    lp_pdb_destroy(pdb);
    free(trouble.message);
    lp_pe_symbols_load(&whole->symbols, whole->file);
}

struct lp_error *lp_machine_code_create(int fd, const char *path, const struct lp_symbol_options *options,
                                        struct lp_machine_code **ret) {
    struct lp_pe_file *file;
    struct lp_error *error = lp_pe_file_create(fd, path, &file);
    *ret = NULL;
    if (error)
        return error;
    struct pe_code *whole = LP_NEW(struct pe_code);
    struct lp_machine_code *code = *ret = &whole->code;
    whole->file = file;
    load_symbols(whole, options);
    LP_VECTOR_EACH (symbol, &whole->symbols.list) {
        if (symbol->size)
            LP_VECTOR_PUSH(&code->symbols, *symbol);
        code->has_go |= strcmp(symbol->name, "runtime.goexit") == 0;
    }
    code->has_all_names = whole->symbols.has_all_names;
    code->is_native = file->headers.FileHeader.Machine == LP_PE_MACHINE;
    code->functions = whole->symbols.functions;
    LP_VECTOR_EACH (section, &file->sections) {
        uint64_t start = section->header.VirtualAddress;
        if (section->header.Characteristics & IMAGE_SCN_MEM_EXECUTE)
            LP_VECTOR_PUSH(&code->text,
                           {start, start + LP_MIN(section->header.Misc.VirtualSize, section->header.SizeOfRawData)});
    }
    return NULL;
}

void lp_machine_code_destroy(struct lp_machine_code *code) {
    struct pe_code *whole = (struct pe_code *)code;
    if (!code)
        return;
    LP_VECTOR_DEINIT(&code->symbols);
    LP_VECTOR_DEINIT(&code->text);
    lp_pe_symbols_deinit(&whole->symbols);
    lp_pe_file_destroy(whole->file);
    free(whole);
}

/* The symbols come from the PDB, as the names in reports do. */
char *lp_machine_code_source_name(struct lp_machine_code *code, const struct lp_function_symbol *symbol) {
    (void)code;
    (void)symbol;
    return NULL;
}

/* DbgHelp gives one name for an address. */
char *lp_machine_code_folded_name(struct lp_machine_code *code, uint64_t *address, const char *wanted) {
    (void)code;
    (void)address;
    (void)wanted;
    return NULL;
}

/* A section is read when it is first needed. */
void lp_machine_code_read(struct lp_machine_code *code) {
    (void)code;
}

struct lp_cursor lp_machine_code_bytes(const struct lp_machine_code *code, uint64_t address) {
    return lp_pe_file_bytes(((const struct pe_code *)code)->file, address);
}

const char *lp_machine_code_name(const struct lp_machine_code *code, uint64_t address) {
    const struct lp_function_symbol *symbol = lp_pe_symbols_find(&((const struct pe_code *)code)->symbols, address);
    return symbol ? symbol->name : NULL;
}

/* In the file, a slot holds the address of a hint and the name. */
const char *lp_machine_code_import(const struct lp_machine_code *code, uint64_t slot) {
    const struct lp_pe *pe = lp_machine_code_image(code);
    const IMAGE_DATA_DIRECTORY *slots = &pe->headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
    struct lp_cursor in = lp_machine_code_bytes(code, slot);
    uint64_t hint = slot - slots->VirtualAddress < slots->Size ? lp_take_fixed(&in, sizeof hint) : 0;
    return hint && hint < UINT32_MAX ? lp_pe_text(pe, (uint32_t)hint + 2) : NULL;
}

bool lp_machine_code_is_relocated(const struct lp_machine_code *code, uint64_t address, size_t size) {
    const IMAGE_OPTIONAL_HEADER64 *header = &lp_machine_code_image(code)->headers->OptionalHeader;
    struct lp_cursor in = lp_machine_code_bytes(code, address + size - sizeof(uint64_t));
    return size > sizeof(uint64_t) && lp_take_fixed(&in, sizeof(uint64_t)) - header->ImageBase <= header->SizeOfImage;
}

/* A malloc that is linked in gets its memory from the system's heap, or has --allocator. */
bool lp_file_has_function(int fd, bool (*is_wanted)(const char *name)) {
    (void)fd;
    (void)is_wanted;
    return false;
}
