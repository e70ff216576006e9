/* What stubs.S and the C code must agree on. */
#pragma once

#define LP_STUB_COUNT 65536
#define LP_STUB_SIZE 16
#define LP_STUB_CALL_SIZE 4
