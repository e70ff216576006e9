/* A name alone counts only where there is no file, since programs add to `std`, as by specialising std::hash. */
#include "profiler/analysis/standard_library.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"

/* C++ programs have namespaces called core and alloc too, so those count only with one of Rust's modules. */
static bool is_standard_rust_path(const char *path) {
    // clang-format off
    static const char *const paths[] = {
        "std::*", "hashbrown::*", "std_detect::*", "__rustc::*",
        "alloc::alloc::*", "alloc::borrow::*", "alloc::boxed::*", "alloc::collections::*", "alloc::ffi::*",
        "alloc::fmt::*", "alloc::raw_vec::*", "alloc::rc::*", "alloc::slice::*", "alloc::str::*", "alloc::string::*",
        "alloc::sync::*", "alloc::task::*", "alloc::vec::*", "alloc::wtf8::*",
        "core::alloc::*", "core::any::*", "core::array::*", "core::bool::*", "core::borrow::*", "core::cell::*",
        "core::char::*", "core::clone::*", "core::cmp::*", "core::convert::*", "core::default::*", "core::error::Error*",
        "core::ffi::*", "core::fmt::*", "core::future::*", "core::hash::Hash*", "core::hash::BuildHasher*",
        "core::hash::impls::*", "core::hash::sip::*", "core::intrinsics::*", "core::iter::*", "core::mem::drop*",
        "core::mem::take*", "core::num::*", "core::ops::*", "core::option::*", "core::panic::*", "core::panicking::*",
        "core::pin::*", "core::ptr::*", "core::result::*", "core::slice::*", "core::str::*", "core::sync::atomic::*",
        "core::task::wake::*", "core::time::Duration*", "core::tuple::*", "core::unicode::*", NULL,
    };
    // clang-format on
    return lp_glob_matches_any(paths, path);
}

/* A primitive type and a generic parameter have no path. */
static bool is_standard_rust_type(const char *type) {
    static const char *const qualifiers[] = {"mut ", "const ", "dyn "};
    for (const char *before = NULL; before != type;) {
        before = type;
        type += strspn(type, "&*[(");
        for (size_t i = 0; i < LP_COUNT(qualifiers); i++)
            type += strncmp(type, qualifiers[i], strlen(qualifiers[i])) == 0 ? strlen(qualifiers[i]) : 0;
    }
    return type[strcspn(type, ":<>,;]) ")] != ':' || is_standard_rust_path(type);
}

static bool has_standard_name(const char *function);

/* In <Type as Trait>::method, the code is the program's if either of the two is. */
static bool is_standard_rust_method(const char *function) {
    int depth = 0;
    for (const char *at = function; *at; at++) {
        depth += (*at == '<') - (*at == '>' && at[-1] != '-');
        if (depth == 0)
            return is_standard_rust_type(function + 1);
        if (depth == 1 && strncmp(at, " as ", strlen(" as ")) == 0)
            return is_standard_rust_type(function + 1) && has_standard_name(at + strlen(" as "));
    }
    return false;
}

static bool has_standard_name(const char *function) {
    /* The last three are std::* where the demangler gives up. */
    static const char *const names[] = {"std::*", "__gnu_cxx::*", "__cxxabiv1::*", "__cxa_*",
                                        "_ZSt*",  "_ZNSt*",       "_ZNKSt*",       NULL};
    return *function == '<' ? is_standard_rust_method(function)
                            : lp_glob_matches_any(names, function) || is_standard_rust_path(function);
}

/* As in vector, bits/stl_tree.h and __memory/allocator.h. */
static bool looks_like_standard_header(const char *path) {
    const char *name = lp_path_name(path), *folder = name > path ? name - 1 : name;
    while (folder > path && folder[-1] != '/')
        folder--;
    return !strchr(name, '.') || strncmp(name, "__", 2) == 0 || strncmp(folder, "__", 2) == 0 ||
           strncmp(folder, "bits/", strlen("bits/")) == 0;
}

/* `path` is in lower case. */
static bool is_standard_file(const char *function, const char *path) {
    // clang-format off
    static const char *const files[] = {
        "*/usr/include/bits/*", "*/usr/include/*-linux-*/bits/*",
        "*/include/c++/v1/*", "*/include/c++/*/ext/*", "*/include/c++/ext/*", "*/include/g++-v*/*", "*/libstdc++-v3/*",
        "*/libcxx/include/*", "*/libcxx/src/*", "*/libcxxabi/src/*",
        "*/vc/tools/msvc/*", "*/vctools/crt/*", "minkernel/crts/*", "*/windows kits/*/ucrt/*",
        "/rustc/*", "/rust/deps/*", "/usr/src/rustc-*", "*/hashbrown-*/src/*.rs", "*library/std/src/*.rs",
        "*library/core/src/*.rs", "*library/alloc/src/*.rs", NULL,
    };
    // clang-format on
    static const char *const header_folders[] = {"*/include/c++/*", "*/include/*/c++/*", NULL};
    /* A project's own file may have any one of these marks. */
    int marks =
        has_standard_name(function) + looks_like_standard_header(path) + lp_glob_matches_any(header_folders, path);
    return marks >= 2 || lp_glob_matches_any(files, path);
}

bool lp_is_standard_library(const char *function, const char *file, const char *module) {
    // clang-format off
    static const char *const modules[] = {
        "libc.so*", "libstdc++.so*", "libc++.so*", "libc++abi.so*", "ld-linux*", "libstd-????????????????.so",
        "ntdll.dll", "kernel32.dll", "kernelbase.dll", "ucrtbase*.dll", "msvc*.dll", "vcruntime*.dll",
        "libstdc++-*.dll", "libc++.dll", NULL,
    };
    // clang-format on
    if (lp_module_matches_any(modules, module))
        return true;
    if (!*file)
        return has_standard_name(function);
    char *path = lp_strdup(file);
    for (char *at = path; *at; at++)
        *at = (char)(*at == '\\' ? '/' : *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    bool is_standard = is_standard_file(function, path);
    free(path);
    return is_standard;
}
