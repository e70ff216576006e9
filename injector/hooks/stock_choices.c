/* What limpet hooks without being given names. */
#include "base/memory.h"
#include "injector/hooks/choices.h"
#include "injector/hooks/refusals.h"

void lp_choose_waits(struct lp_hook_choices *choices) {
    for (const char *const *name = lp_blocking_functions; *name; name++)
        lp_choices_add(choices, NULL, *name,
                       (struct lp_hook_purpose){.is_zone = true, .is_wait = true, .has_stack = true});
    choices->has_zones = true;
}

void lp_choose_heap(struct lp_hook_choices *choices) {
    static const char *const prefixes[] = {"", "je_", "_rjem_", "mi_"};
    // clang-format off
    static const struct {
        const char *name;
        bool needs_prefix; /* a program may mean anything by the bare name */
        struct lp_allocator_role role;
    } functions[] = {
        {"malloc", false, {.size = 1}}, {"valloc", false, {.size = 1}}, {"pvalloc", false, {.size = 1}},
        {"mallocx", false, {.size = 1}}, {"calloc", false, {.count = 1, .size = 2}},
        {"aligned_alloc", false, {.size = 2}}, {"memalign", false, {.size = 2}},
        {"posix_memalign", false, {.size = 3, .stores_result = true}},
        {"realloc", false, {.pointer = 1, .size = 2}}, {"rallocx", false, {.pointer = 1, .size = 2}},
        {"reallocarray", false, {.pointer = 1, .count = 2, .size = 3}},
        {"free", false, {.pointer = 1}}, {"free_sized", false, {.pointer = 1}}, {"dallocx", false, {.pointer = 1}},
        {"sdallocx", false, {.pointer = 1}},
        {"_Zn?m", false, {.size = 1}}, {"_Zn?mRKSt9nothrow_t", false, {.size = 1}},
        {"_Zn?mSt11align_val_t*", false, {.size = 1}}, {"_Zd?Pv", false, {.pointer = 1}},
        {"_Zd?Pvm", false, {.pointer = 1}}, {"_Zd?Pv*St11align_val_t*", false, {.pointer = 1}},
        {"zalloc", true, {.size = 1}}, {"?alloc_small", true, {.size = 1}}, {"malloc_aligned", true, {.size = 1}},
        {"zalloc_aligned", true, {.size = 1}},
        {"new", true, {.size = 1}}, {"new_aligned*", true, {.size = 1}}, {"new_nothrow", true, {.size = 1}},
        {"calloc_aligned", true, {.count = 1, .size = 2}}, {"mallocn", true, {.count = 1, .size = 2}},
        {"heap_malloc", true, {.size = 2}}, {"heap_zalloc", true, {.size = 2}},
        {"rezalloc", true, {.pointer = 1, .size = 2}}, {"realloc_aligned", true, {.pointer = 1, .size = 2}},
        {"reallocn", true, {.pointer = 1, .count = 2, .size = 3}}, {"recalloc", true, {.pointer = 1, .count = 2, .size = 3}},
        {"free_size*", true, {.pointer = 1}}, {"free_aligned", true, {.pointer = 1}},
    };
    /* They map memory while they start, and from threads of their own. */
    static const char *const internals[] = {"*:*je_pages_map", "*:*je_pages_boot", "*:_mi_prim_alloc", "*:mi_unix_mmap"};
    // clang-format on
    for (size_t i = 0; i < LP_COUNT(internals); i++)
        lp_choices_add(choices, NULL, internals[i], (struct lp_hook_purpose){.allocator.is_internal = true});
    for (size_t i = 0; i < LP_COUNT(functions); i++) {
        for (size_t k = functions[i].needs_prefix ? LP_COUNT(prefixes) - 1 : 0; k < LP_COUNT(prefixes); k++) {
            char *text = lp_format("*:%s%s", prefixes[k], functions[i].name);
            lp_choices_add(choices, NULL, text, (struct lp_hook_purpose){.allocator = functions[i].role});
            free(text);
        }
    }
}

void lp_choose_detours(struct lp_hook_choices *choices) {
    for (const char *const *name = lp_detoured_functions; *name; name++) {
        char *text = lp_format("*:%s", *name);
        lp_choices_add(choices, NULL, text, (struct lp_hook_purpose){.is_detour = true});
        free(text);
    }
}
