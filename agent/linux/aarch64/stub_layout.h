/* What stubs.S and the C code must agree on. */
#pragma once

#define LP_STUB_COUNT 65536
#define LP_STUB_SIZE 16
#define LP_STUB_CALL_SIZE 4

/* The DWARF expression for x30 without its top 16 bits: breg30 0; const1u 16; shl; const1u 16; shr. */
#define LP_UNSIGNED_LINK 0x8e, 0, 0x08, 16, 0x24, 0x08, 16, 0x25
#define LP_UNSIGNED_LINK_SHIFTS 3, 6
