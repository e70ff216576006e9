#include "injector/linux/injected_image.h"

#include <string.h>
#include <sys/ptrace.h>

#include "base/memory.h"

static const Elf64_Ehdr *header(void) {
    return (const Elf64_Ehdr *)lp_injected_file;
}

static const Elf64_Phdr *segment(size_t index) {
    return (const Elf64_Phdr *)(lp_injected_file + header()->e_phoff) + index;
}

size_t lp_injected_size(void) {
    size_t size = 0;
    for (size_t i = 0; i < header()->e_phnum; i++)
        if (segment(i)->p_type == PT_LOAD)
            size = segment(i)->p_vaddr + segment(i)->p_memsz;
    return (size + sizeof(long) - 1) / sizeof(long) * sizeof(long);
}

/* The mapping is not writable, which a sandbox may forbid for code. Some kernels then allow only ptrace to write. The
 * header goes last, so that a copy which has one is whole. */
bool lp_injected_copy(const struct lp_target *target, uint32_t tid, uint64_t address) {
    size_t size = lp_injected_size();
    long *words = lp_allocate(size / sizeof *words, sizeof *words);
    for (size_t i = 0; i < header()->e_phnum; i++)
        if (segment(i)->p_type == PT_LOAD)
            memcpy((char *)words + segment(i)->p_vaddr, lp_injected_file + segment(i)->p_offset, segment(i)->p_filesz);
    bool is_written = lp_target_write(target, address + sizeof *words, words + 1, size - sizeof *words),
         is_whole = true;
    for (size_t left = is_written ? 1 : size / sizeof *words; is_whole && left > 0; left--)
        is_whole = ptrace(PTRACE_POKETEXT, tid, address + (left - 1) * sizeof *words, words[left - 1]) == 0;
    free(words);
    return is_whole;
}

/* The first bytes have the headers and the build id. */
bool lp_injected_is_at(const struct lp_target *target, uint64_t address) {
    uint8_t first[1024];
    return lp_target_read(target, address, first, sizeof first) && memcmp(first, lp_injected_file, sizeof first) == 0;
}
