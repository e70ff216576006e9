#include "symbolizer/linux/elf_image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/linux/files.h"
#include "base/memory.h"
#include "base/os.h"

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

static Elf *begin(int fd) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    return elf_begin(fd, ELF_C_READ, NULL);
}

static struct lp_build_id read_build_id(Elf *handle) {
    const void *bytes;
    ssize_t size = handle ? dwelf_elf_gnu_build_id(handle, &bytes) : 0;
    return size > 0 ? lp_build_id_from(bytes, (size_t)size) : (struct lp_build_id){0};
}

/* libelf takes a file whose section headers are cut off for one that has none. */
static bool has_lost_sections(const struct lp_elf *elf) {
    size_t count;
    return elf->header.e_shoff != 0 && (elf_getshdrnum(elf->handle, &count) != 0 || count == 0);
}

/* Takes over `fd`, which may be -1. */
static struct lp_elf *adopt(int fd, const char *path) {
    if (fd < 0)
        return NULL;
    struct lp_elf *elf = LP_NEW(struct lp_elf);
    elf->fd = fd;
    elf->path = lp_strdup(path);
    if (fstat(fd, &elf->status) == 0 && S_ISREG(elf->status.st_mode))
        elf->handle = begin(fd);
    if (elf_kind(elf->handle) != ELF_K_ELF || !gelf_getehdr(elf->handle, &elf->header)) {
        lp_elf_destroy(elf);
        return NULL;
    }
    elf->build_id = read_build_id(elf->handle);
    elf->is_damaged = has_lost_sections(elf);
    return elf;
}

struct lp_elf *lp_elf_create(int fd, const char *path) {
    return adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0), path);
}

struct lp_elf *lp_elf_open(const char *path) {
    return adopt(lp_open_regular(path, 0, &(struct stat){0}), path);
}

struct lp_elf *lp_elf_from_bytes(const void *bytes, size_t size, const char *path) {
    return adopt(lp_open_bytes(bytes, size), path);
}

void lp_elf_destroy(struct lp_elf *elf) {
    if (!elf)
        return;
    elf_end(elf->handle);
    close(elf->fd);
    free(elf->path);
    free(elf);
}

bool lp_elf_is_unchanged(const struct lp_elf *elf) {
    struct stat now;
    if (fstat(elf->fd, &now) != 0 || now.st_size != elf->status.st_size)
        return false;
    if (elf->build_id.size == 0)
        return now.st_mtim.tv_sec == elf->status.st_mtim.tv_sec && now.st_mtim.tv_nsec == elf->status.st_mtim.tv_nsec;

    /* The build id is the better witness: `touch` leaves it alone, and no write is too quick for it. */
    Elf *fresh = begin(elf->fd);
    struct lp_build_id id = read_build_id(fresh);
    elf_end(fresh);
    return lp_build_id_equals(&id, &elf->build_id);
}

Elf_Scn *lp_elf_find_section(const struct lp_elf *elf, const char *name, GElf_Shdr *ret) {
    size_t names;
    if (elf_getshdrstrndx(elf->handle, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        if (!gelf_getshdr(section, ret) || ret->sh_type == SHT_NOBITS || ret->sh_size == 0)
            continue;
        const char *found = elf_strptr(elf->handle, names, ret->sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

struct lp_range lp_elf_code_range(const struct lp_elf *elf) {
    struct lp_range code = {.start = UINT64_MAX};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR && header.sh_flags & SHF_ALLOC) {
            code.start = LP_MIN(code.start, header.sh_addr);
            code.end = LP_MAX(code.end, header.sh_addr + header.sh_size);
        }
    }
    return code;
}

size_t lp_elf_read_code(const struct lp_elf *elf, uint64_t address, uint8_t *ret, size_t size) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf->handle, i, &header); i++)
        if (header.p_type == PT_LOAD && header.p_flags & PF_X && address - header.p_vaddr < header.p_filesz)
            return lp_os_read_at(elf->fd, ret, size, header.p_offset + (address - header.p_vaddr));
    return 0;
}

struct lp_build_id lp_build_id_from(const void *bytes, size_t size) {
    struct lp_build_id id = {.size = (uint8_t)LP_MIN(size, LP_BUILD_ID_MAX)};
    if (size > 0)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

void lp_build_id_hex(const struct lp_build_id *id, char ret[LP_BUILD_ID_HEX_SIZE]) {
    *ret = '\0';
    for (size_t i = 0; i < id->size; i++)
        snprintf(ret + 2 * i, 3, "%02x", id->bytes[i]);
}

bool lp_build_id_equals(const struct lp_build_id *a, const struct lp_build_id *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

int lp_open_bytes(const void *bytes, size_t size) {
    int fd = memfd_create("limpet-elf", MFD_CLOEXEC);
    if (fd >= 0 && (lp_os_write_all(fd, bytes, size) != 0 || lseek(fd, 0, SEEK_SET) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

struct lp_error *lp_elf_check_kind(const struct lp_elf *elf, const char *path) {
    if (!elf)
        return lp_errorf("%s is not an ELF file; name an executable, a shared library or a debug file", path);
    if (elf->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return lp_errorf("%s is for a big-endian processor, which limpet cannot read; try addr2line", path);
    if (elf->header.e_type == ET_REL)
        return lp_errorf("%s is an object file, whose code has no addresses yet; name what it is linked into", path);
    if (elf->header.e_type == ET_CORE)
        return lp_errorf("%s is a core dump; name the executable or shared library instead", path);
    return NULL;
}
