#include "symbolizer/demangle.h"

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "symbolizer/openmp.h"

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

static void put_utf8(struct lp_buffer *out, unsigned long code) {
    unsigned followers = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    lp_buffer_put_fixed(out, LEADS[followers] | code >> 6 * followers, 1);
    while (followers-- > 0)
        lp_buffer_put_fixed(out, 0x80 | (code >> 6 * followers & 0x3f), 1);
}

/* Returns where the escape or the plain character at `at` ends. */
static const char *unescape_one(const char *at, struct lp_buffer *out) {
    static const char *const ESCAPES[][2] = {{"..", "::"},  {"$SP$", "@"}, {"$BP$", "*"}, {"$RF$", "&"}, {"$LT$", "<"},
                                             {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"}, {"$C$", ","}};
    for (size_t i = 0; i < LP_COUNT(ESCAPES); i++) {
        if (strncmp(at, ESCAPES[i][0], strlen(ESCAPES[i][0])) == 0) {
            lp_buffer_put_text(out, ESCAPES[i][1]);
            return at + strlen(ESCAPES[i][0]);
        }
    }
    size_t digits = strncmp(at, "$u", 2) == 0 ? strspn(at + 2, "0123456789abcdef") : 0;
    unsigned long code = digits > 0 && at[2 + digits] == '$' ? strtoul(at + 2, NULL, 16) : 0;
    if (code < ' ' || code > 0x10ffff) {
        lp_buffer_put(out, at, 1);
        return at + 1;
    }
    put_utf8(out, code);
    return at + 2 + digits + 1;
}

/* In a legacy name, libiberty leaves each part as it is from its first character outside ASCII on. */
static char *demangle_rust(const char *stem) {
    char *name = rust_demangle(stem, DMGL_NO_OPTS);
    if (!name || !strstr(name, "$u"))
        return name;
    struct lp_buffer out = {0};
    for (const char *at = name; *at;)
        at = unescape_one(at, &out);
    free(name);
    return lp_buffer_take_text(&out);
}

static char *demangle_cpp(const char *stem) {
    char *name = cplus_demangle_v3(stem, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
    /* The target of a thunk comes with its parameters. */
    char *at = name && strncmp(stem, "_ZT", 3) == 0 && strchr("hvc", stem[3]) ? strrchr(name, ')') : NULL;
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            break;
        }
    }
    return name;
}

/* gfortran writes __module_MOD_routine, and all else in lower case. */
static char *demangle_fortran(const char *symbol) {
    static const char MARK[] = "_MOD_";
    const char *module = symbol + 2, *mark = strstr(module, MARK), *end = symbol + lp_symbol_stem_length(symbol);
    const char *routine = mark ? mark + strlen(MARK) : end;
    if (routine >= end || *module < 'a' || module + strspn(module, "abcdefghijklmnopqrstuvwxyz0123456789_.$") < mark)
        return NULL;
    return lp_format("%.*s::%.*s", (int)(mark - module), module, (int)(end - routine), routine);
}

static char *name_of_region(const char *symbol, struct lp_region region) {
    char *host_symbol = lp_memdup(symbol, region.host_length);
    char *host = region.host_length > 0 ? lp_readable_name(host_symbol) : NULL, *name = lp_region_name(host, region);
    free(host);
    free(host_symbol);
    return name;
}

char *lp_demangle(const char *symbol) {
    if (strnlen(symbol, LONGEST_MANGLED_NAME + 1) > LONGEST_MANGLED_NAME)
        return NULL;
    struct lp_region region = lp_region_of(symbol);
    if (region.kind)
        return name_of_region(symbol, region);
    if (!lp_symbol_is_mangled(symbol))
        return strncmp(symbol, "__", 2) == 0 ? demangle_fortran(symbol) : NULL;

    /* Rust comes first, since its legacy names are valid C++ names too. */
    char *stem = lp_memdup(symbol, lp_symbol_stem_length(symbol));
    char *name = demangle_rust(stem);
    if (!name)
        name = demangle_cpp(stem);
    free(stem);
    return name;
}

char *lp_readable_name(const char *symbol) {
    char *name = lp_demangle(symbol);
    return name ? name : lp_memdup(symbol, lp_symbol_stem_length(symbol));
}
