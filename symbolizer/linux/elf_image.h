/* An open ELF file. It is read and never mapped: a mapping would raise SIGBUS once the file is truncated, and would
 * change under us when the file is overwritten.
 * Ownership: what libelf returns is valid until the image is destroyed. Context: one thread at a time. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/error.h"
#include "symbolizer/elf_file.h"
#include "symbolizer/ranges.h"

struct lp_elf {
    Elf *handle;
    int fd;
    char *path;
    GElf_Ehdr header;
    struct stat status; /* when it was opened */
    struct lp_build_id build_id;
    bool is_damaged; /* something that its headers promise could not be read */
};

/* NULL unless `fd` is a regular ELF file. Duplicates `fd`, which stays the caller's. */
struct lp_elf *lp_elf_create(int fd, const char *path);
struct lp_elf *lp_elf_open(const char *path);

/* Like lp_elf_create(), for a file made of these bytes. */
struct lp_elf *lp_elf_from_bytes(const void *bytes, size_t size, const char *path);

/* Says why the file, which may be NULL, is not a program or a library. */
struct lp_error *lp_elf_check_kind(const struct lp_elf *elf, const char *path);

/* Accepts NULL. */
void lp_elf_destroy(struct lp_elf *elf);

/* Whether the file still holds what it held when it was opened. Ask after reading, and before trusting what was read.
 */
bool lp_elf_is_unchanged(const struct lp_elf *elf);

/* The first section of this name that has contents in the file, or NULL. */
Elf_Scn *lp_elf_find_section(const struct lp_elf *elf, const char *name, GElf_Shdr *ret);

/* From the first byte of machine code to the last. A debug file knows this too. */
struct lp_range lp_elf_code_range(const struct lp_elf *elf);

/* Returns how many bytes of machine code there were. */
size_t lp_elf_read_code(const struct lp_elf *elf, uint64_t address, uint8_t *ret, size_t size);

struct lp_build_id lp_build_id_from(const void *bytes, size_t size);
bool lp_build_id_equals(const struct lp_build_id *a, const struct lp_build_id *b);

enum {
    LP_BUILD_ID_HEX_SIZE = 2 * LP_BUILD_ID_MAX + 1
};

void lp_build_id_hex(const struct lp_build_id *id, char ret[LP_BUILD_ID_HEX_SIZE]);

/* A descriptor of a nameless file with these contents, which the caller closes; or -1. */
int lp_open_bytes(const void *bytes, size_t size);
