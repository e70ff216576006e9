/* The functions of one binary that are chosen to be hooked. Ownership: a zeroed set is empty, and owns the names.
 * Context: one thread at a time. */
#pragma once

#include "base/map.h"
#include "injector/hooks/choices.h"
#include "symbolizer/machine_code.h"

struct lp_hook_target {
    struct lp_planned_hook hook;
    bool is_exported, is_local;
};

struct lp_hook_targets {
    LP_VECTOR(struct lp_hook_target) list;
    struct lp_map place_of_address; /* plus one */
};

/* Adds one with this name if there is none. It lasts until the next is added. */
struct lp_hook_target *lp_target_at(struct lp_hook_targets *targets, uint64_t address, const char *name);

/* Whether the symbol is of a clone whose arguments and result the compiler may have changed. */
bool lp_is_altered_clone(const char *symbol);

/* Adds what the choices match in the binary, and notes in them that they did. */
void lp_targets_find(struct lp_hook_targets *targets, struct lp_hook_choices *choices, struct lp_machine_code *code,
                     const char *path, bool is_executable);

/* Corrects the places and widths of the arguments that are recorded, where DWARF knows better. Borrows `fd`. */
void lp_targets_fit_arguments(struct lp_hook_targets *targets, int fd, const char *path,
                              const struct lp_symbol_options *options);

/* Gives each its patch or its refusal, and fills in the plan's bundle and moved instructions. Ids count up from
 * `first_id`. */
void lp_targets_patch(struct lp_hook_targets *targets, struct lp_machine_code *code, int fd, uint32_t first_id,
                      struct lp_hook_plan *plan);

void lp_targets_deinit(struct lp_hook_targets *targets);
