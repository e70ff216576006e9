/* The help's examples, turned from a Linux shell's into a command prompt's. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/arguments.h"

static bool has_lacking_option(const char *example) {
    bool lacks = false;
    for (const char *at = example; !lacks && (at = strstr(at, " --")); at++) {
        char *name = lp_memdup(at + 3, strcspn(at + 3, " ="));
        lacks = lp_option_lack(name);
        free(name);
    }
    return lacks;
}

/* --no-leaks is no lacking option, since it can judge a capture from Linux. */
static bool needs_linux(const char *example) {
    static const char *const signs[] = {"*$(*", "*.so *", "*.so.*", "* --no-leaks *", NULL};
    return lp_glob_matches_any(signs, example) || has_lacking_option(example);
}

void lp_print_example(const char *example) {
    if (needs_linux(example))
        return;
    fputs("  ", stdout);
    for (const char *at = example; *at; at++) {
        if (strncmp(at, " ./", 3) == 0) {
            int length = (int)strcspn(at + 3, " ");
            printf(" %.*s.exe", length, at + 3);
            at += 2 + length;
        } else {
            putchar(*at == '\'' ? '"' : *at);
        }
    }
    putchar('\n');
}
