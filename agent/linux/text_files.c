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

void lp_read_small_file(const char *path, char *text, size_t size) {
    long fd = LP_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long got = fd >= 0 ? LP_CALL(read, fd, text, size - 1) : 0;
    if (fd >= 0)
        LP_CALL(close, fd);
    text[got > 0 ? got : 0] = '\0';
}

void lp_read_thread_file(uint32_t tid, const char *name, char *text, size_t size) {
    char path[64];
    stpcpy(stpcpy(lp_write_decimal(stpcpy(path, "/proc/self/task/"), tid), "/"), name);
    lp_read_small_file(path, text, size);
}
