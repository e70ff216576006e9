/* The agent's string functions are libc's own. Left to the loader they could be the program's, or a sanitizer's that
 * is not ready to run on a new thread or in a signal handler. These definitions are not exported. */
#include "agent/linux/next.h"

#define FORWARD(type, name, parameters, arguments)                                                                     \
    type(name) parameters {                                                                                            \
        return lp_libc.name arguments;                                                                                 \
    }

// clang-format off
FORWARD(void *, memcpy, (void *to, const void *from, size_t size), (to, from, size))
FORWARD(void *, mempcpy, (void *to, const void *from, size_t size), (to, from, size))
FORWARD(void *, memmove, (void *to, const void *from, size_t size), (to, from, size))
FORWARD(void *, memset, (void *to, int byte, size_t size), (to, byte, size))
FORWARD(int, memcmp, (const void *a, const void *b, size_t size), (a, b, size))
FORWARD(int, bcmp, (const void *a, const void *b, size_t size), (a, b, size))
FORWARD(void *, memmem, (const void *in, size_t size, const void *part, size_t length), (in, size, part, length))
FORWARD(char *, stpcpy, (char *to, const char *from), (to, from))
FORWARD(char *, strcpy, (char *to, const char *from), (to, from))
FORWARD(char *, strncpy, (char *to, const char *from, size_t size), (to, from, size))
FORWARD(size_t, strlen, (const char *text), (text))
FORWARD(size_t, strnlen, (const char *text, size_t size), (text, size))
FORWARD(int, strcmp, (const char *a, const char *b), (a, b))
FORWARD(int, strncmp, (const char *a, const char *b, size_t size), (a, b, size))
FORWARD(size_t, strspn, (const char *text, const char *set), (text, set))
FORWARD(size_t, strcspn, (const char *text, const char *set), (text, set))
FORWARD(char *, strchr, (const char *text, int byte), (text, byte))
FORWARD(char *, strrchr, (const char *text, int byte), (text, byte))
FORWARD(char *, strstr, (const char *text, const char *part), (text, part))
// clang-format on
