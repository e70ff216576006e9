/* What this machine's copies of a capture's modules say about addresses that the capture does not. A file counts only
 * if its build id is the recorded one. Ownership: a zeroed one with the first two set is ready, and borrows those.
 * Context: one thread. */
#pragma once

#include "base/cursor.h"
#include "profiler/event/catalog.h"

struct lp_local_code {
    const struct lp_catalog *catalog;
    const struct lp_symbol_options *options;
    LP_VECTOR(struct lp_local_module) modules;
};

void lp_local_code_deinit(struct lp_local_code *code);

/* Valid until the next call. `process` is the one that generated code belongs to. */
struct lp_symbols lp_local_code_symbolize(struct lp_local_code *code, uint32_t module, uint64_t address,
                                          uint32_t process);

/* From the address on; empty if the file is not here. */
struct lp_cursor lp_local_code_bytes(struct lp_local_code *code, uint32_t module, uint64_t address);
