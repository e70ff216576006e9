#include "profiler/analysis/leak_pattern.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

/* A pattern matches any part of a name. Only `*` is special in it, and `^` and `$` at its ends. */
static char *glob_of(const char *pattern, const char *end, bool starts_name, bool ends_name) {
    struct lp_buffer glob = {0};
    bool has_caret = *pattern == '^', has_dollar = end > pattern && end[-1] == '$';
    lp_buffer_put_text(&glob, starts_name || has_caret ? "" : "*");
    for (const char *at = pattern + has_caret; at < end - has_dollar; at++) {
        lp_buffer_put_text(&glob, strchr("?\\", *at) ? "\\" : "");
        lp_buffer_put(&glob, at, 1);
    }
    lp_buffer_put_text(&glob, ends_name || has_dollar ? "" : "*");
    return lp_buffer_take_text(&glob);
}

/* Demanglers differ in their spaces, as in `> >`. Changes `text`, and returns it. */
static char *without_spaces(char *text) {
    char *out = text;
    for (const char *at = text; *at; at++)
        if (*at != ' ')
            *out++ = *at;
    *out = '\0';
    return text;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The length of a part of a name whose brackets and spaces mean nothing, or 0. */
static size_t length_of_odd_part(const char *pattern, const char *at) {
    static const char ANONYMOUS[] = "(anonymous namespace)", OPERATOR[] = "operator";
    if (starts_with(at, ANONYMOUS))
        return strlen(ANONYMOUS);
    bool starts_word = at == pattern || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
    if (!starts_word || !starts_with(at, OPERATOR))
        return 0;
    const char *sign = at + strlen(OPERATOR);
    size_t length = starts_with(sign, "()") ? 2 : LP_MIN(strspn(sign, "<>-="), 2);
    return strlen(OPERATOR) + length + (sign[length] == ' ');
}

struct lp_leak_pattern lp_leak_pattern_make(const char *text) {
    const char *name = text, *at = text;
    for (int depth = 0; *at && (*at != '(' || depth > 0);) {
        size_t odd = length_of_odd_part(text, at);
        if (!odd && *at == ' ' && depth <= 0)
            name = at + 1;
        if (!odd)
            depth += (strchr("<{", *at) != NULL) - (strchr(">}", *at) != NULL);
        at += odd ? odd : 1;
    }
    struct lp_leak_pattern pattern = {.glob = glob_of(text, text + strlen(text), false, false)};
    bool has_parameters = *at == '(', has_name = name + strspn(name, "^*$") < at;
    if (has_name && (has_parameters || strchr(text, '<')))
        pattern.function_glob = without_spaces(glob_of(text, at, false, has_parameters));
    if (has_name && name > text)
        pattern.template_glob = without_spaces(glob_of(name, at, true, has_parameters));
    return pattern;
}

void lp_leak_pattern_deinit(struct lp_leak_pattern *pattern) {
    free(pattern->glob);
    free(pattern->function_glob);
    free(pattern->template_glob);
}

bool lp_leak_pattern_matches_all(const char *text) {
    char *glob = glob_of(text, text + strlen(text), false, false);
    bool matches_all = glob[strspn(glob, "*/")] == '\0' && lp_glob_matches(glob, "/lib/library");
    free(glob);
    return matches_all;
}

bool lp_leak_pattern_matches_path(const struct lp_leak_pattern *pattern, const char *path) {
    return *path && lp_glob_matches(pattern->glob, path);
}

/* libstdc++'s operator new[] jumps to operator new, and so leaves no frame. */
static bool matches_as_array_form(const struct lp_leak_pattern *pattern, const char *name) {
    return strcmp(name, "operator new") == 0 &&
           (lp_glob_matches(pattern->glob, "operator new[]") ||
            (pattern->function_glob && lp_glob_matches(pattern->function_glob, "operatornew[]")));
}

bool lp_leak_pattern_matches_function(const struct lp_leak_pattern *pattern, const char *name) {
    if (lp_leak_pattern_matches_path(pattern, name) || matches_as_array_form(pattern, name))
        return true;
    if (!*name || (!pattern->function_glob && !pattern->template_glob))
        return false;
    bool is_template = name[strlen(name) - 1] == '>';
    char *bare = without_spaces(lp_strdup(name));
    bool matches = (pattern->function_glob && lp_glob_matches(pattern->function_glob, bare)) ||
                   (pattern->template_glob && is_template && lp_glob_matches(pattern->template_glob, bare));
    free(bare);
    return matches;
}
