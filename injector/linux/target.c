#include "injector/linux/target.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/os.h"
#include "injector/linux/injected_image.h"

bool lp_target_read(const struct lp_target *target, uint64_t address, void *bytes, size_t size) {
    return address <= INT64_MAX && lp_os_read_at(target->memory, bytes, size, address) == size;
}

bool lp_target_write(const struct lp_target *target, uint64_t address, const void *bytes, size_t size) {
    return pwrite(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static uint64_t program_headers(uint32_t tid) {
    Elf64_auxv_t entries[64] = {0};
    int fd = lp_proc_open(tid, "auxv", O_RDONLY);
    if (fd >= 0) {
        lp_os_read_all(fd, entries, sizeof entries);
        close(fd);
    }
    for (size_t i = 0; i < LP_COUNT(entries); i++)
        if (entries[i].a_type == AT_PHDR)
            return entries[i].a_un.a_val;
    return 0;
}

static void note_module(struct lp_target *target, uint64_t start, uint64_t inode, const char *path) {
    LP_VECTOR_EACH (known, &target->modules) {
        if (known->start == start && known->inode == inode) {
            known->is_mapped = true;
            return;
        }
    }
    static const char DELETED[] = " (deleted)";
    size_t length = strlen(path);
    bool is_deleted = length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0;
    struct lp_target_module module = {start,
                                      .inode = inode,
                                      lp_memdup(path, length - is_deleted * strlen(DELETED)),
                                      -1,
                                      .is_injected = length == 0,
                                      .is_mapped = true};
    if (lp_target_module_load(target, &module))
        LP_VECTOR_PUSH(&target->modules, module);
    else
        lp_target_module_deinit(&module);
}

/* A module is a file that has code mapped, and begins where its first byte was mapped last. The injected
 * code is one too, and alone has no name. */
static void read_maps(struct lp_target *target, FILE *maps) {
    char *line = NULL;
    uint64_t head_start = 0, head_inode = 0;
    for (size_t room = 0; getline(&line, &room, maps) > 0;) {
        char *at = line;
        uint64_t start = strtoull(at, &at, 16), end = strtoull(at + 1, &at, 16);
        bool has_code = at[3] == 'x';
        uint64_t offset = strtoull(at + strlen(" rwxp"), &at, 16), inode = strtoull(strchr(at + 1, ' '), &at, 10);
        at += strspn(at, " ");
        at[strcspn(at, "\n")] = '\0';
        LP_VECTOR_PUSH(&target->regions, {start, end});
        if (offset == 0 && (inode != head_inode || !inode || !lp_target_module_at(target, start)))
            head_start = start, head_inode = inode;
        if (has_code && !inode && !*at && lp_injected_is_at(target, start))
            note_module(target, start, 0, "");
        else if (has_code && inode == head_inode && (inode || strcmp(at, "[vdso]") == 0))
            note_module(target, head_start, inode, at);
    }
    free(line);
}

static void drop_unmapped(struct lp_target *target) {
    size_t kept = 0;
    uint64_t headers = program_headers(target->tid);
    LP_VECTOR_EACH (module, &target->modules) {
        module->is_executable = headers >= module->start && headers < module->end;
        if (module->is_mapped)
            target->modules.items[kept++] = *module;
        else
            lp_target_module_deinit(module);
    }
    target->modules.count = kept;
}

bool lp_target_refresh(struct lp_target *target) {
    if (target->memory >= 0)
        close(target->memory); /* it is that of the program before an exec */
    target->tid = lp_proc_live_thread(target->pid);
    target->memory = lp_proc_open(target->tid, "mem", O_RDWR);
    int fd = target->memory < 0 ? -1 : lp_proc_open(target->tid, "maps", O_RDONLY);
    if (fd < 0)
        return false;
    target->regions.count = 0;
    LP_VECTOR_EACH (module, &target->modules)
        module->is_mapped = false;
    FILE *maps = lp_allocated(fdopen(fd, "r"));
    read_maps(target, maps);
    fclose(maps);
    drop_unmapped(target);
    return target->regions.count > 0;
}

bool lp_target_init(struct lp_target *target, uint32_t pid) {
    *target = (struct lp_target){pid, .memory = -1};
    return lp_target_refresh(target);
}

void lp_target_deinit(struct lp_target *target) {
    LP_VECTOR_EACH (module, &target->modules)
        lp_target_module_deinit(module);
    LP_VECTOR_DEINIT(&target->modules);
    LP_VECTOR_DEINIT(&target->regions);
    if (target->memory >= 0)
        close(target->memory);
}

struct lp_target_module *lp_target_module_at(const struct lp_target *target, uint64_t address) {
    LP_VECTOR_EACH (module, &target->modules)
        if (module->is_mapped && address >= module->start && address < module->end)
            return module;
    return NULL;
}

/* dlmopen() maps further ones, below the first. */
const struct lp_target_module *lp_target_libc(const struct lp_target *target) {
    const struct lp_target_module *libc = NULL;
    LP_VECTOR_EACH (module, &target->modules)
        libc = module->is_libc && (!libc || module->start > libc->start) ? module : libc;
    return libc;
}

const struct lp_target_module *lp_target_agent(const struct lp_target *target) {
    LP_VECTOR_EACH (module, &target->modules)
        if (module->is_agent)
            return module;
    return NULL;
}

const struct lp_target_module *lp_target_injected(const struct lp_target *target) {
    LP_VECTOR_EACH (module, &target->modules)
        if (module->is_injected)
            return module;
    return NULL;
}

const struct lp_target_region *lp_target_region_at(const struct lp_target *target, uint64_t address) {
    LP_VECTOR_EACH (region, &target->regions)
        if (address >= region->start && address < region->end)
            return region;
    return NULL;
}
