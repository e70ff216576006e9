#include "symbolizer/machine_code.h"

#include <string.h>

#include "base/memory.h"
#include "symbolizer/cpu.h"
#include "symbolizer/demangle.h"
#include "symbolizer/linux/binary.h"
#include "symbolizer/linux/debug_search.h"
#include "symbolizer/linux/folding.h"
#include "symbolizer/linux/function_bounds.h"
#include "symbolizer/linux/symbol_table.h"

struct elf_code {
    struct lp_machine_code code;
    struct lp_elf *elf;
    struct lp_symbol_table table;
    bool is_read;
    LP_VECTOR(struct lp_section) segments;
    struct lp_map import_of_slot;

    /* These two are made when they are first needed. */
    const struct lp_symbol_options *options;
    struct lp_binary *binary;
    struct lp_folding folding;
};

static bool has_fortran(const struct lp_symbol_table *table) {
    LP_VECTOR_EACH (names, &table->names)
        if (names->size > 0 && memmem(names->bytes, names->size, "gfortran", strlen("gfortran")))
            return true;
    return false;
}

static bool has_llvm(struct lp_elf *elf) {
    struct lp_section comment = lp_section_read(elf, ".comment");
    bool has_it = comment.size > 0 && (memmem(comment.bytes, comment.size, "clang", strlen("clang")) ||
                                       memmem(comment.bytes, comment.size, "rustc", strlen("rustc")));
    lp_section_deinit(&comment);
    return has_it;
}

struct lp_error *lp_machine_code_create(int fd, const char *path, const struct lp_symbol_options *options,
                                        struct lp_machine_code **ret) {
    struct lp_elf *elf = lp_elf_create(fd, path);
    struct lp_error *error = lp_elf_check_kind(elf, path);
    if (error) {
        lp_elf_destroy(elf);
        return error;
    }
    struct elf_code *self = LP_NEW(struct elf_code);
    struct lp_machine_code *code = *ret = &self->code;
    self->elf = elf;
    self->options = options;
    code->is_native = elf->header.e_machine == lp_cpu.elf_machine && elf->header.e_ident[EI_CLASS] == ELFCLASS64;
    code->has_go = lp_section_exists(elf, ".note.go.buildid") || lp_section_exists(elf, ".go.buildinfo");
    code->has_llvm = has_llvm(elf);

    struct lp_trouble trouble = {0};
    struct lp_debug_search search = {elf, options, &trouble};
    struct lp_elf *separate = lp_section_exists(elf, ".symtab") ? NULL : lp_find_debug_file(&search, true);
    code->has_all_names = lp_symbol_table_load(&self->table, elf, separate);
    code->has_fortran = has_fortran(&self->table);
    lp_elf_destroy(separate);
    free(trouble.message);
    LP_VECTOR_EACH (symbol, &self->table.symbols)
        LP_VECTOR_PUSH(&code->symbols, {symbol->name, symbol->address, symbol->size, symbol->is_indirect,
                                        symbol->is_dynamic, symbol->binding == STB_LOCAL, symbol->binding == STB_WEAK});
    return NULL;
}

void lp_machine_code_destroy(struct lp_machine_code *code) {
    struct elf_code *self = (struct elf_code *)code;
    if (!self)
        return;
    LP_VECTOR_DEINIT(&code->symbols);
    lp_ranges_deinit(&code->functions);
    LP_VECTOR_DEINIT(&code->text);
    LP_VECTOR_EACH (segment, &self->segments)
        lp_section_deinit(segment);
    LP_VECTOR_DEINIT(&self->segments);
    lp_map_deinit(&self->import_of_slot);
    lp_folding_deinit(&self->folding);
    lp_binary_destroy(self->binary);
    lp_symbol_table_deinit(&self->table);
    lp_elf_destroy(self->elf);
    free(self);
}

static void read_segments(struct elf_code *self) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(self->elf->handle, i, &header); i++) {
        GElf_Shdr as_section = {.sh_type = SHT_PROGBITS,
                                .sh_addr = header.p_vaddr,
                                .sh_offset = header.p_offset,
                                .sh_size = header.p_filesz};
        if (header.p_type != PT_LOAD || header.p_filesz == 0)
            continue;
        struct lp_section segment = lp_section_read_at(self->elf, &as_section);
        LP_VECTOR_PUSH(&self->segments, segment);
        if (header.p_flags & PF_X)
            LP_VECTOR_PUSH(&self->code.text, {segment.address, segment.address + segment.size});
    }
}

static void read_imports(struct elf_code *self, Elf_Data *relocations, Elf_Scn *symbols) {
    GElf_Shdr header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    Elf_Data *entries = gelf_getshdr(symbols, &header) ? elf_getdata(symbols, NULL) : NULL;
    for (int i = 0; entries && gelf_getrela(relocations, i, &relocation); i++) {
        int index = (int)GELF_R_SYM(relocation.r_info);
        const char *name = index && gelf_getsym(entries, index, &symbol)
                               ? elf_strptr(self->elf->handle, header.sh_link, symbol.st_name)
                               : NULL;
        if (name)
            lp_map_put_pointer(&self->import_of_slot, relocation.r_offset, name);
    }
}

