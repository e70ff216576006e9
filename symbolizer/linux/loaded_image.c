/* Section headers are not loaded, so the copy gets new ones, from the program headers and the dynamic section. */
#include "symbolizer/linux/loaded_image.h"

#include <dwarf.h>
#include <elf.h>
#include <string.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/os.h"
#include "base/vector.h"
#include "symbolizer/linux/elf_image.h"

enum {
    SEGMENTS_MAX = 32,
    LARGEST_IMAGE = 1 << 30
};

struct image {
    Elf64_Ehdr header;
    Elf64_Phdr segments[SEGMENTS_MAX];
    uint64_t bias;
    struct lp_buffer bytes, section_names;
    LP_VECTOR(Elf64_Shdr) sections;
};

static bool read_exactly(int memory, void *ret, size_t size, uint64_t address) {
    return lp_os_read_at(memory, ret, size, address) == size;
}

static bool read_headers(struct image *image, int memory, uint64_t start) {
    const Elf64_Ehdr *header = &image->header;
    if (!read_exactly(memory, &image->header, sizeof *header, start) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phnum > SEGMENTS_MAX ||
        !read_exactly(memory, image->segments, header->e_phnum * sizeof(Elf64_Phdr), start + header->e_phoff))
        return false;
    for (size_t i = header->e_phnum; i-- > 0;)
        if (image->segments[i].p_type == PT_LOAD)
            image->bias = start - (image->segments[i].p_vaddr - image->segments[i].p_offset);
    return true;
}

static bool read_segments(struct image *image, int memory) {
    for (const Elf64_Phdr *each = image->segments; each < image->segments + image->header.e_phnum; each++) {
        if (each->p_type != PT_LOAD)
            continue;
        if (each->p_offset > LARGEST_IMAGE || each->p_filesz > LARGEST_IMAGE)
            return false;
        size_t more = each->p_offset + each->p_filesz - LP_MIN(image->bytes.size, each->p_offset + each->p_filesz);
        if (more > 0)
            memset(lp_buffer_reserve(&image->bytes, more), 0, more);
        image->bytes.size += more;
        if (each->p_filesz > 0 &&
            !read_exactly(memory, image->bytes.bytes + each->p_offset, each->p_filesz, image->bias + each->p_vaddr))
            return false;
    }
    return image->bytes.size >= sizeof image->header;
}

/* From the address to the end of its segment; empty if it is in none. */
static struct lp_cursor bytes_at(const struct image *image, uint64_t address) {
    for (const Elf64_Phdr *each = image->segments; each < image->segments + image->header.e_phnum; each++) {
        uint64_t offset = address - each->p_vaddr;
        if (each->p_type == PT_LOAD && offset < each->p_filesz)
            return lp_cursor_over(image->bytes.bytes + each->p_offset + offset, each->p_filesz - offset);
    }
    return (struct lp_cursor){0};
}

/* Returns its index, or 0 if it is not all there. */
static uint32_t add_section(struct image *image, const char *name, Elf64_Shdr section) {
    struct lp_cursor bytes = bytes_at(image, section.sh_addr);
    if (section.sh_size == 0 || lp_cursor_left(&bytes) < section.sh_size)
        return 0;
    section.sh_name = (uint32_t)image->section_names.size;
    section.sh_offset = (uint64_t)(bytes.at - image->bytes.bytes);
    section.sh_flags |= SHF_ALLOC;
    lp_buffer_put(&image->section_names, name, strlen(name) + 1);
    LP_VECTOR_PUSH(&image->sections, section);
    return (uint32_t)image->sections.count - 1;
}

static void add_plain_section(struct image *image, const char *name, uint32_t type, uint64_t address, uint64_t size) {
    add_section(image, name, (Elf64_Shdr){.sh_type = type, .sh_addr = address, .sh_size = size});
}

