/* The fingerprint by which GitHub's code scanning follows a line of source from one commit to the next.
 * Context: any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* As in "39fa2ee980eb94b0:1"; NULL if the text has no such line. pre: it is valid UTF-8. The caller frees it. */
char *lp_line_hash(const char *text, uint32_t line);
