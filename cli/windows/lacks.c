#include <string.h>

#include "cli/arguments.h"

const char *lp_option_lack(const char *name) {
    static const struct {
        const char *name, *reason;
    } lacks[] = {
        {"leaks", "is not available on Windows; the heap view shows what is unfreed at the end"},
        {"timer", "is not available on Windows, which has one way to sample"},
        {"switches", "is not available on Windows"},
        {"debuginfod", "is not available on Windows; --debug-dir names a folder of PDBs"},
        {"keep-tracy-client", "is not needed on Windows, where no client is replaced"},
        {"stacks", "is not available on Windows"},
        {"force", "is not available on Windows, where no attach needs it"},
    };
    for (size_t i = 0; i < LP_COUNT(lacks); i++)
        if (strcmp(name, lacks[i].name) == 0)
            return lacks[i].reason;
    return NULL;
}
