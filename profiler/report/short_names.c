#include "profiler/report/short_names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/buffer.h"

/* Not the < of an operator, nor that which starts Rust's <Type as Trait>. */
static bool opens_arguments(const char *name, const char *at) {
    static const char KEYWORD[] = "operator";
    size_t length = strlen(KEYWORD);
    return *at == '<' && at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_') &&
           !((size_t)(at - name) >= length && strncmp(at - length, KEYWORD, length) == 0);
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
