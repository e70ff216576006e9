/* Reads a file that a person has written, however their editor saved it. Context: any thread. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum {
    LP_TEXT_FILE_SIZE_MAX = 48 << 20
};

typedef LP_VECTOR(char *) lp_lines;

/* Each line comes as UTF-8, without the white space around it. The file may be UTF-8 or, with its byte order mark,
 * UTF-16. `ret` needs lp_lines_deinit() even if it fails. */
struct lp_error *lp_read_lines(const char *path, lp_lines *ret);

/* Appends the lines of UTF-8 text in the same way. */
void lp_text_lines(const char *text, lp_lines *lines);

void lp_lines_deinit(lp_lines *lines);
