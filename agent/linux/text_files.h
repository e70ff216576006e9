/* Reads what /proc says, without libc. Context: signal-safe. */
#pragma once

#include "agent/guest.h"

/* Moves `*text` past the digits. The base is 10 or 16. */
uint64_t lp_read_number(const char **text, unsigned base);

enum {
    LP_DECIMAL_SIZE = sizeof "4294967295"
};

/* As stpcpy() would, if it were given the digits. */
char *lp_write_decimal(char *out, uint32_t number);

/* What follows the label and any blanks, if the line starts with the label; otherwise NULL. */
const char *lp_after_label(const char *line, const char *label);

/* Cuts text that comes in parts into lines. Each is given without its end, and cut to fit in `line`. */
struct lp_line_splitter {
    void (*visit)(const char *line, void *context);
    void *context;
    char *line;
    size_t room, length;
};

void lp_split_lines(struct lp_line_splitter *splitter, const char *text, size_t size);

/* As a string, cut to fit; empty if it cannot be read. */
void lp_read_small_file(const char *path, char *text, size_t size);
