/* A #line directive, instrumented code or a capture from elsewhere can name any file, so a name is not trusted. */
#include "profiler/symbols/source_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char *const SUFFIXES[] = {
    /* C, C++ and their relatives */
    "c", "h", "cc", "cp", "cpp", "cxx", "c++", "hh", "hp", "hpp", "hxx", "h++", "tcc", "tpp", "txx", "ipp", "ixx",
    "cppm", "inl", "inc", "def", "i", "ii", "m", "mm", "cu", "cuh", "hip", "cl", "ispc", "ino", "s", "sx", "asm",
    "nasm",
    /* Other compiled languages */
    "rs", "go", "zig", "d", "swift", "nim", "odin", "v", "cr", "vala", "f", "for", "ftn", "fpp", "f77", "f90", "f95",
    "f03", "f08", "adb", "ads", "pas", "pp", "cob", "cbl", "ml", "mli", "hs", "hsc", "jl", "kt", "java", "scala", "cs",
    "dart",
    /* What generators turn into C, and name in #line */
    "y", "yy", "ypp", "yxx", "l", "ll", "lpp", "lxx", "lex", "re", "rl", "gperf", "pyx", "pxd", "pxi", "xs", "pgc",
    "mll", "mly",
    /* Scripts that announce zones */
    "lua", "luau", "py"};

enum file_kind {
    OTHER,
    SOURCE,
    NO_SUFFIX
};

static enum file_kind kind_of(const char *path) {
    const char *name = lp_path_name(path), *dot = strrchr(name, '.');
    if (!dot)
        return NO_SUFFIX;
    for (size_t i = 0; i < LP_COUNT(SUFFIXES) && *name != '.'; i++)
        if (strcasecmp(dot + 1, SUFFIXES[i]) == 0)
            return SOURCE;
    return OTHER;
}

static bool has_line_starting(const uint8_t *text, size_t size, const char *start) {
    size_t length = strlen(start);
    for (size_t at = 0; at + length <= size; at++)
        if ((at == 0 || text[at - 1] == '\n') && memcmp(text + at, start, length) == 0)
            return true;
    return false;
}

/* The headers of C++ libraries have no suffix. */
static bool has_include_guard(const uint8_t *text, size_t size) {
    return has_line_starting(text, size, "#pragma once") ||
           (has_line_starting(text, size, "#ifndef ") && has_line_starting(text, size, "#define "));
}

bool lp_read_source_file(const char *path, uint64_t recorded_at, size_t size_max, struct lp_buffer *ret) {
    char *target = lp_resolve_source_path(path);
    enum file_kind kind = target ? kind_of(target) : OTHER;
    size_t start = ret->size;
    bool is_source = kind != OTHER && lp_read_unchanged_file(target, recorded_at, size_max, ret) &&
                     !memchr(ret->bytes + start, '\0', ret->size - start) &&
                     (kind == SOURCE || has_include_guard(ret->bytes + start, ret->size - start));
    ret->size = is_source ? ret->size : start;
    free(target);
    return is_source;
}
