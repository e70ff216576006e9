/* One module of another process (injector/linux/target.h). */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/linux/files.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "injector/linux/target.h"
#include "symbolizer/elf_file.h"
#include "symbolizer/linux/loaded_image.h"
#include "wire/linux/handshake.h"

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[32];
};

static uint32_t half_word(const struct lp_target *target, uint64_t table, uint64_t index) {
    uint32_t word = 0;
    lp_target_read(target, table + index * sizeof word, &word, sizeof word);
    return word;
}

static struct lp_target_region function_if_named(const struct lp_target *target, const struct lp_target_module *module,
                                                 uint64_t index, const char *name) {
    Elf64_Sym symbol;
    char found[64];
    bool is_it = lp_target_read(target, module->symbols + index * sizeof symbol, &symbol, sizeof symbol) &&
                 symbol.st_shndx != SHN_UNDEF &&
                 lp_target_read(target, module->names + symbol.st_name, found, strlen(name) + 1) &&
                 memcmp(found, name, strlen(name) + 1) == 0;
    uint64_t start = is_it ? module->bias + symbol.st_value : 0;
    return (struct lp_target_region){start, is_it ? start + symbol.st_size : 0};
}

/* The symbols that may have the name. The older kind of table only tells how many there are in all. */
static struct lp_target_region candidates(const struct lp_target *target, const struct lp_target_module *module,
                                          const char *name) {
    enum {
        CHAIN_MAX = 1024,
        SYMBOLS_MAX = 1 << 20
    };
    uint64_t table = module->gnu_hash, bucket_count = table ? half_word(target, table, 0) : 0;
    if (!bucket_count)
        return (struct lp_target_region){0, module->hash ? LP_MIN(half_word(target, module->hash, 1), SYMBOLS_MAX) : 0};
    uint32_t hash = 5381;
    while (*name)
        hash = hash * 33 + (uint8_t)*name++;
    uint64_t buckets = 4 + 2 * (uint64_t)half_word(target, table, 2);
    uint64_t chain = buckets + bucket_count - half_word(target, table, 1);
    uint64_t first = half_word(target, table, buckets + hash % bucket_count), end = first;
    while (first && end < first + CHAIN_MAX && !(half_word(target, table, chain + end++) & 1))
        continue;
    return (struct lp_target_region){first, end};
}

struct lp_target_region lp_target_function(const struct lp_target *target, const struct lp_target_module *module,
                                           const char *name) {
    if (!module)
        return (struct lp_target_region){0};
    struct lp_target_region indexes = candidates(target, module, name), function = {0};
    for (uint64_t index = indexes.start; index < indexes.end && !function.start; index++)
        function = function_if_named(target, module, index, name);
    return function;
}

static void read_dynamic(const struct lp_target *target, struct lp_target_module *module, const Elf64_Phdr *segment) {
    Elf64_Dyn entries[512] = {0};
    lp_target_read(target, module->bias + segment->p_vaddr, entries, LP_MIN(segment->p_memsz, sizeof entries));
    for (const Elf64_Dyn *entry = entries; entry < entries + LP_COUNT(entries) && entry->d_tag; entry++) {
        /* The loader adds the bias to these itself, unless it has not got that far or may not write there. */
        uint64_t address = entry->d_un.d_ptr + (entry->d_un.d_ptr < module->bias ? module->bias : 0);
        module->names = entry->d_tag == DT_STRTAB ? address : module->names;
        module->symbols = entry->d_tag == DT_SYMTAB ? address : module->symbols;
        module->gnu_hash = entry->d_tag == DT_GNU_HASH ? address : module->gnu_hash;
        module->hash = entry->d_tag == DT_HASH ? address : module->hash;
    }
}

/* Takes `path`. The first page has the headers and the build id. */
static int open_if_same(const struct lp_target *target, const struct lp_target_module *module, char *path) {
    char mapped[1024], stored[sizeof mapped];
    struct stat status;
    int fd = lp_open_regular(path, 0, &status);
    free(path);
    if (fd < 0 ||
        (lp_target_read(target, module->start, mapped, sizeof mapped) &&
         lp_os_read_at(fd, stored, sizeof stored, 0) == sizeof stored && memcmp(mapped, stored, sizeof mapped) == 0))
        return fd;
    close(fd);
    return -1;
}

