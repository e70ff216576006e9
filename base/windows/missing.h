/* What portable code takes from glibc, and Microsoft's C library lacks. meson puts it before every file outside the
 * agent. Context: any thread. */
#pragma once

#ifndef __ASSEMBLER__
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <sys/types.h>

#define O_CLOEXEC O_NOINHERIT
#define O_NONBLOCK 0

ssize_t getline(char **line, size_t *capacity, FILE *in);
void *memmem(const void *bytes, size_t size, const void *part, size_t part_size);
void *memrchr(const void *bytes, int byte, size_t size);
char *strcasestr(const char *text, const char *part);
#endif
