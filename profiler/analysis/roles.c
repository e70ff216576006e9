#include "profiler/analysis/roles.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "profiler/analysis/container_libraries.h"
#include "profiler/analysis/standard_library.h"
#include "profiler/event/catalog.h"

/* The last part of a qualified name without template arguments, as lower-case words joined by underscores. */
static char *plain_name(const char *function) {
    char *name = lp_allocate(2 * strlen(function) + 1, 1), *out = name;
    int depth = 0;
    for (const char *at = function; *at; at++) {
        depth += *at == '<';
        if (depth == 0 && at[0] == ':' && at[1] == ':' && at[2] != '<') {
            out = name;
        } else if (depth == 0 && isalnum((unsigned char)*at)) {
            if (out > name &&
                (!isalnum((unsigned char)at[-1]) || (isupper((unsigned char)*at) && !isupper((unsigned char)at[-1]))))
                *out++ = '_';
            *out++ = (char)tolower((unsigned char)*at);
        }
        depth -= *at == '>' && depth > 0;
    }
    *out = '\0';
    return name;
}

static bool is_wrapper(const char *function) {
    /* Names that only say "give me memory". One that says what for, such as item_alloc, is a site of its own. */
    // clang-format off
    static const char *const plain_names[] = {
        "*malloc", "*malloc0", "*malloc64", "*mallocz", "*malloc_n", "*malloc0_n", "*malloc_zero", "*malloc*array",
        "*malloc_raw*", "*calloc", "*realloc", "*realloc64", "*realloc_n", "*realloc*array", "*zalloc", "*xalloc",
        "*alloc_usable*", "*alloc_or_die", "*memalign", "*aligned_alloc", "*mem_alloc", "*mem_alloc0", "*mem_allocate",
        "*memory_alloc", "*strdup", "*strndup", "*str_dup", "*memdup", "palloc", "palloc0", "alloc", "allocate",
        "reallocate", "do_allocate", "operator_new", "rust_alloc*", "rdl_alloc*", NULL,
    };
    // clang-format on
    char *name = plain_name(function);
    bool is_one = lp_glob_matches_any(plain_names, name);
    free(name);
    return is_one;
}

/* pre: it is the standard library's. */
static bool is_start_up(const char *function) {
    // clang-format off
    static const char *const names[] = {
        "__libc_start_*", "start_thread", "clone", "clone3", "__clone*", "_dl_start*", "_dl_init", "call_init",
        "execute_native_thread_routine", "*thread_start", "*thread::*spawn*", "std::thread::_*", "std::__invoke*",
        "*lang_start*", "*__rust_begin_short_backtrace*", "*call_once*", "*catch_unwind*", "*panicking::*do_call*",
        "RtlUserThreadStart", "BaseThreadInitThunk", "_*beginthread*", NULL,
    };
    // clang-format on
    return lp_glob_matches_any(names, function);
}

enum lp_role lp_role_of(const char *function, const char *file, const char *module_path) {
    static const char *const entries[] = {"_start", "*ainCRTStartup", "__scrt_common_main*", "invoke_main", NULL};
    if (lp_glob_matches_any(entries, function))
        return LP_ROLE_START_UP;
    if (is_wrapper(function))
        return LP_ROLE_WRAPPER;
    const char *module = lp_path_name(module_path);
    if (lp_is_standard_library(function, file, module))
        return is_start_up(function) ? LP_ROLE_START_UP : LP_ROLE_STANDARD;
    enum lp_role role = lp_role_in_container_library(function, file, module);
    return role == LP_ROLE_PROGRAM && lp_name_is_address(function) ? LP_ROLE_UNNAMED : role;
}
