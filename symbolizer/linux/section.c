#include "symbolizer/linux/section.h"

#include <libdeflate.h>
#include <lzma.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/memory.h"

enum {
    PADDING = 16,
    HUGE_PAGE = 2 << 20,
    COMPRESSED_BY_ZLIB = 1,
    COMPRESSED_BY_ZSTD = 2, /* <elf.h> has this only since glibc 2.37 */
    GREATEST_RATIO = 2048,  /* twice what zlib can reach */
    LARGEST_EMBEDDED = 256 << 20
};

/* Faults on small pages would be a fifth of the time that glibc's debug file takes to load. */
static void *allocate_huge(size_t size) {
    size_t rounded = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *bytes = aligned_alloc(HUGE_PAGE, rounded);
    if (bytes)
        madvise(bytes, rounded, MADV_HUGEPAGE);
    return bytes;
}

/* The size comes from the file, so a lack of memory is the file's fault and must not end limpet. */
static struct lp_section allocate(size_t size) {
    uint8_t *bytes = size < HUGE_PAGE / 3 ? malloc(size + PADDING) : allocate_huge(size + PADDING);
    if (!bytes)
        return (struct lp_section){0};
    memset(bytes + size, 0, PADDING);
    return (struct lp_section){.bytes = bytes, .size = size};
}

static struct lp_section read_stored(const struct lp_elf *elf, const GElf_Shdr *header) {
    uint64_t file_size = (uint64_t)elf->status.st_size;
    if (header->sh_offset > file_size || header->sh_size > file_size - header->sh_offset)
        return (struct lp_section){0};
    struct lp_section section = allocate(header->sh_size);
    for (size_t done = 0; done < section.size;) {
        ssize_t got = pread(elf->fd, section.bytes + done, section.size - done, (off_t)(header->sh_offset + done));
        if (got > 0)
            done += (size_t)got;
        else
            lp_section_deinit(&section);
    }
    return section;
}

/* libelf would do this with zlib, which takes more than twice as long. */
static bool inflate_into(struct lp_section *section, struct lp_cursor in) {
    struct libdeflate_decompressor *state = lp_allocated(libdeflate_alloc_decompressor());
    enum libdeflate_result result =
        libdeflate_zlib_decompress(state, in.at, lp_cursor_left(&in), section->bytes, section->size, NULL);
    libdeflate_free_decompressor(state);
    return result == LIBDEFLATE_SUCCESS;
}

static struct lp_section decompress(struct lp_cursor in, uint64_t method, uint64_t size) {
    if (in.failed || size / GREATEST_RATIO > lp_cursor_left(&in))
        return (struct lp_section){0};
    struct lp_section section = allocate(size);
    bool done = false;
    if (section.bytes && method == COMPRESSED_BY_ZLIB)
        done = inflate_into(&section, in);
    else if (section.bytes && method == COMPRESSED_BY_ZSTD)
        done = ZSTD_decompress(section.bytes, size, in.at, lp_cursor_left(&in)) == size;
    if (!done)
        lp_section_deinit(&section);
    return section;
}

static struct lp_section decompress_standard(const struct lp_elf *elf, struct lp_cursor in) {
    size_t word = elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    uint32_t method = (uint32_t)lp_take_fixed(&in, word);
    uint64_t size = lp_take_fixed(&in, word);
    lp_take_fixed(&in, word); /* the alignment */
    return decompress(in, method, size);
}

static struct lp_section decompress_gnu(struct lp_cursor in) {
    lp_take_bytes(&in, strlen("ZLIB"));
    uint64_t size = __builtin_bswap64(lp_take_fixed(&in, 8));
    return decompress(in, COMPRESSED_BY_ZLIB, size);
}

static struct lp_section read_section(struct lp_elf *elf, const GElf_Shdr *header, bool is_gnu_compressed) {
    struct lp_section section = read_stored(elf, header);
    if (is_gnu_compressed || header->sh_flags & SHF_COMPRESSED) {
        struct lp_section stored = section;
        struct lp_cursor in = lp_section_cursor(&stored);
        section = is_gnu_compressed ? decompress_gnu(in) : decompress_standard(elf, in);
        lp_section_deinit(&stored);
    }
    elf->is_damaged |= !section.bytes;
    section.address = header->sh_addr;
    return section;
}

/* Older tools mark a compressed .debug_x by calling it .zdebug_x. */
static bool find_gnu_compressed(const struct lp_elf *elf, const char *name, GElf_Shdr *ret) {
    char *other_name = lp_format(".z%s", name + 1);
    bool found = lp_elf_find_section(elf, other_name, ret);
    free(other_name);
    return found;
}

struct lp_section lp_section_read(struct lp_elf *elf, const char *name) {
    GElf_Shdr header;
    if (lp_elf_find_section(elf, name, &header))
        return read_section(elf, &header, false);
    if (find_gnu_compressed(elf, name, &header))
        return read_section(elf, &header, true);
    return (struct lp_section){0};
}

struct lp_section lp_section_read_at(struct lp_elf *elf, const GElf_Shdr *header) {
    return read_section(elf, header, false);
}

bool lp_section_exists(const struct lp_elf *elf, const char *name) {
    GElf_Shdr header;
    return lp_elf_find_section(elf, name, &header) || find_gnu_compressed(elf, name, &header);
}

void lp_section_deinit(struct lp_section *section) {
    free(section->bytes);
    *section = (struct lp_section){0};
}

static bool unpack_xz(const struct lp_section *packed, struct lp_buffer *out) {
    lzma_stream stream = {.next_in = packed->bytes, .avail_in = packed->size};
    lzma_ret result = lzma_stream_decoder(&stream, LARGEST_EMBEDDED, 0);
    while (result == LZMA_OK && out->size < LARGEST_EMBEDDED) {
        stream.avail_out = 4 * packed->size;
        stream.next_out = lp_buffer_reserve(out, stream.avail_out);
        result = lzma_code(&stream, LZMA_FINISH);
        out->size = stream.total_out;
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

struct lp_elf *lp_section_open_embedded(struct lp_elf *elf) {
    struct lp_section packed = lp_section_read(elf, ".gnu_debugdata");
    if (packed.size == 0) {
        lp_section_deinit(&packed);
        return NULL;
    }
    struct lp_buffer file = {0};
    struct lp_elf *embedded = unpack_xz(&packed, &file) ? lp_elf_from_bytes(file.bytes, file.size, elf->path) : NULL;
    elf->is_damaged |= !embedded;
    lp_buffer_deinit(&file);
    lp_section_deinit(&packed);
    return embedded;
}
