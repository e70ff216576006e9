#include "base/text_file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"

static struct lp_error *read_bytes(const char *path, struct lp_buffer *bytes) {
    FILE *in = fopen(path, "rb");
    bytes->size = in ? fread(lp_buffer_reserve(bytes, LP_TEXT_FILE_SIZE_MAX + 1), 1, LP_TEXT_FILE_SIZE_MAX + 1, in) : 0;
    struct lp_error *error = !in || ferror(in) ? lp_errorf("cannot read %s: %s", path, strerror(errno)) : NULL;
    if (in)
        fclose(in);
    return error || bytes->size <= LP_TEXT_FILE_SIZE_MAX
               ? error
               : lp_errorf("%s is over the limit of %d MiB", path, LP_TEXT_FILE_SIZE_MAX >> 20);
}

static bool starts_with(const struct lp_buffer *bytes, const char *mark) {
    return bytes->size >= strlen(mark) && memcmp(bytes->bytes, mark, strlen(mark)) == 0;
}

static void put_utf8(struct lp_buffer *out, uint32_t character) {
    unsigned rest = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    lp_buffer_put_fixed(out, (rest ? 0xff80U >> rest : 0) | character >> 6 * rest, 1);
    while (rest-- > 0)
        lp_buffer_put_fixed(out, 0x80 | (character >> 6 * rest & 0x3f), 1);
}

/* pre: it begins with a byte order mark. */
static bool convert_from_utf16(struct lp_buffer *bytes) {
    struct lp_buffer text = {0};
    size_t high = bytes->bytes[0] == 0xff;
    uint32_t lead = 0;
    bool is_sound = bytes->size % 2 == 0;
    for (size_t at = 2; is_sound && at < bytes->size; at += 2) {
        uint32_t unit = (uint32_t)bytes->bytes[at + high] << 8 | bytes->bytes[at + !high];
        is_sound = (lead != 0) == (unit >> 10 == 0x37);
        if (unit >> 10 != 0x36)
            put_utf8(&text, lead ? 0x10000 + ((lead & 0x3ff) << 10 | (unit & 0x3ff)) : unit);
        lead = unit >> 10 == 0x36 ? unit : 0;
    }
    lp_buffer_deinit(bytes);
    *bytes = text;
    return is_sound && !lead;
}

/* The length of what is invisible at `at`, or 0. Files that were joined have byte order marks in their middle. */
static size_t blank_at(const char *at) {
    static const char *const blanks[] = {" ", "\t", "\xc2\xa0", "\xef\xbb\xbf", "\xe2\x80\x8b"};
    for (size_t i = 0; i < LP_COUNT(blanks); i++)
        if (strncmp(at, blanks[i], strlen(blanks[i])) == 0)
            return strlen(blanks[i]);
    return 0;
}

void lp_text_lines(const char *text, lp_lines *lines) {
    while (*text) {
        while (blank_at(text))
            text += blank_at(text);
        size_t length = strcspn(text, "\r\n"), kept = 0;
        for (size_t at = 0, blank; at < length; at += blank ? blank : 1)
            if (!(blank = blank_at(text + at)))
                kept = at + 1;
        LP_VECTOR_PUSH(lines, lp_memdup(text, kept));
        text += length;
        text += text[0] == '\r' && text[1] == '\n' ? 2 : *text != '\0';
    }
}

struct lp_error *lp_read_lines(const char *path, lp_lines *ret) {
    *ret = (lp_lines){0};
    struct lp_buffer bytes = {0};
    struct lp_error *error = read_bytes(path, &bytes);
    bool is_utf16 = starts_with(&bytes, "\xff\xfe") || starts_with(&bytes, "\xfe\xff");
    if (!error && ((is_utf16 && !convert_from_utf16(&bytes)) || (bytes.size && memchr(bytes.bytes, 0, bytes.size))))
        error = lp_errorf("%s is not text; save it as UTF-8", path);
    lp_buffer_put_text(&bytes, "");
    if (!error)
        lp_text_lines((char *)bytes.bytes, ret);
    lp_buffer_deinit(&bytes);
    return error;
}

void lp_lines_deinit(lp_lines *lines) {
    LP_VECTOR_EACH (line, lines)
        free(*line);
    LP_VECTOR_DEINIT(lines);
}
