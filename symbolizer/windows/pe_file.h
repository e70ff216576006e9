/* An open PE file. It is read a section at a time, and never mapped: a mapping would keep a linker from replacing it.
 * Ownership: what it lends lasts until it is destroyed. Context: one thread at a time. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"
#include "platform/windows/pe.h"

struct lp_pe_section {
    IMAGE_SECTION_HEADER header;
    uint8_t *bytes; /* once they have been read */
    uint32_t size;
};

struct lp_pe_file {
    struct lp_pe pe;
    IMAGE_NT_HEADERS64 headers;
    int fd;
    char *path;
    LP_VECTOR(struct lp_pe_section) sections;
};

/* False if the file is not PE. Of a 32-bit one, only the file header holds, and the subsystem. */
bool lp_pe_read_headers(int fd, IMAGE_NT_HEADERS64 *ret);

/* The error says why it is no 64-bit program or library. Duplicates `fd`, which stays the caller's. */
struct lp_error *lp_pe_file_create(int fd, const char *path, struct lp_pe_file **ret);

/* Accepts NULL. */
void lp_pe_file_destroy(struct lp_pe_file *file);

/* NULL if no section has the address. */
const struct lp_pe_section *lp_pe_file_section(const struct lp_pe_file *file, uint64_t address);

/* From `address` to the end of its section; empty if the file has nothing there. */
struct lp_cursor lp_pe_file_bytes(const struct lp_pe_file *file, uint64_t address);

static inline bool lp_pe_file_has_code_at(const struct lp_pe_file *file, uint64_t address) {
    const struct lp_pe_section *section = lp_pe_file_section(file, address);
    return section && section->header.Characteristics & IMAGE_SCN_MEM_EXECUTE;
}
