#include "injector/hooks/refusals.h"

#include <string.h>

#include "base/text.h"

bool lp_name_is_among(const char *name, const char *const *globs) {
    return lp_glob_matches_any(globs, name + strspn(name, "_"));
}

const char *lp_refusal_by_name(const char *name, const char *module) {
    const char *refusal = lp_refusal_by_system(name, module);
    if (refusal)
        return refusal;
    if (lp_name_is_no_entry(name))
        return "is not entered by a call";
    if (lp_name_minds_its_caller(name))
        return "looks at its caller";
    if (lp_name_is_among(name, lp_functions_returning_twice))
        return "can return twice";
    return lp_name_is_among(name, lp_unwinding_functions) ? "takes part in unwinding the stack" : NULL;
}
