/* An entry's code says which GOT slot it jumps through, and that slot's relocation names the function. Unlike counting
 * entries, this holds for every linker's layout. */
#include "symbolizer/linux/plt.h"

#include "base/memory.h"
#include "symbolizer/cpu.h"
#include "symbolizer/demangle.h"

struct reader {
    struct lp_plt *plt;
    struct lp_elf *elf;
    const struct lp_symbol_table *symbols;
    struct lp_map name_by_slot;
    struct lp_ranges candidates; /* their values are indexes in `slots` */
    LP_VECTOR(uint64_t) slots;
};

/* In `name_by_slot`, for a slot that some entry uses and no relocation has named yet. */
static const uint64_t UNNAMED = UINT64_MAX;

/* A header does not always give the size of the entries, so every place where one could start is tried. */
static void find_candidates(struct reader *reader, const GElf_Shdr *header) {
    struct lp_section code = lp_section_read_at(reader->elf, header);
    for (size_t at = 0; at < code.size; at += lp_cpu.least_plt_entry) {
        size_t size = LP_MIN(lp_cpu.greatest_plt_entry, code.size - at);
        uint64_t address = code.address + at, slot;
        if (!lp_cpu_plt_slot(lp_cursor_over(code.bytes + at, size), address, &slot))
            continue;
        lp_ranges_add(&reader->candidates, address, address + size, (uint32_t)reader->slots.count);
        LP_VECTOR_PUSH(&reader->slots, slot);
        lp_map_put(&reader->name_by_slot, slot, UNNAMED);
    }
    lp_section_deinit(&code);
}

static const char *target_of(const struct reader *reader, const GElf_Rela *relocation, size_t symbols_index) {
    /* With no symbol, the addend is the address of an indirect function's resolver. */
    if (GELF_R_SYM(relocation->r_info) == STN_UNDEF)
        return lp_symbol_table_find(reader->symbols, (uint64_t)relocation->r_addend);
    Elf_Scn *symbols = elf_getscn(reader->elf->handle, symbols_index);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(reader->elf->handle, header.sh_link, symbol.st_name);
}

static void name_slots(struct reader *reader, Elf_Data *relocations, size_t symbols_index) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        if (lp_map_get(&reader->name_by_slot, relocation.r_offset) != UNNAMED)
            continue;
        const char *target = target_of(reader, &relocation, symbols_index);
        if (!target || !*target)
            continue;
        char *function = lp_readable_name(target), *name = lp_format("%s@plt", function);
        lp_map_put(&reader->name_by_slot, relocation.r_offset, lp_strings_intern(&reader->plt->names, name));
        free(name);
        free(function);
    }
}

static void read_entries(struct lp_plt *plt, struct lp_elf *elf, const struct lp_symbol_table *symbols) {
    struct reader reader = {.plt = plt, .elf = elf, .symbols = symbols};
    LP_VECTOR_EACH (header, &plt->sections)
        find_candidates(&reader, header);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            name_slots(&reader, elf_getdata(section, NULL), header.sh_link);

    lp_ranges_seal(&reader.candidates, LP_HIGHEST_WINS);
    LP_VECTOR_EACH (entry, &reader.candidates.list) {
        uint64_t name = lp_map_get(&reader.name_by_slot, reader.slots.items[entry->value]);
        if (name != UNNAMED)
            lp_ranges_add(&plt->entries, entry->start, entry->end, (uint32_t)name);
    }
    if (!lp_elf_is_unchanged(elf))
        lp_ranges_deinit(&plt->entries);
    lp_map_deinit(&reader.name_by_slot);
    lp_ranges_deinit(&reader.candidates);
    LP_VECTOR_DEINIT(&reader.slots);
    plt->has_read_entries = true;
}

static void read_sections(struct lp_plt *plt, const struct lp_elf *elf) {
    static const char *const NAMES[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GElf_Shdr header;
    for (size_t i = 0; i < LP_COUNT(NAMES) && elf->header.e_machine == lp_cpu.elf_machine; i++)
        if (lp_elf_find_section(elf, NAMES[i], &header))
            LP_VECTOR_PUSH(&plt->sections, header);
    plt->has_read_sections = true;
}

const char *lp_plt_find(struct lp_plt *plt, struct lp_elf *elf, const struct lp_symbol_table *symbols,
                        uint64_t address) {
    if (!plt->has_read_sections)
        read_sections(plt, elf);
    LP_VECTOR_EACH (header, &plt->sections)
        if (!plt->has_read_entries && address - header->sh_addr < header->sh_size)
            read_entries(plt, elf, symbols);
    const struct lp_range *entry = lp_ranges_find(&plt->entries, address);
    return entry ? lp_strings_get(&plt->names, entry->value) : NULL;
}

void lp_plt_deinit(struct lp_plt *plt) {
    LP_VECTOR_DEINIT(&plt->sections);
    lp_ranges_deinit(&plt->entries);
    lp_strings_deinit(&plt->names);
}
