/* The functions that the user has chosen to hook, and what for. docs/zones.md has the grammar.
 * Ownership: a zeroed set is empty, and owns all that it holds. Context: one thread at a time. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "injector/hooks/printed_names.h"
#include "wire/hook_plan.h"

struct lp_hook_choice {
    char *label;       /* how a message names it; NULL for one of limpet's own, which need not match */
    char *module;      /* a glob, or NULL */
    char *module_path; /* the file that `module` names, without symbolic links; or NULL */
    char *glob;        /* NULL if it goes by address */
    char *name;        /* if the text could be a function's name as reports print it, `*` and all; or NULL */
    uint64_t address;
    struct lp_hook_purpose purpose;
    bool includes_regions; /* the OpenMP regions in its functions, which other threads may run */
    bool has_met_module, has_matched;
};

struct lp_hook_choices {
    LP_VECTOR(struct lp_hook_choice) list;
    char *pools[LP_HOOKED_POOLS_MAX - LP_POOL_MMAP]; /* the user's, up to a NULL */
    bool has_zones, has_frames;
};

/* Each error says what the text should have been. A zone or a frame may be @FILE, for one on each of its lines. */
struct lp_error *lp_choose_zone(struct lp_hook_choices *choices, const char *text);
struct lp_error *lp_choose_frame(struct lp_hook_choices *choices, const char *text);
struct lp_error *lp_choose_allocator(struct lp_hook_choices *choices, const char *text);

/* limpet's own. */
void lp_choose_waits(struct lp_hook_choices *choices);

/* The functions of the allocator for which a late agent has hooks of its own. */
void lp_choose_detours(struct lp_hook_choices *choices);

void lp_hook_choices_deinit(struct lp_hook_choices *choices);

/* Whether the choice looks into the module at this path. */
bool lp_choice_covers(const struct lp_hook_choice *choice, const char *path, bool is_executable);

/* False if, in the file of this name, a `*` can only stand for itself. pre: the choice covers it. */
bool lp_choice_tries_glob_in(const struct lp_hook_choice *choice, const char *module);

/* Whether the choice is one of those that would have made this zone. */
bool lp_choice_names(const struct lp_hook_choice *choice, const char *zone, const char *path, uint64_t address);

/* Whether the choice matches this name, wherever the function is. pre: it has a glob. */
bool lp_choice_matches(const struct lp_hook_choice *choice, const char *function);

/* Whether its glob has a wildcard. */
bool lp_choice_is_wide(const struct lp_hook_choice *choice);

/* For stock_choices.c. The text is [MODULE:]GLOB, and is not empty. */
void lp_choices_add(struct lp_hook_choices *choices, const char *label, const char *text,
                    struct lp_hook_purpose purpose);
