#include "symbolizer/symbolizer.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/demangle.h"
#include "symbolizer/linux/symbol_table.h"

struct lp_binary {
    struct lp_elf *elf;
    bool is_loaded;
    struct lp_symbol_table symbols;
    char *name;
    struct lp_symbol answer;
};

struct lp_error *lp_binary_create(int fd, const char *path, const struct lp_symbol_options *options,
                                  struct lp_binary **ret) {
    (void)options;
    *ret = NULL;
    struct lp_elf *elf = lp_elf_create(fd, path);
    if (!elf)
        return lp_errorf("%s is not an ELF file; name an executable, a shared library or a debug file", path);
    *ret = LP_NEW(struct lp_binary);
    (*ret)->elf = elf;
    return NULL;
}

void lp_binary_destroy(struct lp_binary *binary) {
    if (!binary)
        return;
    lp_symbol_table_deinit(&binary->symbols);
    lp_elf_destroy(binary->elf);
    free(binary->name);
    free(binary);
}

struct lp_symbols lp_binary_symbolize(struct lp_binary *binary, uint64_t address) {
    if (!binary->is_loaded) {
        if (!lp_symbol_table_add(&binary->symbols, binary->elf, ".symtab"))
            lp_symbol_table_add(&binary->symbols, binary->elf, ".dynsym");
        lp_symbol_table_seal(&binary->symbols);
        binary->is_loaded = true;
    }
    const char *symbol = lp_symbol_table_find(&binary->symbols, address);
    free(binary->name);
    binary->name =
        symbol ? lp_readable_name(symbol) : lp_format("%s+0x%" PRIx64, lp_path_name(binary->elf->path), address);
    binary->answer.function = binary->name;
    return (struct lp_symbols){&binary->answer, 1};
}

const char *lp_binary_trouble(const struct lp_binary *binary) {
    return binary->elf->is_damaged ? "a binary is damaged" : NULL;
}
