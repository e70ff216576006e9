#include "symbolizer/demangle.h"

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* libiberty works on the stack, and by default refuses names of over 1 KiB, which templates often pass. */
enum {
    LONGEST_MANGLED_NAME = 8192
};

static bool drop_suffix(const char *symbol, size_t *length, const char *suffix) {
    size_t size = strlen(suffix);
    if (*length <= size || memcmp(symbol + *length - size, suffix, size) != 0)
        return false;
    *length -= size;
    return true;
}

/* Only known words count, since a dot is an ordinary part of a Go name. */
static bool drop_clone_suffix(const char *symbol, size_t *length) {
    static const char *const NUMBERED[] = {".cold.",   ".isra.",     ".constprop.", ".part.",        ".llvm.",
                                           ".__uniq.", ".lto_priv.", ".__part.",    ".specialized.", ".localalias."};
    size_t end = *length;
    while (end > 0 && symbol[end - 1] >= '0' && symbol[end - 1] <= '9')
        end--;
    if (end == *length)
        return drop_suffix(symbol, length, ".cold") || drop_suffix(symbol, length, ".localalias");
    for (size_t i = 0; i < LP_COUNT(NUMBERED); i++) {
        if (drop_suffix(symbol, &end, NUMBERED[i])) {
            *length = end;
            return true;
        }
    }
    return false;
}

size_t lp_symbol_stem_length(const char *symbol) {
    size_t length = *symbol ? 1 + strcspn(symbol + 1, "@") : 0;
    while (drop_clone_suffix(symbol, &length))
        continue;
    return length;
}

char *lp_demangle(const char *symbol) {
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return NULL;
    size_t length = lp_symbol_stem_length(symbol);
    if (length > LONGEST_MANGLED_NAME)
        return NULL;

    /* Rust comes first, since its legacy names are valid C++ names too. */
    char *stem = lp_memdup(symbol, length);
    char *name = rust_demangle(stem, DMGL_NO_OPTS);
    if (!name)
        name = cplus_demangle_v3(stem, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
    free(stem);
    return name;
}

char *lp_readable_name(const char *symbol) {
    char *name = lp_demangle(symbol);
    return name ? name : lp_memdup(symbol, lp_symbol_stem_length(symbol));
}
