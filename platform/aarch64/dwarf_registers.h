/* Register numbers, as call frame information and stack snapshots use them. */
#pragma once

enum {
    LP_DWARF_FP = 29,
    LP_DWARF_RETURN_ADDRESS = 30, /* the link register */
    LP_DWARF_SP = 31,
    LP_DWARF_PC = 32
};
