#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/buffer.h"
#include "base/memory.h"

/* Returns the size of the character at `text`, or 0 if the bytes there are not UTF-8. */
static size_t decode(const char *text, uint32_t *ret) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *ret = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t size = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    *ret = code;
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[size] || code > 0x10ffff || is_surrogate ? 0 : size;
}

static const char *next_character(const char *text) {
    uint32_t code;
    size_t size = decode(text, &code);
    return text + LP_MAX(size, 1);
}

static bool steers_terminal(uint32_t code) {
    bool is_control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
    bool sets_direction = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return is_control || sets_direction;
}

char *lp_text_printable(const char *text) {
    struct lp_buffer out = {0};
    while (*text) {
        uint32_t code;
        size_t size = decode(text, &code);
        if (size && !steers_terminal(code)) {
            lp_buffer_put(&out, text, size);
            text += size;
        } else {
            char escape[5];
            snprintf(escape, sizeof escape, "\\x%02x", (uint8_t)*text++);
            lp_buffer_put_text(&out, escape);
        }
    }
    return lp_buffer_take_text(&out);
}

char *lp_text_valid_utf8(const char *text) {
    struct lp_buffer out = {0};
    for (; *text; text = next_character(text)) {
        uint32_t code;
        size_t size = decode(text, &code);
        if (size)
            lp_buffer_put(&out, text, size);
        else
            lp_buffer_put_text(&out, "\xef\xbf\xbd");
    }
    return lp_buffer_take_text(&out);
}

char *lp_text_shell_word(const char *text) {
    if (*text && !strpbrk(text, " \t\n\"'\\$`!&|;<>()[]{}*?#~"))
        return lp_strdup(text);
    struct lp_buffer out = {0};
    lp_buffer_put_text(&out, "'");
    for (; *text; text++)
        lp_buffer_put_text(&out, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    lp_buffer_put_text(&out, "'");
    return lp_buffer_take_text(&out);
}

size_t lp_text_length(const char *text) {
    size_t length = 0;
    for (; *text; text = next_character(text))
        length++;
    return length;
}

static const char *skip_characters(const char *text, size_t count) {
    for (; count > 0; count--)
        text = next_character(text);
    return text;
}

size_t lp_text_fitting(const char *text, size_t room) {
    size_t size = strnlen(text, room);
    while (size > 0 && ((uint8_t)text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

char *lp_text_shorten(const char *text, size_t length, bool keeps_end) {
    size_t full = lp_text_length(text);
    if (full <= length || length == 0)
        return lp_strdup(text);
    size_t tail = keeps_end ? (length - 1) / 2 : 0;
    const char *head_end = skip_characters(text, length - 1 - tail);
    return lp_format("%.*s…%s", (int)(head_end - text), text, skip_characters(text, full - tail));
}

bool lp_glob_matches(const char *glob, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        const char *plain = glob[0] == '\\' && glob[1] ? glob + 1 : glob;
        if (*glob == '*') {
            after_star = ++glob;
            retry = text;
        } else if (*glob == '?') {
            glob++;
            text = next_character(text);
        } else if (*plain == *text) {
            glob = plain + 1;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = retry = next_character(retry);
        } else {
            return false;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}

bool lp_glob_matches_any(const char *const *globs, const char *text) {
    for (; *globs; globs++)
        if (lp_glob_matches(*globs, text))
            return true;
    return false;
}

static char *in_lower_case(const char *text) {
    char *lower = lp_strdup(text);
    for (char *at = lower; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    return lower;
}

bool lp_glob_matches_in_any_case(const char *glob, const char *text) {
    char *lower_glob = in_lower_case(glob), *lower_text = in_lower_case(text);
    bool matches = lp_glob_matches(lower_glob, lower_text);
    free(lower_text);
    free(lower_glob);
    return matches;
}

bool lp_is_windows_module(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && (strcasecmp(dot, ".dll") == 0 || strcasecmp(dot, ".exe") == 0);
}

bool lp_module_matches_any(const char *const *globs, const char *name) {
    char *lower = lp_is_windows_module(name) ? in_lower_case(name) : NULL;
    bool matches = lp_glob_matches_any(globs, lower ? lower : name);
    free(lower);
    return matches;
}

uint64_t lp_text_hash(const char *text) {
    return XXH3_64bits(text, strlen(text));
}

const char *lp_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *lp_path_normalise(const char *path) {
    struct lp_buffer out = {0};
    lp_buffer_put(&out, "/", *path == '/');
    size_t floor = out.size; /* what no .. can take away */
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool is_parent = length == 2 && strncmp(path, "..", 2) == 0;
        if (is_parent && out.size > floor) {
            while (out.size > floor && out.bytes[--out.size] != '/')
                continue;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            lp_buffer_put(&out, "/", out.size > 0 && out.bytes[out.size - 1] != '/');
            lp_buffer_put(&out, path, length);
            floor = is_parent ? out.size : floor;
        }
    }
    lp_buffer_put_text(&out, "");
    return lp_buffer_take_text(&out);
}

size_t lp_text_distance(const char *a, const char *b) {
    enum {
        LONGEST = 40
    };
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST || columns > LONGEST)
        return LP_MAX(rows, columns);

    size_t cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t k = 0; k <= columns; k++) {
            if (i == 0 || k == 0) {
                cost[i][k] = i + k;
                continue;
            }
            size_t best = LP_MIN(cost[i - 1][k], cost[i][k - 1]) + 1;
            best = LP_MIN(best, cost[i - 1][k - 1] + (a[i - 1] != b[k - 1]));
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
                best = LP_MIN(best, cost[i - 2][k - 2] + 1);
            cost[i][k] = best;
        }
    }
    return cost[rows][columns];
}
