/* Numbers the modules, frames and stacks of a whole recording, each once, and hands the modules' files to the
 * resolver. Ownership: borrows the catalog and the resolver. Context: the collector's thread. */
#pragma once

#include "profiler/event/catalog.h"
#include "profiler/symbols/module_file.h"
#include "profiler/symbols/resolver.h"
#include "symbolizer/frame_table.h"

struct lp_code_file {
    int fd; /* or -1 */
    bool has_tried_table;
    struct lp_frame_table *table;
    struct lp_map frame_of_address;
};

struct lp_code_index {
    struct lp_catalog *catalog;
    struct lp_resolver *resolver;
    LP_VECTOR(struct lp_code_file) files; /* by module */
    struct lp_map module_of_identity;
    struct lp_map stack_of_call; /* by calling stack and frame */
};

void lp_code_index_init(struct lp_code_index *index, struct lp_catalog *catalog, struct lp_resolver *resolver);
void lp_code_index_deinit(struct lp_code_index *index);

/* If the module is new, its file is opened at once, before it can be replaced. */
uint32_t lp_code_index_module(struct lp_code_index *index, const struct lp_loaded_module *module);

/* A new module for one process's generated code. The caller provides it to the resolver. */
uint32_t lp_code_index_generated_module(struct lp_code_index *index);

uint32_t lp_code_index_frame(struct lp_code_index *index, uint32_t module, uint64_t address);

/* The stack that `caller` makes by calling `frame`. */
uint32_t lp_code_index_stack(struct lp_code_index *index, uint32_t caller, uint32_t frame);

/* NULL if the module has none. */
struct lp_frame_table *lp_code_index_frame_table(struct lp_code_index *index, uint32_t module);
