#include "base/windows/missing.h"

#include <string.h>

#include "base/memory.h"

ssize_t getline(char **line, size_t *capacity, FILE *in) {
    size_t length = 0;
    for (int byte = 0; byte != '\n' && (byte = getc(in)) != EOF;) {
        if (length + 2 > *capacity)
            *line = lp_reallocate(*line, *capacity = 2 * length + 128, 1);
        (*line)[length++] = (char)byte;
        (*line)[length] = '\0';
    }
    return length ? (ssize_t)length : -1;
}

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size) {
    for (size_t at = 0; at + part_size <= size; at++)
        if (memcmp((const char *)bytes + at, part, part_size) == 0)
            return (char *)bytes + at;
    return NULL;
}

void *memrchr(const void *bytes, int byte, size_t size) {
    while (size-- > 0)
        if (((const char *)bytes)[size] == (char)byte)
            return (char *)bytes + size;
    return NULL;
}

char *strcasestr(const char *text, const char *part) {
    for (size_t length = strlen(part); _strnicmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}
