// Preloaded behind the agent, it walks each allocation's stack with libunwind. At exit it writes "HASH COUNT" lines to
// the file that ORACLE_OUTPUT names. For programs with one thread.
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <inttypes.h>
#include <libunwind.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/tools/stack_tally.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

enum {
    DEPTH_MAX = 2048,
    STACKS_MAX = 1 << 20
};

static struct stack { uint64_t key, hash, count; } stacks[STACKS_MAX];

static bool is_busy;

static uint64_t hash_in_files(void *const *addresses, int count) {
    uint64_t hash = 0;
    for (int i = 0; i < count; i++) {
        struct dl_find_object found;
        if (_dl_find_object((char *)addresses[i] - 1, &found) != 0)
            abort();
        const struct link_map *module = found.dlfo_link_map;
        if (!strstr(module->l_name, "liblimpet.so") && module->l_ld != _DYNAMIC)
            hash = hash_frame(hash, (uintptr_t)addresses[i] - 1 - module->l_addr);
    }
    return hash;
}

static void *count(void *block) {
    static void *addresses[DEPTH_MAX];
    if (!block || is_busy)
        return block;
    is_busy = true;
    int depth = unw_backtrace(addresses, DEPTH_MAX);
    uint64_t key = 0;
    for (int i = 0; i < depth; i++)
        key = hash_frame(key, (uintptr_t)addresses[i]);
    size_t at = (key >> 32) % STACKS_MAX;
    while (stacks[at].count && stacks[at].key != key)
        at = (at + 1) % STACKS_MAX;
    if (stacks[at].count++ == 0)
        stacks[at] = (struct stack){key, hash_in_files(addresses, depth), 1};
    is_busy = false;
    return block;
}

void *malloc(size_t size) {
    return count(__libc_malloc(size));
}

void *calloc(size_t items, size_t size) {
    return count(__libc_calloc(items, size));
}

void *realloc(void *block, size_t size) {
    return count(__libc_realloc(block, size));
}

// The launcher has this library too, but ends later and finds the file taken. The FILE is one allocation that the agent
// sees and this does not.
__attribute__((destructor)) static void write_counts(void) {
    static char buffer[BUFSIZ];
    is_busy = true;
    const char *path = getenv("ORACLE_OUTPUT");
    FILE *out = path ? fopen(path, "wx") : NULL;
    if (!out)
        return;
    setvbuf(out, buffer, _IOFBF, sizeof buffer);
    for (size_t i = 0; i < STACKS_MAX; i++)
        if (stacks[i].count)
            fprintf(out, "%" PRIx64 " %" PRIu64 "\n", stacks[i].hash, stacks[i].count);
    fclose(out);
}
