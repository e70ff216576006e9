#include "profiler/collect/memory/runtimes.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "symbolizer/linux/elf_image.h"

enum {
    USUAL = LP_RUNTIME_MAPPING_MIN,
    TEXT_SIZE_MAX = 64,
    BYTES_AT_ONCE = 256 << 10
};

/* A text that each has among its constants, in two halves so that limpet does not find them all in itself. */
static const struct signature {
    const char *start, *end;
    struct lp_runtime runtime;
} SIGNATURES[] = {
    {"allow_nativ", "es_syntax", {"V8", false, USUAL}},
    {"UseCompre", "ssedOops", {"the JVM", false, USUAL}},
    {"System.GC.", "Concurrent", {".NET", false, USUAL}},
    {"MONO_GC_", "PARAMS", {"Mono", false, USUAL}},
    {"GHC", "RTS", {"Haskell's runtime", false, USUAL}},
    {"OCAMLRU", "NPARAM", {"OCaml's runtime", false, USUAL}},
    {"ERL_CRASH_", "DUMP_SECONDS", {"Erlang's runtime", false, USUAL}},
    {"USE_ZEN", "D_ALLOC", {"PHP", false, USUAL}},
    {"GC_INITIAL_", "HEAP_SIZE", {"the Boehm garbage collector", false, USUAL}},
    {"<jema", "lloc>: ", {"jemalloc", true, USUAL}},
    {"mimalloc: ", "warning: ", {"mimalloc", true, 2 * USUAL}},
    {"Bytes in use ", "by application", {"tcmalloc", true, USUAL}},
    {"TBB_MALLOC_USE_", "HUGE_PAGES", {"oneTBB", true, USUAL}},
    {"partition_", "alloc", {"PartitionAlloc", true, USUAL}},
    {"Scudo ", "ERROR: ", {"Scudo", true, USUAL}},
};

/* Gives the section in parts that overlap by a text's size, until `visit` returns true. Returns whether it did. */
static bool search_section(const struct lp_elf *elf, const char *section,
                           bool (*visit)(const char *bytes, size_t size, void *context), void *context) {
    GElf_Shdr header;
    if (!lp_elf_find_section(elf, section, &header))
        return false;
    char *bytes = lp_reallocate(NULL, BYTES_AT_ONCE + TEXT_SIZE_MAX, 1);
    bool is_done = false;
    for (uint64_t at = 0; at < header.sh_size && !is_done; at += BYTES_AT_ONCE) {
        size_t wanted = LP_MIN(header.sh_size - at, BYTES_AT_ONCE + TEXT_SIZE_MAX);
        ssize_t size = pread(elf->fd, bytes, wanted, (off_t)(header.sh_offset + at));
        if (size <= 0)
            break;
        is_done = visit(bytes, (size_t)size, context);
    }
    free(bytes);
    return is_done;
}

/* A language runtime ends the search, since it counts whatever is hooked. */
static bool mark_signatures(const char *bytes, size_t size, void *flags) {
    bool *found = flags;
    for (size_t i = 0; i < LP_COUNT(SIGNATURES); i++) {
        char text[TEXT_SIZE_MAX];
        int length = snprintf(text, sizeof text, "%s%s", SIGNATURES[i].start, SIGNATURES[i].end);
        found[i] = found[i] || memmem(bytes, size, text, (size_t)length);
        if (found[i] && !SIGNATURES[i].runtime.is_allocator)
            return true;
    }
    return false;
}

static void search_constants(const struct lp_elf *elf, lp_runtimes *runtimes) {
    bool found[LP_COUNT(SIGNATURES)] = {0};
    search_section(elf, ".rodata", mark_signatures, found);
    for (size_t i = 0; i < LP_COUNT(SIGNATURES); i++)
        if (found[i])
            LP_VECTOR_PUSH(runtimes, SIGNATURES[i].runtime);
}

static bool has_text(const char *bytes, size_t size, void *text) {
    return memmem(bytes, size, text, strlen(text));
}

static bool has_go(const struct lp_elf *elf) {
    GElf_Shdr header;
    return lp_elf_find_section(elf, ".go.buildinfo", &header) || lp_elf_find_section(elf, ".gopclntab", &header);
}

/* Up to version 2.10, gperftools has an mmap and an sbrk of its own, so the hooks may see it take little or no memory.
 * If its malloc is exported, the heap hooks deal with it. */
static bool may_have_hidden_gperftools(const struct lp_elf *elf) {
    return search_section(elf, ".dynstr", has_text, "__sbrk") && !lp_elf_exports(elf->fd, "malloc");
}

lp_runtimes lp_find_runtimes(int fd, const char *path, bool has_mapped) {
    lp_runtimes runtimes = {0};
    struct lp_elf *elf = lp_elf_create(fd, path);
    if (!elf)
        return runtimes;
    if (has_go(elf)) {
        LP_VECTOR_PUSH(&runtimes, {.name = "Go"});
    } else if (may_have_hidden_gperftools(elf)) {
        search_constants(elf, &runtimes);
        LP_VECTOR_EACH (runtime, &runtimes)
            if (strcmp(runtime->name, "tcmalloc") == 0)
                runtime->least_mapping = 0;
    } else if (has_mapped) {
        search_constants(elf, &runtimes);
    }
    lp_elf_destroy(elf);
    return runtimes;
}
