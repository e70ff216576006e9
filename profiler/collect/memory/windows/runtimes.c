/* No mapping is recorded that would show a runtime to be in use. So it goes by the files that hold nothing else. */
#include "profiler/collect/memory/runtimes.h"

#include <strings.h>

#include "base/macros.h"
#include "base/text.h"

static const struct {
    const char *file;
    struct lp_runtime runtime;
} FILES[] = {
    {"node.exe", {"V8"}},
    {"libnode.dll", {"V8"}},
    {"v8.dll", {"V8"}},
    {"jvm.dll", {"the JVM"}},
    {"coreclr.dll", {".NET"}},
    {"clr.dll", {".NET"}},
    {"mono-2.0-sgen.dll", {"Mono"}},
    {"mono-2.0-bdwgc.dll", {"Mono"}},
    {"jemalloc.dll", {"jemalloc", true}},
    {"mimalloc.dll", {"mimalloc", true}},
    {"mimalloc-override.dll", {"mimalloc", true}},
    {"tcmalloc_minimal.dll", {"tcmalloc", true}},
    {"libtcmalloc_minimal.dll", {"tcmalloc", true}},
};

lp_runtimes lp_find_runtimes(int fd, const char *path, bool has_mapped) {
    (void)fd;
    (void)has_mapped;
    lp_runtimes runtimes = {0};
    for (size_t i = 0; i < LP_COUNT(FILES); i++)
        if (strcasecmp(lp_path_name(path), FILES[i].file) == 0)
            LP_VECTOR_PUSH(&runtimes, FILES[i].runtime);
    return runtimes;
}
