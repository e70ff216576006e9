/* Names the stubs through which a binary calls other binaries' functions, as `malloc@plt`. A zeroed one is ready.
 * Ownership: owns the names that it lends. Context: one thread at a time. */
#pragma once

#include "base/string_pool.h"
#include "symbolizer/linux/symbol_table.h"

struct lp_plt {
    bool has_read_sections, has_read_entries;
    LP_VECTOR(GElf_Shdr) sections;
    struct lp_ranges entries; /* their values are numbers in `names` */
    struct lp_strings names;
};

/* NULL if no entry is there. Reads `elf` when an address first falls in a PLT, so always pass the same one. `symbols`
 * names the indirect functions that the binary itself defines. */
const char *lp_plt_find(struct lp_plt *plt, struct lp_elf *elf, const struct lp_symbol_table *symbols,
                        uint64_t address);

void lp_plt_deinit(struct lp_plt *plt);
