/* Whether a program's dynamic loader can take the agent. Any of glibc's for the same processor can, however old.
 * Another would complain on stderr, as a 32-bit one does, or might refuse to start the program. The launcher and the
 * exec hooks both ask. Context: signal-safe if `read` is. */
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

/* The caller sets `read`. The buffers are here, since a hook may have little stack. */
struct lp_loader_check {
    lp_file_reader *read;
    char interpreter[LP_INTERPRETER_SIZE], loader[LP_INTERPRETER_SIZE];
    union {
        char text[1024];
        Elf64_Ehdr file;
        Elf64_Phdr headers[16];
    };
};

/* Its versions are named among the first few pages. One that cannot be read is left for exec to judge. */
static inline bool lp_loader_is_glibcs(struct lp_loader_check *check) {
    static const char version[] = "GLIBC_PRIVATE";
    for (uint64_t offset = 0; offset < 16384; offset += sizeof check->text - sizeof version) {
        size_t size = check->read(check->loader, offset, check->text, sizeof check->text);
        if (size == 0 || memmem(check->text, size, version, sizeof version))
            return size > 0 || offset == 0;
    }
    return false;
}

/* Fills in `file`. False if it is not ELF. */
static inline bool lp_read_elf_header(struct lp_loader_check *check, const char *path) {
    return check->read(path, 0, &check->file, sizeof check->file) == sizeof check->file &&
           memcmp(check->file.e_ident, ELFMAG, SELFMAG) == 0;
}

/* Fills in `loader`. False if the program is static. pre: `file` is its header, for 64 bits. */
static inline bool lp_find_loader(struct lp_loader_check *check, const char *path) {
    size_t header_count = check->file.e_phnum;
    size_t size = check->read(path, check->file.e_phoff, check->headers, sizeof check->headers);
    for (size_t i = 0; i < size / sizeof *check->headers && i < header_count; i++) {
        if (check->headers[i].p_type == PT_INTERP) {
            check->loader[check->read(path, check->headers[i].p_offset, check->loader, LP_INTERPRETER_SIZE - 1)] = '\0';
            return true;
        }
    }
    return false;
}

/* Fills in `interpreter`. False if the file is not a script. */
static inline bool lp_find_interpreter(struct lp_loader_check *check, const char *path) {
    char *line = check->text;
    line[check->read(path, 0, line, LP_INTERPRETER_SIZE - 1)] = '\0';
    if (strncmp(line, "#!", 2) != 0)
        return false;
    const char *start = line + 2 + strspn(line + 2, " \t");
    *(char *)mempcpy(check->interpreter, start, strcspn(start, " \t\n")) = '\0';
    return true;
}

/* The binary that runs when `path` is started: itself, or a script's `interpreter`. */
static inline const char *lp_binary_behind(struct lp_loader_check *check, const char *path) {
    for (int depth = 0; depth < 4 && lp_find_interpreter(check, path); depth++)
        path = check->interpreter;
    return path;
}

/* `usual_loader` is where glibc has its own, and `machine` is the agent's. */
static inline bool lp_loader_rejects_agent(struct lp_loader_check *check, const char *path, const char *usual_loader,
                                           uint16_t machine) {
    path = lp_binary_behind(check, path);
    if (!lp_read_elf_header(check, path))
        return false;
    if (check->file.e_ident[EI_CLASS] != ELFCLASS64 || check->file.e_machine != machine)
        return true;
    return lp_find_loader(check, path) && strcmp(check->loader, usual_loader) != 0 && !lp_loader_is_glibcs(check);
}
