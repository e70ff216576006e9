#include "injector/hooks/printed_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/short_names.h"

static const char ELLIPSIS[] = "…";

const char *lp_module_colon(const char *text) {
    const char *cut = strstr(text, ELLIPSIS);
    int depth = 0;
    for (const char *at = text; *at && at != cut; at++) {
        depth += strchr("[{<(", *at) ? 1 : strchr("]}>)", *at) ? -1 : 0;
        if (*at == ':' && depth <= 0)
            return at[1] == ':' || at + 1 == cut ? NULL : at;
    }
    return NULL;
}

bool lp_name_is_cut(const char *text) {
    for (const char *at = text; (at = strstr(at, ELLIPSIS)); at++)
        if (at == text || at[-1] != '<' || at[strlen(ELLIPSIS)] != '>')
            return true;
    return false;
}

char *lp_name_unescape(char *text) {
    char *out = text;
    for (const char *at = text; *at; at++) {
        bool is_escape =
            at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3]);
        *out++ = (char)(is_escape ? strtol((char[]){at[2], at[3], '\0'}, NULL, 16) : *at);
        at += is_escape ? 3 : 0;
    }
    *out = '\0';
    return text;
}

/* Folded stacks have a comma for the semicolon in Rust's [u8; 4]. */
char *lp_name_to_glob(const char *text) {
    struct lp_buffer glob = {0};
    for (const char *at = text; *at; at++) {
        bool is_ellipsis = strncmp(at, ELLIPSIS, strlen(ELLIPSIS)) == 0;
        bool is_in_array = at[0] == ',' && at[1] == ' ' && at[2 + strcspn(at + 2, "[]<>(), ")] == ']';
        lp_buffer_put(&glob, is_ellipsis ? "*" : is_in_array ? "?" : at, 1);
        at += is_ellipsis ? strlen(ELLIPSIS) - 1 : 0;
    }
    return lp_buffer_take_text(&glob);
}

/* Whether each `*` could be that of a pointer's type or of an operator. */
static bool could_be_literal(const char *text) {
    const char *operator_name = strstr(text, "operator");
    int depth = 0;
    for (const char *at = text; *at && at != operator_name; at++) {
        depth += (*at == '<' || *at == '(') - ((*at == '>' && (at == text || at[-1] != '-')) || *at == ')');
        if (*at == '*' && depth <= 0)
            return false;
    }
    return !strpbrk(text, "?\\");
}

/* Code that functions share is found by the first of them, and a PLT stub by the function that it leads to. */
char *lp_literal_name(const char *text) {
    char *name = lp_take_folded_name(&text);
    if (lp_glob_matches("?*@plt", name))
        *strrchr(name, '@') = '\0';
    if (lp_name_is_cut(name) || could_be_literal(name))
        return name;
    free(name);
    return NULL;
}

/* A comma belongs only among arguments, and brackets come in pairs, except in an operator's name. */
bool lp_could_be_name(const char *text) {
    int depth = 0;
    bool has_stray_comma = false;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        has_stray_comma |= *at == ',' && depth == 0;
    }
    return strstr(text, "operator") || strpbrk(text, "*<") || strstr(text, ELLIPSIS) ||
           (depth == 0 && !has_stray_comma && !strstr(text, "->"));
}

bool lp_brackets_end_name(const char *text, const char *bracket, const char *end) {
    char *before = lp_memdup(text, (size_t)(bracket - text));
    const char *cut = strstr(before, ELLIPSIS), *rest = cut;
    for (; cut; cut = strstr(rest, ELLIPSIS))
        rest = cut + strlen(ELLIPSIS);
    bool is_cut_operator = rest && strlen(rest) < strlen("operator") && !strcmp(&"operator"[8 - strlen(rest)], rest);
    bool is_call = end - bracket == 2 && (lp_glob_matches("*operator", before) || is_cut_operator);
    bool is_conversion = lp_glob_matches("*\\*)", before);
    free(before);
    return is_call || is_conversion;
}

char *lp_name_without_tags(const char *name) {
    char *plain = lp_strdup(name);
    for (char *tag, *end; (tag = strstr(plain, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end));
    return plain;
}

bool lp_glob_matches_name(const char *glob, const char *name) {
    char *plain = strchr(name, '[') ? lp_name_without_tags(name) : NULL;
    bool matches = lp_glob_matches(glob, name) || (plain && lp_glob_matches(glob, plain));
    free(plain);
    return matches;
}
