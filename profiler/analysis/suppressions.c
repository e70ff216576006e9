#include "profiler/analysis/suppressions.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/text_file.h"

/* A pattern matches any part of a name. Only `*` is special in it, and `^` and `$` at its ends. */
static char *glob_of(const char *pattern, size_t length, bool is_closed) {
    struct lp_buffer glob = {0};
    is_closed |= length > 0 && pattern[length - 1] == '$';
    lp_buffer_put_text(&glob, *pattern == '^' ? "" : "*");
    for (size_t i = *pattern == '^'; i < length && !(pattern[i] == '$' && i + 1 == length); i++) {
        lp_buffer_put_text(&glob, strchr("?\\", pattern[i]) ? "\\" : "");
        lp_buffer_put(&glob, &pattern[i], 1);
    }
    lp_buffer_put_text(&glob, is_closed ? "" : "*");
    return lp_buffer_take_text(&glob);
}

/* Takes `place`. LeakSanitizer's names of C++ functions have their parameters, and limpet's have none. */
static void add(struct lp_suppressions *suppressions, const char *pattern, char *place) {
    const char *bracket = strchr(pattern, '(');
    while (bracket && strncmp(bracket, "(anonymous", strlen("(anonymous")) == 0)
        bracket = strchr(bracket + 1, '(');
    char *function_glob = bracket && bracket > pattern + 1 ? glob_of(pattern, (size_t)(bracket - pattern), true) : NULL;
    LP_VECTOR_PUSH(&suppressions->list,
                   {lp_strdup(pattern), place, glob_of(pattern, strlen(pattern), false), function_glob});
}

struct lp_error *lp_suppressions_read(struct lp_suppressions *suppressions, const char *path) {
    static const char KIND[] = "leak";
    lp_lines lines;
    struct lp_error *error = lp_read_lines(path, &lines);
    for (size_t i = 0; i < lines.count && !error; i++) {
        const char *line = lines.items[i], *rest = strncmp(line, KIND, strlen(KIND)) == 0 ? line + strlen(KIND) : "";
        rest += strspn(rest, " \t");
        const char *pattern = *rest == ':' ? rest + 1 + strspn(rest + 1, " \t") : "";
        if (*pattern)
            add(suppressions, pattern, lp_format("%s:%zu", path, i + 1));
        else if (*line && *line != '#')
            error =
                lp_errorf("line %zu: expected leak:PATTERN, as in leak:libfontconfig, and found '%.60s'", i + 1, line);
    }
    lp_lines_deinit(&lines);
    return error;
}

void lp_suppressions_deinit(struct lp_suppressions *suppressions) {
    LP_VECTOR_EACH (each, &suppressions->list) {
        free(each->pattern);
        free(each->place);
        free(each->glob);
        free(each->function_glob);
    }
    LP_VECTOR_DEINIT(&suppressions->list);
}

static bool matches(const struct lp_suppression *suppression, const struct lp_catalog *catalog, uint32_t stack) {
    struct lp_stack_cursor cursor = lp_stack_cursor(catalog, stack);
    for (const struct lp_location *location; (location = lp_stack_next(&cursor));) {
        uint32_t names[] = {location->function, location->file, catalog->modules.items[cursor.module].path};
        for (size_t i = 0; i < LP_COUNT(names); i++)
            if (names[i] && lp_glob_matches(suppression->glob, lp_catalog_text(catalog, names[i])))
                return true;
        if (suppression->function_glob &&
            lp_glob_matches(suppression->function_glob, lp_catalog_text(catalog, location->function)))
            return true;
    }
    return false;
}

bool lp_suppressions_excuse(struct lp_suppressions *suppressions, const struct lp_catalog *catalog,
                            const struct lp_leak *leak) {
    LP_VECTOR_EACH (each, &suppressions->list) {
        if (matches(each, catalog, leak->stack) || (leak->leader && matches(each, catalog, leak->leader - 1))) {
            each->blocks += leak->blocks;
            each->bytes += leak->bytes;
            return true;
        }
    }
    return false;
}
