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

/* As a string, cut to fit; empty if it cannot be read. */
void lp_read_small_file(const char *path, char *text, size_t size);
void lp_read_thread_file(uint32_t tid, const char *name, char *text, size_t size);
