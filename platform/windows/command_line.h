/* Splits a command line as Microsoft's C library does. Context: any thread; takes no lock and allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

static inline const wchar_t *lp_skip_blanks(const wchar_t *at) {
    while (*at == L' ' || *at == L'\t')
        at++;
    return at;
}

/* Writes the word at `at` to `out`, with a NUL, and returns where the next begins. In a program's name, a backslash
 * is never special. pre: `out` has room for the rest of the line. */
static inline const wchar_t *lp_take_word(const wchar_t *at, bool is_name, wchar_t *out) {
    for (bool is_quoted = false; *at && (is_quoted || (*at != L' ' && *at != L'\t')); at++) {
        size_t backslashes = 0;
        while (!is_name && at[backslashes] == L'\\')
            backslashes++;
        if (backslashes) {
            bool escapes = at[backslashes] == L'"';
            for (size_t i = 0; i < (escapes ? backslashes / 2 : backslashes); i++)
                *out++ = L'\\';
            at += backslashes - 1;
            if (escapes && backslashes % 2)
                *out++ = *++at;
        } else if (*at == L'"' && !(is_quoted && !is_name && at[1] == L'"')) {
            is_quoted = !is_quoted;
        } else {
            at += *at == L'"';
            *out++ = *at;
        }
    }
    *out = L'\0';
    return lp_skip_blanks(at);
}
