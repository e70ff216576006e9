#include "symbolizer/elf_file.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "symbolizer/cpu.h"
#include "symbolizer/linux/elf_image.h"

static bool names_itself(const struct lp_elf *elf, const GElf_Phdr *dynamic) {
    Elf_Data *entries = elf_getdata_rawchunk(elf->handle, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

bool lp_elf_read_facts(int fd, struct lp_elf_facts *ret) {
    *ret = (struct lp_elf_facts){0};
    struct lp_elf *elf = lp_elf_create(fd, "");
    if (!elf)
        return false;
    ret->is_64_bit = elf->header.e_ident[EI_CLASS] == ELFCLASS64;
    ret->is_native = ret->is_64_bit && elf->header.e_machine == lp_cpu.elf_machine;
    ret->build_id = elf->build_id;

    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf->handle, i, &segment); i++) {
        ret->has_interpreter |= segment.p_type == PT_INTERP;
        ret->has_soname |= segment.p_type == PT_DYNAMIC && names_itself(elf, &segment);
    }
    lp_elf_destroy(elf);
    return true;
}

static bool table_defines(const struct lp_elf *elf, Elf_Scn *table, size_t names, const char *name) {
    Elf_Data *symbols = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *its_name = elf_strptr(elf->handle, names, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && its_name && strcmp(its_name, name) == 0)
            return true;
    }
    return false;
}

bool lp_elf_exports(int fd, const char *name) {
    struct lp_elf *elf = lp_elf_create(fd, "");
    if (!elf)
        return false;
    bool is_found = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; !is_found && (section = elf_nextscn(elf->handle, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            is_found = table_defines(elf, section, header.sh_link, name);
    lp_elf_destroy(elf);
    return is_found;
}

int lp_elf_open_vdso(void) {
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return -1;
    /* The kernel maps the whole file, which ends with its section headers. */
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        size = LP_MAX(size, segments[i].p_offset + segments[i].p_filesz);
    return lp_open_bytes(header, size);
}
