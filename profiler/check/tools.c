#include "profiler/check/tools.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

// clang-format off
static const char *const SHELLS[] = {"sh", "ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "tcsh", "zsh", NULL};

static const char *const HARNESSES[] = {
    "bazel", "cargo", "cargo-nextest", "cmake", "ctest", "gmake", "make", "meson", "meson.py", "ninja", "ninja-build",
    "py.test", "pytest", "samu", "scons", "tox", NULL,
};

/* A test might have one of these names too, so they count only in a folder of tools. */
static const char *const OTHERS[] = {
    "ar", "as", "c++", "cc", "cc1", "cc1plus", "ccache", "clang", "clang++", "clang-scan-deps", "collect", "cpp", "distcc",
    "env", "g++", "gcc", "gcc-ar", "gcc-ranlib", "go", "java", "just", "ld", "ld.*", "lld", "llvm-*", "lto", "lto-wrapper",
    "mold", "nm", "node", "objcopy", "perl", "pkg-config", "pkgconf", "python", "ranlib", "readelf", "ruby", "rustc",
    "rustup", "sccache", "strip", "uv", NULL,
};

static const char *const LAUNCHERS[] = {"parallel", "timeout", "xargs", NULL};

static const char *const TOOL_FOLDERS[] = {"*/bin/", "*/libexec/", "*/lib*/gcc/*", "*/ccache/", "*/gcc-ld/", NULL};
static const char *const BUILD_FOLDERS[] = {"*build/bin/", "*/builddir/bin/", "*/out/bin/", NULL};

/* Not all of /usr: containers often keep a project in /usr/src, and install it in /usr/local. */
static const char *const SYSTEM_FOLDERS[] = {
    "/bin/*", "/sbin/*", "/lib/*", "/lib64/*", "/usr/bin/*", "/usr/sbin/*", "/usr/lib/*", "/usr/lib64/*", "/usr/libexec/*",
    "/usr/share/*", "/nix/store/*", "/snap/*", NULL,
};
// clang-format on

/* x86_64-linux-gnu-gcc-12 is gcc, and python3.11 is python. */
static char *without_target_and_version(const char *name) {
    const char *system = strstr(name, "-linux-"), *dash = system ? strchr(system + strlen("-linux-"), '-') : NULL;
    name = dash ? dash + 1 : name;
    size_t length = strlen(name);
    while (length > 0 && strchr("0123456789.-", name[length - 1]))
        length--;
    return lp_memdup(name, length);
}

static bool is_in_tool_folder(const char *path) {
    char *folder = lp_memdup(path, (size_t)(lp_path_name(path) - path));
    bool is_one = lp_glob_matches_any(TOOL_FOLDERS, folder) && !lp_glob_matches_any(BUILD_FOLDERS, folder);
    free(folder);
    return is_one;
}

enum lp_tool lp_tool_at(const char *path) {
    const char *name = lp_path_name(path);
    char *stem = without_target_and_version(name);
    bool is_installed = is_in_tool_folder(path);
    bool is_other = lp_glob_matches_any(SYSTEM_FOLDERS, path) ||
                    (is_installed && (lp_glob_matches_any(OTHERS, name) || lp_glob_matches_any(OTHERS, stem)));
    name = is_installed ? stem : name;
    bool is_launcher = is_installed && lp_glob_matches_any(LAUNCHERS, name);
    enum lp_tool tool = is_launcher || lp_glob_matches_any(HARNESSES, name) ? LP_TOOL_HARNESS
                        : lp_glob_matches_any(SHELLS, name)                 ? LP_TOOL_SHELL
                        : is_other                                          ? LP_TOOL_OTHER
                                                                            : LP_TOOL_NONE;
    free(stem);
    return tool;
}
