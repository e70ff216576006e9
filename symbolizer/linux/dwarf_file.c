#include "symbolizer/linux/dwarf_file.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum {
    NAME_SIZE = 32,
    NAMES_SECTION = 1,
    FIRST_PART = 2
};

static const char *const PART_NAMES[LP_DWARF_PARTS] = {
    [LP_DEBUG_INFO] = "info",     [LP_DEBUG_ABBREV] = "abbrev",
    [LP_DEBUG_ADDR] = "addr",     [LP_DEBUG_ARANGES] = "aranges",
    [LP_DEBUG_LINE] = "line",     [LP_DEBUG_LINE_STR] = "line_str",
    [LP_DEBUG_RANGES] = "ranges", [LP_DEBUG_RNGLISTS] = "rnglists",
    [LP_DEBUG_STR] = "str",       [LP_DEBUG_STR_OFFSETS] = "str_offsets",
    [LP_DEBUG_TYPES] = "types",   [LP_DEBUG_FRAME] = "frame",
    [LP_DEBUG_LOC] = "loc",       [LP_DEBUG_LOCLISTS] = "loclists",
};

/* A whole ELF file, but for the contents of its sections. */
struct lp_dwarf_headers {
    Elf64_Ehdr file;
    Elf64_Shdr sections[FIRST_PART + LP_DWARF_PARTS];
    char names[FIRST_PART + LP_DWARF_PARTS][NAME_SIZE];
};

static void write_name(char name[NAME_SIZE], size_t part, bool is_split) {
    snprintf(name, NAME_SIZE, ".debug_%s%s", PART_NAMES[part], is_split ? ".dwo" : "");
}

void lp_dwarf_sections_init(struct lp_dwarf_sections *sections, struct lp_elf *elf, bool is_split) {
    *sections = (struct lp_dwarf_sections){0};
    for (size_t part = 0; part < LP_DEBUG_FRAME; part++) {
        char name[NAME_SIZE];
        write_name(name, part, is_split);
        sections->parts[part] = lp_section_read(elf, name);
    }
}

void lp_dwarf_sections_add_locations(struct lp_dwarf_sections *sections, struct lp_elf *elf) {
    sections->parts[LP_DEBUG_LOC] = lp_section_read(elf, ".debug_loc");
    sections->parts[LP_DEBUG_LOCLISTS] = lp_section_read(elf, ".debug_loclists");
}

void lp_dwarf_sections_deinit(struct lp_dwarf_sections *sections) {
    for (size_t part = 0; part < LP_DWARF_PARTS; part++)
        lp_section_deinit(&sections->parts[part]);
}

static struct lp_dwarf_headers *make_headers(uint16_t machine, bool is_split) {
    struct lp_dwarf_headers *headers = LP_NEW(struct lp_dwarf_headers);
    headers->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shoff = offsetof(struct lp_dwarf_headers, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = LP_COUNT(headers->sections),
        .e_shstrndx = NAMES_SECTION,
    };
    headers->sections[NAMES_SECTION] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = offsetof(struct lp_dwarf_headers, names), .sh_size = sizeof headers->names};
    for (uint32_t i = FIRST_PART; i < LP_COUNT(headers->sections); i++) {
        write_name(headers->names[i], i - FIRST_PART, is_split);
        headers->sections[i] = (Elf64_Shdr){.sh_name = i * NAME_SIZE, .sh_type = SHT_PROGBITS, .sh_size = 1};
    }
    return headers;
}

/* libelf leaves a buffer that its user put in place to the user to free. */
static void point_at(Elf_Data *data, const struct lp_section *section) {
    data->d_buf = section->bytes;
    data->d_size = section->size;
}

bool lp_dwarf_file_init(struct lp_dwarf_file *file, const struct lp_dwarf_sections *sections, uint16_t machine,
                        bool is_split) {
    file->headers = make_headers(machine, is_split);
    file->elf = lp_allocated(elf_memory((char *)file->headers, sizeof *file->headers));
    for (size_t part = 0; part < LP_DWARF_PARTS; part++) {
        /* Which of the two views libdw takes depends on its version. */
        Elf_Scn *section = elf_getscn(file->elf, FIRST_PART + part);
        point_at(lp_allocated(elf_getdata(section, NULL)), &sections->parts[part]);
        point_at(lp_allocated(elf_rawdata(section, NULL)), &sections->parts[part]);
    }
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (file->dwarf)
        dwarf_new_oom_handler(file->dwarf, lp_out_of_memory);
    return file->dwarf;
}

void lp_dwarf_file_deinit(struct lp_dwarf_file *file) {
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    free(file->headers);
    *file = (struct lp_dwarf_file){0};
}
