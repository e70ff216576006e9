#include "symbolizer/short_names.h"

#include <stdbool.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"

char *lp_take_folded_name(const char **names) {
    const char *first = *names, *divider = strstr(first, LP_FOLDED_DIVIDER);
    *names = divider ? divider + strlen(LP_FOLDED_DIVIDER) : NULL;
    return lp_memdup(first, divider ? (size_t)(divider - first) : strlen(first));
}

static bool follows(const char *name, const char *at, const char *text) {
    size_t length = strlen(text);
    return (size_t)(at - name) >= length && strncmp(at - length, text, length) == 0;
}

/* Not the < of an operator, nor that which starts Rust's <Type as Trait>. */
static bool opens_arguments(const char *name, const char *at) {
    if (*at != '<' || at == name || follows(name, at, "operator") || follows(name, at, "operator<"))
        return false;
    return !strchr(" :(", at[-1]) || follows(name, at, "< ");
}

/* The > that matches, or NULL. */
static const char *end_of_arguments(const char *at) {
    for (int depth = 0; *at; at++) {
        depth += (*at == '<') - (*at == '>' && at[-1] != '-');
        if (depth == 0)
            return at;
    }
    return NULL;
}

char *lp_without_template_arguments(const char *name) {
    struct lp_buffer text = {0};
    const char *rest = name;
    for (const char *at = name; *at; at++) {
        if (!opens_arguments(name, at))
            continue;
        const char *end = end_of_arguments(at);
        if (!end)
            break;
        lp_buffer_put(&text, rest, (size_t)(at - rest));
        lp_buffer_put_text(&text, "<…");
        rest = at = end;
    }
    lp_buffer_put_text(&text, rest);
    return lp_buffer_take_text(&text);
}
