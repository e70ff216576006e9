/* Gives libdw the sections that limpet has read. Left to itself, libdw would decompress sections that no look-up
 * needs, and would map other files without checking that they belong to this one.
 * Context: one thread at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "symbolizer/linux/section.h"

enum lp_dwarf_part {
    LP_DEBUG_INFO,
    LP_DEBUG_ABBREV,
    LP_DEBUG_ADDR,
    LP_DEBUG_ARANGES,
    LP_DEBUG_LINE,
    LP_DEBUG_LINE_STR,
    LP_DEBUG_RANGES,
    LP_DEBUG_RNGLISTS,
    LP_DEBUG_STR,
    LP_DEBUG_STR_OFFSETS,
    LP_DEBUG_TYPES,
    LP_DEBUG_FRAME,
    LP_DEBUG_LOC,
    LP_DEBUG_LOCLISTS,
    LP_DWARF_PARTS
};

/* What look-ups need of a file. A zeroed one is empty. */
struct lp_dwarf_sections {
    struct lp_section parts[LP_DWARF_PARTS];
};

/* Reads the parts before .debug_frame. The sections of a split file have .dwo after their names. */
void lp_dwarf_sections_init(struct lp_dwarf_sections *sections, struct lp_elf *elf, bool is_split);
void lp_dwarf_sections_add_locations(struct lp_dwarf_sections *sections, struct lp_elf *elf);
void lp_dwarf_sections_deinit(struct lp_dwarf_sections *sections);

struct lp_dwarf_file {
    Dwarf *dwarf;
    Elf *elf;
    struct lp_dwarf_headers *headers;
};

/* False if libdw finds nothing to read. `machine` is the ELF header's.
 * Ownership: borrows the sections' bytes until lp_dwarf_file_deinit(), so they may be slices of other sections. */
bool lp_dwarf_file_init(struct lp_dwarf_file *file, const struct lp_dwarf_sections *sections, uint16_t machine,
                        bool is_split);

/* Accepts a zeroed one. */
void lp_dwarf_file_deinit(struct lp_dwarf_file *file);
