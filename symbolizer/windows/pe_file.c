#include "symbolizer/windows/pe_file.h"

#include "base/memory.h"
#include "base/os.h"
#include "base/windows/system.h"

static uint32_t place_of_headers(int fd) {
    IMAGE_DOS_HEADER stub;
    bool has_stub = lp_os_read_at(fd, &stub, sizeof stub, 0) == sizeof stub && stub.e_magic == IMAGE_DOS_SIGNATURE;
    return has_stub ? (uint32_t)stub.e_lfanew : 0;
}

bool lp_pe_read_headers(int fd, IMAGE_NT_HEADERS64 *ret) {
    uint32_t place = GetFileType(lp_handle_of(fd)) == FILE_TYPE_DISK ? place_of_headers(fd) : 0;
    return place && lp_os_read_at(fd, ret, sizeof *ret, place) == sizeof *ret && ret->Signature == IMAGE_NT_SIGNATURE;
}

const struct lp_pe_section *lp_pe_file_section(const struct lp_pe_file *file, uint64_t address) {
    LP_VECTOR_EACH (section, &file->sections)
        if (address - section->header.VirtualAddress < section->header.Misc.VirtualSize)
            return section;
    return NULL;
}

struct lp_cursor lp_pe_file_bytes(const struct lp_pe_file *file, uint64_t address) {
    struct lp_pe_section *section = (struct lp_pe_section *)lp_pe_file_section(file, address);
    if (!section)
        return (struct lp_cursor){0};
    const IMAGE_SECTION_HEADER *header = &section->header;
    if (!section->bytes) {
        uint64_t size = LP_MIN(header->SizeOfRawData, (uint64_t)_filelengthi64(file->fd));
        section->bytes = lp_allocate(size, 1);
        section->size = (uint32_t)lp_os_read_at(file->fd, section->bytes, size, header->PointerToRawData);
    }
    uint64_t offset = address - header->VirtualAddress;
    return offset < section->size ? lp_cursor_over(section->bytes + offset, section->size - offset)
                                  : (struct lp_cursor){0};
}

static const void *bytes_at(const struct lp_pe *pe, uint32_t address, uint32_t size) {
    struct lp_cursor in = lp_pe_file_bytes((const struct lp_pe_file *)pe, address);
    return lp_cursor_left(&in) >= size ? in.at : NULL;
}

struct lp_error *lp_pe_file_create(int fd, const char *path, struct lp_pe_file **ret) {
    IMAGE_NT_HEADERS64 headers;
    *ret = NULL;
    if (!lp_pe_read_headers(fd, &headers))
        return lp_errorf("%s is not a Windows program or DLL; name one of those", path);
    if (headers.OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC)
        return lp_errorf("%s is a 32-bit file, and limpet reads only 64-bit ones", path);
    struct lp_pe_file *file = *ret = LP_NEW(struct lp_pe_file);
    *file = (struct lp_pe_file){{&file->headers, bytes_at}, headers, dup(fd), lp_tidy_path(lp_strdup(path))};
    uint64_t place = (uint64_t)place_of_headers(fd) + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) +
                     headers.FileHeader.SizeOfOptionalHeader;
    IMAGE_SECTION_HEADER section;
    for (size_t i = 0; i < headers.FileHeader.NumberOfSections; i++)
        if (lp_os_read_at(fd, &section, sizeof section, place + i * sizeof section) == sizeof section)
            LP_VECTOR_PUSH(&file->sections, {section});
    return NULL;
}

void lp_pe_file_destroy(struct lp_pe_file *file) {
    if (!file)
        return;
    LP_VECTOR_EACH (section, &file->sections)
        free(section->bytes);
    LP_VECTOR_DEINIT(&file->sections);
    close(file->fd);
    free(file->path);
    free(file);
}
