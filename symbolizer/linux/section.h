/* The contents of an ELF section, decompressed and in memory of our own. A zeroed one is empty.
 * Ownership: it outlives the file that it came from. Context: one thread at a time. */
#pragma once

#include "base/cursor.h"
#include "symbolizer/linux/elf_image.h"

struct lp_section {
    uint8_t *bytes; /* followed by zeros, so that every string ends */
    size_t size;
    uint64_t address;
};

/* Empty if there is no such section. Empty too if it cannot be read, and then the file is marked as damaged. */
struct lp_section lp_section_read(struct lp_elf *elf, const char *name);
struct lp_section lp_section_read_at(struct lp_elf *elf, const GElf_Shdr *header);

/* Whether lp_section_read() would find something to read. */
bool lp_section_exists(const struct lp_elf *elf, const char *name);

void lp_section_deinit(struct lp_section *section);

/* The ELF file that `elf` carries in .gnu_debugdata (MiniDebugInfo), or NULL. The caller destroys it. */
struct lp_elf *lp_section_open_embedded(struct lp_elf *elf);

static inline struct lp_cursor lp_section_cursor(const struct lp_section *section) {
    return lp_cursor_over(section->bytes, section->size);
}
