/* What is loaded where in one image, now. Ownership: borrows the index. Context: the collector's thread. */
#pragma once

#include "profiler/collect/code_index.h"
#include "wire/records.h"

struct lp_mapping {
    uint64_t start, end, bias;
    uint32_t module;
    bool is_agent;
    const struct lp_hook_plan *plan; /* of its hooks, or NULL */
    uint64_t bundle;
};

struct lp_address_space {
    struct lp_code_index *index;
    LP_VECTOR(struct lp_mapping) mappings;
    struct lp_map frame_of_pc;
    uint32_t generated_module; /* or 0 */
};

void lp_address_space_deinit(struct lp_address_space *space);

/* Replaces whatever it overlaps. */
void lp_address_space_load(struct lp_address_space *space, struct lp_mapping mapping);
void lp_address_space_unload(struct lp_address_space *space, uint64_t start);

/* NULL if nothing is loaded there. */
struct lp_mapping *lp_address_space_mapping(const struct lp_address_space *space, uint64_t address);

/* 0 for the agent's own code. */
uint32_t lp_address_space_frame(struct lp_address_space *space, uint64_t pc);

/* The stack that `caller` makes by calling the code at `pc`. The agent's own frames are left out. */
uint32_t lp_address_space_call(struct lp_address_space *space, uint32_t caller, uint64_t pc);

/* The third tier of the unwinder. `size` is that of the snapshot's bytes. Gives LP_MARKER_LIMPET for a thread that
 * was in a hook's own instructions. */
uint32_t lp_address_space_unwind(struct lp_address_space *space, const struct lp_snapshot_record *snapshot,
                                 size_t size);
