#include "profiler/analysis/roles.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static bool matches_any(const char *text, const char *const *globs) {
    for (; *globs; globs++)
        if (lp_glob_matches(*globs, text))
            return true;
    return false;
}

/* The last part of a qualified name, in lower case, without template arguments or punctuation. */
static char *plain_name(const char *function) {
    char *name = lp_strdup(function), *out = name;
    int depth = 0;
    for (const char *at = function; *at; at++) {
        depth += *at == '<';
        if (depth == 0 && at[0] == ':' && at[1] == ':' && at[2] != '<')
            out = name;
        else if (depth == 0 && isalnum((unsigned char)*at))
            *out++ = (char)tolower((unsigned char)*at);
        depth -= *at == '>' && depth > 0;
    }
    *out = '\0';
    return name;
}

static bool is_wrapper(const char *function) {
    /* Names that only say "give me memory". One that says what for, such as alloc_node, is a site of its own. */
    static const char *const plain_names[] = {
        "*malloc",      "*malloc0",       "*mallocz",      "*mallocn",        "*malloc0n",    "*malloczero",
        "*mallocarray", "*mallocusable*", "*calloc",       "*callocusable*",  "*realloc",     "*reallocn",
        "*realloc64",   "*malloc64",      "*reallocarray", "*reallocusable*", "*memalign",    "*alignedalloc",
        "*memalloc",    "*memalloc0",     "*memallocate",  "*mem?alloc",      "*strdup",      "*strndup",
        "*memdup",      "*mallocraw*",    "*mallocordie",  "*allocordie",     "*saferealloc", "*xalloc",
        "*xzalloc",     "zalloc",         "palloc",        "palloc0",         "alloc",        "allocate",
        "reallocate",   "doallocate",     "operatornew",   "rustalloc*",      "rdlalloc*",    NULL,
    };
    char *name = plain_name(function);
    bool is_one = matches_any(name, plain_names);
    free(name);
    return is_one;
}

static bool is_standard(const char *function, const char *file, const char *module) {
    static const char *const namespaces[] = {"std::*",  "__gnu_cxx::*", "alloc::*", "core::*", "hashbrown::*",
                                             "<std::*", "<alloc::*",    "<core::*", NULL};
    static const char *const files[] = {"*/include/c++/*", "/rustc/*", "/rust/deps/*", "*/library/*/src/*.rs", NULL};
    static const char *const modules[] = {"libc.so*",      "libstdc++.so*", "libc++.so*",
                                          "libc++abi.so*", "ld-linux*",     NULL};
    return matches_any(module, modules) || matches_any(file, files) || (!*file && matches_any(function, namespaces));
}

static bool is_start_up(const char *function) {
    static const char *const names[] = {"_start",
                                        "__libc_start_*",
                                        "start_thread",
                                        "clone",
                                        "clone3",
                                        "__clone*",
                                        "_dl_start*",
                                        "_dl_init",
                                        "call_init",
                                        "*lang_start*",
                                        "execute_native_thread_routine",
                                        NULL};
    return matches_any(function, names);
}

enum lp_role lp_role_of(const char *function, const char *file, const char *module_path) {
    const char *module = lp_path_name(module_path);
    if (is_start_up(function))
        return LP_ROLE_START_UP;
    if (is_wrapper(function))
        return LP_ROLE_WRAPPER;
    if (is_standard(function, file, module))
        return LP_ROLE_STANDARD;
    return strstr(function, "+0x") ? LP_ROLE_UNNAMED : LP_ROLE_PROGRAM;
}
