/* Reads the names of functions as reports print them, which may be shortened or hold what a choice takes for syntax.
 * Ownership: the caller frees every returned string that is not const. Context: any thread. */
#pragma once

#include <stdbool.h>

/* The colon behind a module's name, or NULL. Those in a::b, f[abi:cxx11], {lambda:24} and f<auto:1> belong to the
 * function's, as does whatever is left of them where a report has cut it. */
const char *lp_module_colon(const char *text);

bool lp_could_be_name(const char *text);

/* Whether the brackets from `bracket` to `end` belong to the name, as in operator() and operator void (*)(int). */
bool lp_brackets_end_name(const char *text, const char *bracket, const char *end);

/* Whether a report has cut some of the text away, other than a template's arguments. */
bool lp_name_is_cut(const char *text);

/* Takes `text`, and undoes the \xNN by which reports show a byte that is unfit for a terminal. */
char *lp_name_unescape(char *text);

/* An ellipsis stands for anything. */
char *lp_name_to_glob(const char *text);

/* The name of the function that the text could stand for if its `*` are no wildcards; or NULL. */
char *lp_literal_name(const char *text);

/* As in name[abi:cxx11], which nobody writes in the source. */
char *lp_name_without_tags(const char *name);

/* Whether the glob matches the name, with or without those tags. */
bool lp_glob_matches_name(const char *glob, const char *name);
