#include "base/memory.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*_Atomic out_of_memory_handler)(void);

void lp_on_out_of_memory(void (*handler)(void)) {
    out_of_memory_handler = handler;
}

void lp_out_of_memory(void) {
    void (*handler)(void) = out_of_memory_handler;
    if (handler)
        handler();
    fputs("limpet: out of memory\n", stderr);
    fflush(stderr);
    _Exit(1);
}

void *lp_allocated(void *block) {
    if (!block)
        lp_out_of_memory();
    return block;
}

void *lp_allocate(size_t count, size_t item_size) {
    return lp_allocated(calloc(LP_MAX(count, 1), item_size));
}

void *lp_reallocate(void *items, size_t count, size_t item_size) {
    size_t size;
    bool overflow = __builtin_mul_overflow(count, item_size, &size);
    return lp_allocated(overflow ? NULL : realloc(items, LP_MAX(size, 1)));
}

char *lp_strdup(const char *text) {
    return lp_memdup(text, strlen(text));
}

char *lp_memdup(const void *bytes, size_t size) {
    char *copy = lp_reallocate(NULL, size + 1, 1);
    if (size > 0)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *lp_vformat(const char *format, va_list arguments) {
    char *text;
    return lp_allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *lp_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = lp_vformat(format, arguments);
    va_end(arguments);
    return text;
}
