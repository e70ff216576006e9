/* Finds the functions that share their code, because a linker or a compiler has folded identical ones. Nothing tells
 * which of them was called, so the code gets all their names: "hot_path or rarely_used".
 * Ownership: a zeroed one with the first three set is ready, and borrows those. Context: one thread at a time. */
#pragma once

#include "base/string_pool.h"
#include "symbolizer/linux/symbol_table.h"

struct lp_folding {
    const struct lp_symbol_table *symbols;
    /* Whether gcc has put a jump in the place of a function that equals the target, or else the source has a call.
     * NULL where nothing could tell. */
    bool (*is_folded_jump)(void *context, uint64_t jump, uint64_t target);
    void *context;

    bool linker_can_fold;
    LP_VECTOR(struct lp_jump) jumps; /* the functions that do nothing else, by target */
    struct lp_map target_of_jump;
    struct lp_map names_of_address;
    struct lp_strings names;
};

/* Learns what only the binary itself tells. pre: the symbols are loaded. */
void lp_folding_read(struct lp_folding *folding, struct lp_elf *elf);

/* Leaves it ready again. */
void lp_folding_deinit(struct lp_folding *folding);

/* Where the code of the function at `entry` is. */
uint64_t lp_folding_find_code(const struct lp_folding *folding, uint64_t entry);

/* The name of the function's code at `address`, which the caller frees; NULL unless that is shared. Of many names it
 * lists only a few, and `wanted` among them unless that is NULL. */
char *lp_folding_name(struct lp_folding *folding, uint64_t address, const char *wanted);
