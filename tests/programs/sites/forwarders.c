// To be stripped. Each helper is called from a function that keeps its name, so a site tells whether it was looked
// through. Those in the first group only forward to the allocator.
#include <stdio.h>
#include <string.h>

#include "testing.h"

static size_t total;
static void *latest;

FRAME static _Noreturn void out_of_memory(size_t size) {
    fprintf(stderr, "no room for %zu bytes\n", size);
    exit(1);
}

FRAME static void *checked(size_t size) {
    void *block = malloc(size);
    if (!block)
        out_of_memory(size);
    return block;
}

FRAME static void *never_empty(size_t size) {
    total += size;
    void *block = malloc(size ? size : 1);
    if (!block && !(block = malloc(1)))
        out_of_memory(size);
    return block;
}

FRAME static void *zeroed(size_t size) {
    void *block = calloc(1, size);
    if (!block)
        out_of_memory(size);
    return block;
}

FRAME static void *resized(void *old, size_t count, size_t size) {
    void *block = realloc(old, count * size);
    if (!block)
        out_of_memory(size);
    return block;
}

FRAME static void *nested(size_t size) {
    void *block = checked(size);
    total += size;
    return block;
}

FRAME static void *of_own_size(size_t unused) {
    void *block = malloc(24);
    if (!block)
        out_of_memory(unused);
    return block;
}

FRAME static void *of_own_type(size_t count) {
    void *block = calloc(count, 24);
    if (!block)
        out_of_memory(count);
    return block;
}

FRAME static void *initialised(size_t size) {
    char *block = checked(size);
    block[size - 1] = 1;
    return block;
}

FRAME static void *filled(size_t size) {
    void *block = malloc(size);
    if (block)
        memset(block, 1, size);
    return block;
}

FRAME static void *remembered(size_t size) {
    return latest = malloc(size);
}

FRAME static void *stored(size_t size, void **ret) {
    return *ret = malloc(size);
}

FRAME static void *with_header(size_t size) {
    return (char *)malloc(size) + 16; // NOLINT(bugprone-misplaced-pointer-arithmetic-in-alloc)
}

#define USER(name, call)                                                                                               \
    FRAME void uses_##name(size_t size) {                                                                              \
        free(keep(call));                                                                                              \
        keep(&size);                                                                                                   \
    }

USER(checked, checked(size))
USER(never_empty, never_empty(size))
USER(zeroed, zeroed(size))
USER(resized, resized(keep(NULL), size, size))
USER(nested, nested(size))
USER(of_own_size, of_own_size(size))
USER(of_own_type, of_own_type(size))
USER(initialised, initialised(size))
USER(filled, filled(size))
USER(remembered, remembered(size))
USER(stored, stored(size, keep(&latest)))
USER(with_header, (char *)with_header(size) - 16)

int main(int argc, char **argv) {
    void (*const users[])(size_t) = {uses_checked, uses_never_empty, uses_zeroed,      uses_resized,
                                     uses_nested,  uses_of_own_size, uses_of_own_type, uses_initialised,
                                     uses_filled,  uses_remembered,  uses_stored,      uses_with_header};
    for (size_t i = 0; i < sizeof users / sizeof *users; i++)
        users[i](32 * (size_t)argc);
    keep(argv);
    keep(&total);
}