/* The index has the address of the entries, and those end with an empty one. */
static void add_unwind_tables(struct image *image, const Elf64_Phdr *index) {
    struct lp_cursor in = bytes_at(image, index->p_vaddr);
    uint64_t encodings = lp_take_fixed(&in, 4), start = index->p_vaddr + 4 + (uint64_t)(int32_t)lp_take_fixed(&in, 4);
    if (in.failed || (uint8_t)(encodings >> 8) != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
        return;
    uint64_t size = 0, length;
    for (in = bytes_at(image, start); (length = lp_take_fixed(&in, 4)) && length <= lp_cursor_left(&in);) {
        lp_take_bytes(&in, length);
        size += 4 + length;
    }
    add_plain_section(image, ".eh_frame_hdr", SHT_PROGBITS, index->p_vaddr, index->p_filesz);
    add_plain_section(image, ".eh_frame", SHT_PROGBITS, start, size);
}

/* 0 if there is no such entry. */
static uint64_t dynamic_number(const struct image *image, const Elf64_Phdr *dynamic, int64_t tag) {
    struct lp_cursor in = bytes_at(image, dynamic->p_vaddr);
    for (int64_t found; (found = (int64_t)lp_take_fixed(&in, 8)) != DT_NULL;) {
        uint64_t value = lp_take_fixed(&in, 8);
        if (found == tag)
            return value;
    }
    return 0;
}

/* glibc adds the bias to most of these in place. */
static uint64_t dynamic_address(const struct image *image, const Elf64_Phdr *dynamic, int64_t tag) {
    uint64_t address = dynamic_number(image, dynamic, tag);
    return address >= image->bias ? address - image->bias : address;
}

/* Only the hash tables tell. In GNU's, the last symbol ends the chain of the highest bucket. */
static uint64_t count_symbols(const struct image *image, const Elf64_Phdr *dynamic) {
    uint64_t gnu_table = dynamic_address(image, dynamic, DT_GNU_HASH), table = dynamic_address(image, dynamic, DT_HASH);
    struct lp_cursor in = bytes_at(image, gnu_table ? gnu_table : table);
    uint64_t bucket_count = lp_take_fixed(&in, 4), count = lp_take_fixed(&in, 4);
    if (!gnu_table)
        return table ? count : 0;
    uint64_t filter_size = 8 * lp_take_fixed(&in, 4), highest = 0;
    lp_take_bytes(&in, 4 + filter_size);
    for (; bucket_count > 0 && !in.failed; bucket_count--) {
        uint64_t first = lp_take_fixed(&in, 4);
        highest = LP_MAX(highest, first);
    }
    for (bool is_last = highest < count; !is_last && !in.failed; count++)
        is_last = lp_take_fixed(&in, 4) & 1 && count >= highest;
    return count;
}

static void add_dynamic_tables(struct image *image, const Elf64_Phdr *dynamic) {
    uint64_t count = count_symbols(image, dynamic), versions = dynamic_address(image, dynamic, DT_VERSYM);
    uint32_t names = add_section(image, ".dynstr",
                                 (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                              .sh_addr = dynamic_address(image, dynamic, DT_STRTAB),
                                              .sh_size = dynamic_number(image, dynamic, DT_STRSZ)});
    uint32_t symbols = add_section(image, ".dynsym",
                                   (Elf64_Shdr){.sh_type = SHT_DYNSYM,
                                                .sh_addr = dynamic_address(image, dynamic, DT_SYMTAB),
                                                .sh_size = count * sizeof(Elf64_Sym),
                                                .sh_link = names});
    add_plain_section(image, ".gnu.version", SHT_GNU_versym, versions, versions ? count * sizeof(Elf64_Versym) : 0);
    static const int64_t RELOCATIONS[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    for (size_t i = 0; i < LP_COUNT(RELOCATIONS); i++)
        add_section(image, ".rela",
                    (Elf64_Shdr){.sh_type = SHT_RELA,
                                 .sh_addr = dynamic_address(image, dynamic, RELOCATIONS[i][0]),
                                 .sh_size = dynamic_number(image, dynamic, RELOCATIONS[i][1]),
                                 .sh_link = symbols});
}

static void describe_segments(struct image *image) {
    LP_VECTOR_PUSH(&image->sections, {0});
    lp_buffer_put(&image->section_names, "", 1);
    for (const Elf64_Phdr *each = image->segments; each < image->segments + image->header.e_phnum; each++) {
        Elf64_Shdr whole = {.sh_type = SHT_PROGBITS, .sh_addr = each->p_vaddr, .sh_size = each->p_filesz};
        if (each->p_type == PT_LOAD && each->p_flags & PF_X) {
            whole.sh_flags = SHF_EXECINSTR;
            add_section(image, LP_COPIED_CODE_SECTION, whole);
        } else if (each->p_type == PT_NOTE) {
            whole.sh_type = SHT_NOTE;
            whole.sh_addralign = each->p_align;
            add_section(image, ".note", whole);
        } else if (each->p_type == PT_GNU_EH_FRAME) {
            add_unwind_tables(image, each);
        } else if (each->p_type == PT_DYNAMIC) {
            add_dynamic_tables(image, each);
        }
    }
}

static void append_section_headers(struct image *image) {
    Elf64_Shdr names = {.sh_type = SHT_STRTAB, .sh_offset = image->bytes.size, .sh_size = image->section_names.size};
    LP_VECTOR_PUSH(&image->sections, names);
    lp_buffer_put(&image->bytes, image->section_names.bytes, image->section_names.size);
    lp_buffer_put_fixed(&image->bytes, 0, -image->bytes.size % sizeof(uint64_t));
    image->header.e_shoff = image->bytes.size;
    image->header.e_shentsize = sizeof names;
    image->header.e_shnum = (uint16_t)image->sections.count;
    image->header.e_shstrndx = (uint16_t)(image->sections.count - 1);
    lp_buffer_put(&image->bytes, image->sections.items, image->sections.count * sizeof names);
    memcpy(image->bytes.bytes, &image->header, sizeof image->header);
}

int lp_elf_copy_loaded(int memory, uint64_t start) {
    struct image image = {0};
    int fd = -1;
    if (read_headers(&image, memory, start) && read_segments(&image, memory)) {
        describe_segments(&image);
        append_section_headers(&image);
        fd = lp_open_bytes(image.bytes.bytes, image.bytes.size);
    }
    lp_buffer_deinit(&image.bytes);
    lp_buffer_deinit(&image.section_names);
    LP_VECTOR_DEINIT(&image.sections);
    return fd;
}