/* Symbols are more exact than the unwind tables, and an inner one wins. */
static void find_functions(struct elf_code *self) {
    struct lp_ranges *functions = &self->code.functions;
    struct lp_function_bounds bounds;
    lp_function_bounds_init(&bounds, self->elf);
    LP_VECTOR_EACH (range, &lp_function_bounds_all(&bounds)->list)
        lp_ranges_add(functions, range->start, range->end, 0);
    lp_function_bounds_deinit(&bounds);
    for (uint32_t i = 0; i < self->code.symbols.count; i++) {
        const struct lp_function_symbol *symbol = &self->code.symbols.items[i];
        lp_ranges_add(functions, symbol->address, symbol->address + symbol->size, i + 1);
    }
    lp_ranges_seal(functions, LP_HIGHEST_WINS);
}

void lp_machine_code_read(struct lp_machine_code *code) {
    struct elf_code *self = (struct elf_code *)code;
    if (self->is_read)
        return;
    self->is_read = true;
    read_segments(self);
    find_functions(self);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf->handle, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            read_imports(self, elf_getdata(section, NULL), elf_getscn(self->elf->handle, header.sh_link));
}

struct lp_cursor lp_machine_code_bytes(const struct lp_machine_code *code, uint64_t address) {
    LP_VECTOR_EACH (segment, &((const struct elf_code *)code)->segments) {
        uint64_t offset = address - segment->address;
        if (offset < segment->size)
            return lp_cursor_over(segment->bytes + offset, segment->size - offset);
    }
    return (struct lp_cursor){0};
}

const char *lp_machine_code_name(const struct lp_machine_code *code, uint64_t address) {
    return lp_symbol_table_find(&((const struct elf_code *)code)->table, address);
}

/* NULL if it cannot be made. */
static struct lp_binary *binary_of(struct elf_code *self) {
    if (!self->binary)
        lp_error_destroy(lp_binary_create(self->elf->fd, self->elf->path, self->options, &self->binary));
    return self->binary;
}

char *lp_machine_code_source_name(struct lp_machine_code *code, const struct lp_function_symbol *symbol) {
    struct lp_binary *binary = binary_of((struct elf_code *)code);
    if (!binary)
        return NULL;
    /* main does nothing but run a Fortran program, so it stands for one that was inlined into it. */
    const char *name = code->has_fortran && strcmp(symbol->name, "main") == 0
                           ? lp_binary_main_program(binary, symbol->address)
                           : lp_binary_source_name(binary, symbol->address);
    if (name)
        return lp_strdup(name);
    size_t length = lp_symbol_stem_length(symbol->name);
    bool is_routine = code->has_fortran && symbol->name[0] != '_' && length > 1 && symbol->name[length - 1] == '_';
    return is_routine ? lp_memdup(symbol->name, length - 1) : NULL;
}

static bool is_folded_jump(void *self, uint64_t jump, uint64_t target) {
    struct lp_binary *binary = binary_of(self);
    return binary && lp_binary_is_folded_jump(binary, jump, target);
}

char *lp_machine_code_folded_name(struct lp_machine_code *code, uint64_t *address, const char *wanted) {
    struct elf_code *self = (struct elf_code *)code;
    if (!self->folding.symbols) {
        self->folding = (struct lp_folding){&self->table, is_folded_jump, self};
        lp_folding_read(&self->folding, self->elf);
    }
    uint64_t shared = lp_folding_find_code(&self->folding, *address);
    char *name = lp_folding_name(&self->folding, shared, wanted);
    *address = name ? shared : *address;
    return name;
}

const char *lp_machine_code_import(const struct lp_machine_code *code, uint64_t slot) {
    return lp_map_get_pointer(&((const struct elf_code *)code)->import_of_slot, slot);
}

/* Code that can be moved has no relocations, and other code is never moved. */
bool lp_machine_code_is_relocated(const struct lp_machine_code *code, uint64_t address, size_t size) {
    (void)code;
    (void)address;
    (void)size;
    return false;
}

bool lp_file_has_function(int fd, bool (*is_wanted)(const char *name)) {
    struct lp_elf *elf = lp_elf_create(fd, "");
    struct lp_symbol_table table = {0};
    bool has_one = false;
    if (elf) {
        lp_symbol_table_add(&table, elf, ".symtab");
        lp_symbol_table_add(&table, elf, ".dynsym");
    }
    LP_VECTOR_EACH (symbol, &table.symbols)
        has_one = has_one || is_wanted(symbol->name);
    lp_symbol_table_deinit(&table);
    lp_elf_destroy(elf);
    return has_one;
}
