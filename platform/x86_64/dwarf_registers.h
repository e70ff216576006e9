/* Register numbers, as call frame information and stack snapshots use them. */
#pragma once

enum {
    LP_DWARF_FP = 6,
    LP_DWARF_SP = 7,
    LP_DWARF_RETURN_ADDRESS = 16,
    LP_DWARF_PC = 16
};
