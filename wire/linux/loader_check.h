/* Whether a program's dynamic loader can take the agent. One that cannot would complain on stderr, as a 32-bit one
 * does, or refuse to start the program, as musl's and old glibc's do. The launcher and the exec hooks both ask.
 * Context: signal-safe if `read` is; uses about a kilobyte of stack. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Reads a part of a file, and returns how many bytes there were. */
typedef size_t lp_file_reader(const char *path, uint64_t offset, void *bytes, size_t size);

enum {
    LP_INTERPRETER_SIZE = 256
};

/* The version that brought _dl_find_object is named among the loader's first few pages. */
static inline bool lp_is_recent_glibc(lp_file_reader *read, const char *loader) {
    static const char version[] = "GLIBC_2.35";
    char window[512];
    for (uint64_t offset = 0; offset < 16384; offset += sizeof window - sizeof version) {
        size_t size = read(loader, offset, window, sizeof window);
        if (size == 0 || memmem(window, size, version, sizeof version))
            return size > 0 || offset == 0; /* one that cannot be read is left for exec to judge */
    }
    return false;
}

/* False if the program is static. */
static inline bool lp_find_loader(lp_file_reader *read, const char *path, const Elf64_Ehdr *file,
                                  char ret[LP_INTERPRETER_SIZE]) {
    Elf64_Phdr headers[16];
    size_t count = read(path, file->e_phoff, headers, sizeof headers) / sizeof *headers;
    for (size_t i = 0; i < count && i < file->e_phnum; i++) {
        if (headers[i].p_type == PT_INTERP) {
            ret[read(path, headers[i].p_offset, ret, LP_INTERPRETER_SIZE - 1)] = '\0';
            return true;
        }
    }
    return false;
}

/* False if the file is not a script. */
static inline bool lp_find_interpreter(lp_file_reader *read, const char *path, char ret[LP_INTERPRETER_SIZE]) {
    char line[LP_INTERPRETER_SIZE];
    line[read(path, 0, line, sizeof line - 1)] = '\0';
    if (strncmp(line, "#!", 2) != 0)
        return false;
    const char *start = line + 2 + strspn(line + 2, " \t");
    *(char *)mempcpy(ret, start, strcspn(start, " \t\n")) = '\0';
    return true;
}

/* The binary that runs when `path` is started: itself, or a script's interpreter, which is put in `room`. */
static inline const char *lp_binary_behind(lp_file_reader *read, const char *path, char room[LP_INTERPRETER_SIZE]) {
    for (int depth = 0; depth < 4 && lp_find_interpreter(read, path, room); depth++)
        path = room;
    return path;
}

/* `usual_loader` is one that is known to take the agent, and `machine` is the agent's. */
static inline bool lp_loader_rejects_agent(lp_file_reader *read, const char *path, const char *usual_loader,
                                           uint16_t machine) {
    char interpreter[LP_INTERPRETER_SIZE], loader[LP_INTERPRETER_SIZE];
    Elf64_Ehdr file;
    path = lp_binary_behind(read, path, interpreter);
    if (read(path, 0, &file, sizeof file) != sizeof file || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    if (file.e_ident[EI_CLASS] != ELFCLASS64 || file.e_machine != machine)
        return true;
    return lp_find_loader(read, path, &file, loader) && strcmp(loader, usual_loader) != 0 &&
           !lp_is_recent_glibc(read, loader);
}
