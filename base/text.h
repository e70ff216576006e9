/* Names, paths and arguments are arbitrary bytes. These functions make them safe to show, and match them.
 * Ownership: the caller frees every returned string. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For a terminal or a line-based file: control characters, direction overrides and bytes that are not UTF-8 become
 * \xNN escapes. */
char *lp_text_printable(const char *text);

/* For JSON: each byte that is not UTF-8 becomes U+FFFD. */
char *lp_text_valid_utf8(const char *text);

/* Quoted, if a shell would not take it as one word otherwise. */
char *lp_text_shell_word(const char *text);

/* The number of characters in valid UTF-8. */
size_t lp_text_length(const char *text);

/* How many of its bytes fit in `room`, without a character being cut in two. */
size_t lp_text_fitting(const char *text, size_t room);

/* Valid UTF-8 cut to `length` characters, with an ellipsis in place of its middle or its end. */
char *lp_text_shorten(const char *text, size_t length, bool keeps_end);

/* `*` matches any run and `?` any one character; a backslash makes the next character plain. */
bool lp_glob_matches(const char *glob, const char *text);

/* `globs` ends with NULL. */
bool lp_glob_matches_any(const char *const *globs, const char *text);

/* Windows takes no note of the case of ASCII letters in a file's name. */
bool lp_glob_matches_in_any_case(const char *glob, const char *text);
bool lp_is_windows_module(const char *name);

/* Like lp_glob_matches_any(), for a module's name on either system. */
bool lp_module_matches_any(const char *const *globs, const char *name);

uint64_t lp_text_hash(const char *text);

/* What follows the last slash. Borrowed from `path`. */
const char *lp_path_name(const char *path);

/* Without `.`, `..` and doubled slashes, as far as its text alone allows. */
char *lp_path_normalise(const char *path);

/* How many insertions, deletions, replacements and swaps turn one word into the other. */
size_t lp_text_distance(const char *a, const char *b);