static int open_file(const struct lp_target *target, const struct lp_target_module *module) {
    if (module->is_injected)
        return -1;
    if (!module->inode)
        return lp_elf_open_vdso();
    int fd = open_if_same(target, module, lp_format("/proc/%u/root/%s", target->tid, module->path));
    fd = fd >= 0 ? fd : open_if_same(target, module, lp_strdup(module->path));
    fd = fd >= 0 ? fd : open_if_same(target, module, lp_format("/proc/%u/exe", target->tid));
    const struct lp_target_region *first = lp_target_region_at(target, module->start);
    return fd >= 0 || !first ? fd
                             : open_if_same(target, module,
                                            lp_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, target->tid,
                                                      first->start, first->end));
}

static bool exports(const struct lp_target *target, const struct lp_target_module *module, const char *name) {
    return lp_target_function(target, module, name).start != 0;
}

static void find_locking_functions(const struct lp_target *target, struct lp_target_module *module) {
    static const char *const names[] = {
        "malloc",      "free",         "calloc",      "realloc",  "memalign",  "aligned_alloc",  "posix_memalign",
        "malloc_trim", "malloc_stats", "malloc_info", "mallinfo", "mallinfo2", "dl_iterate_phdr"};
    _Static_assert(LP_COUNT(names) <= LP_COUNT(module->locking), "each needs a place");
    for (size_t i = 0; module->has_malloc && i < LP_COUNT(names); i++)
        module->locking[i] = lp_target_function(target, module, names[i]);
}

bool lp_target_module_locks_at(const struct lp_target_module *module, uint64_t address) {
    for (size_t i = 0; i < LP_COUNT(module->locking); i++)
        if (module->locking[i].start <= address && address < module->locking[i].end)
            return true;
    return false;
}

bool lp_target_module_load(const struct lp_target *target, struct lp_target_module *module) {
    struct headers headers = {0};
    const Elf64_Ehdr *file = &headers.file;
    if (!lp_target_read(target, module->start, &headers.file, sizeof *file) ||
        memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_ident[EI_CLASS] != ELFCLASS64 ||
        file->e_phnum > LP_COUNT(headers.segments) ||
        !lp_target_read(target, module->start + file->e_phoff, headers.segments, file->e_phnum * sizeof(Elf64_Phdr)))
        return false;
    for (const Elf64_Phdr *each = headers.segments; each < headers.segments + file->e_phnum; each++) {
        if (each->p_type == PT_LOAD && !module->end)
            module->bias = module->start - (each->p_vaddr - each->p_offset);
        if (each->p_type == PT_LOAD)
            module->end = module->bias + each->p_vaddr + each->p_memsz;
        else if (each->p_type == PT_DYNAMIC)
            read_dynamic(target, module, each);
    }
    module->entry = module->bias + file->e_entry;
    module->is_agent = strcmp(lp_path_name(module->path), LP_AGENT_NAME) == 0;
    module->is_libc = exports(target, module, "gnu_get_libc_version");
    module->is_loader = exports(target, module, "_rtld_global");
    /* The kernel puts the vDSO into the gap that the loader has behind its code, where that is aligned to 64 KiB. */
    for (const Elf64_Phdr *each = headers.segments; each < headers.segments + file->e_phnum; each++)
        if (module->is_loader && each->p_type == PT_LOAD && each->p_flags & PF_X)
            module->end = module->bias + each->p_vaddr + each->p_memsz;
    module->has_malloc = !module->is_agent && exports(target, module, "malloc");
    find_locking_functions(target, module);
    module->fd = open_file(target, module);
    module->fd = module->fd >= 0 ? module->fd : lp_elf_copy_loaded(target->memory, module->start);
    module->table = module->fd >= 0 ? lp_frame_table_create(module->fd) : NULL;
    return true;
}

void lp_target_module_deinit(struct lp_target_module *module) {
    lp_frame_table_destroy(module->table);
    if (module->fd >= 0)
        close(module->fd);
    free(module->path);
}
