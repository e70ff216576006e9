#include "agent/linux/text_files.h"

#include <fcntl.h>

#include "agent/linux/calls.h"

uint64_t lp_read_number(const char **text, unsigned base) {
    for (uint64_t number = 0;; ++*text) {
        char letter = **text;
        unsigned digit = letter >= '0' && letter <= '9' ? (unsigned)(letter - '0')
                         : letter >= 'a'                ? (unsigned)(letter - 'a' + 10)
                                                        : base;
        if (digit >= base)
            return number;
        number = number * base + digit;
    }
}

char *lp_write_decimal(char *out, uint32_t number) {
    char digits[LP_DECIMAL_SIZE] = {0}, *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return stpcpy(out, first);
}

const char *lp_after_label(const char *line, const char *label) {
    size_t length = strlen(label);
    return strncmp(line, label, length) == 0 ? line + length + strspn(line + length, " \t") : NULL;
}

void lp_split_lines(struct lp_line_splitter *splitter, const char *text, size_t size) {
    for (const char *at = text; at < text + size; at++) {
        if (*at != '\n') {
            splitter->line[splitter->length] = *at;
            splitter->length = lp_least(splitter->length + 1, splitter->room - 1);
            continue;
        }
        splitter->line[splitter->length] = '\0';
        splitter->length = 0;
        splitter->visit(splitter->line, splitter->context);
    }
}

void lp_read_small_file(const char *path, char *text, size_t size) {
    long fd = LP_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long got = fd >= 0 ? LP_CALL(read, fd, text, size - 1) : 0;
    if (fd >= 0)
        LP_CALL(close, fd);
    text[got > 0 ? got : 0] = '\0';
}
