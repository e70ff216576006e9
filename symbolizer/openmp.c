#include "symbolizer/openmp.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbolizer/demangle.h"

/* A suffix comes before any other that it ends with. */
static const struct {
    const char *suffix, *kind;
} REGIONS[] = {
    /* gcc, which makes no difference between regions and tasks */
    {"._omp_fn", "omp_region"},
    {"._omp_cpyfn", "omp_copy"},
    {"._loopfn", "omp_loop"},
    /* clang, which with -g keeps a region's body apart from what the runtime calls */
    {".omp_outlined._debug__", "omp_body"},
    {".omp_outlined_debug__", "omp_body"},
    {".omp_outlined", "omp_region"},
    {"..omp_par", "omp_region"},
    {".omp_task_entry", "omp_task"},
    {".omp_task_privates_map", "omp_task_privates"},
    {".omp_task_destructor", "omp_task_destructor"},
    {".omp_task_dup", "omp_copy"},
    {".omp.copyprivate.copy_func", "omp_copy"},
    {".omp.reduction.reduction_func", "omp_reduction"},
    {".omp_combiner", "omp_combiner"},
    {".omp_initializer", "omp_initializer"},
};

struct lp_region lp_region_of(const char *symbol) {
    if (!strchr(symbol, '.'))
        return (struct lp_region){0};
    size_t stem = lp_symbol_stem_length(symbol), end = stem;
    while (end > 0 && isdigit((unsigned char)symbol[end - 1]))
        end--;
    long number = end < stem ? strtol(symbol + end, NULL, 10) : -1;
    while (end > 0 && symbol[end - 1] == '.')
        end--;
    for (size_t i = 0; i < LP_COUNT(REGIONS); i++) {
        size_t size = strlen(REGIONS[i].suffix);
        if (end >= size && memcmp(symbol + end - size, REGIONS[i].suffix, size) == 0)
            return (struct lp_region){REGIONS[i].kind, end - size, number};
    }
    return (struct lp_region){0};
}

char *lp_region_name(const char *host, struct lp_region region) {
    const char *divider = host ? "::" : "";
    return region.number < 0 ? lp_format("%s%s{%s}", host ? host : "", divider, region.kind)
                             : lp_format("%s%s{%s#%ld}", host ? host : "", divider, region.kind, region.number);
}

char *lp_region_host(const char *name) {
    const char *region = strstr(name, "::{omp_");
    return region ? lp_memdup(name, (size_t)(region - name)) : NULL;
}
