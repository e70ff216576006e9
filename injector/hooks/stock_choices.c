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

void lp_choose_detours(struct lp_hook_choices *choices) {
    for (const char *const *name = lp_detoured_functions; *name; name++) {
        char *text = lp_format("*:%s", *name);
        lp_choices_add(choices, NULL, text, (struct lp_hook_purpose){.is_detour = true});
        free(text);
    }
}
