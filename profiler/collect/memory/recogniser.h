/* Tells whether an image uses a runtime or an allocator that is not hooked. A worker searches each module's file, at
 * most twice in a recording.
 * Ownership: a zeroed one is ready. It borrows the index's files and the hook plans. Context: the collector's thread.
 */
#pragma once

#include "profiler/collect/address_space.h"
#include "profiler/collect/memory/runtimes.h"
#include "profiler/collect/memory/worker.h"

/* A module in one image. */
struct lp_module_use {
    uint32_t module;
    const struct lp_hook_plan *plan; /* or NULL */
    uint64_t largest_mapping;        /* that it has taken outside any hooked allocator */
};

typedef LP_VECTOR(struct lp_module_use) lp_module_uses;

struct lp_recogniser {
    struct lp_worker worker;
    LP_VECTOR(struct lp_module_search *) searches; /* two for each module, or NULL: the quick one, and the full one */
};

/* For a module that has been loaded, has got its hooks, or has taken a mapping of this size. */
void lp_recogniser_note(struct lp_recogniser *recogniser, const struct lp_code_index *code, lp_module_uses *uses,
                        const struct lp_mapping *module, uint64_t mapping_size);

/* It borrows from the recogniser. */
struct lp_recognition {
    const struct lp_runtime *runtime; /* or NULL */
    const char *path;                 /* of its module */
    bool is_final;                    /* otherwise the worker may yet find one */
};

struct lp_recognition lp_recognise(const struct lp_recogniser *recogniser, const lp_module_uses *uses);

/* pre: its worker has finished. */
void lp_recogniser_deinit(struct lp_recogniser *recogniser);
