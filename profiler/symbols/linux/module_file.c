#include "profiler/symbols/module_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/linux/files.h"
#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "symbolizer/linux/loaded_image.h"
#include "wire/records.h"

static const char DELETED[] = " (deleted)";

/* Takes `path`. */
static int open_regular(char *path, int flags, struct stat *status) {
    int fd = lp_open_regular(path, flags, status);
    free(path);
    return fd;
}

static bool is_the_file(int fd, const struct lp_build_id *build_id, uint64_t stamp) {
    struct stat file;
    if (build_id->size == 0)
        return fstat(fd, &file) == 0 &&
               stamp == lp_file_stamp(file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_mtim.tv_sec,
                                      (uint64_t)file.st_mtim.tv_nsec);
    struct lp_elf_facts facts;
    return lp_elf_read_facts(fd, &facts) && facts.build_id.size == build_id->size &&
           memcmp(facts.build_id.bytes, build_id->bytes, build_id->size) == 0;
}

static int keep_if_right(int fd, const struct lp_build_id *build_id, uint64_t stamp) {
    if (fd < 0 || is_the_file(fd, build_id, stamp))
        return fd;
    close(fd);
    return -1;
}

int lp_module_file_open(enum lp_module_kind kind, const char *path, const struct lp_build_id *build_id) {
    int fd = kind == LP_MODULE_KERNEL_PAGE ? lp_elf_open_vdso() : lp_open_regular(path, 0, &(struct stat){0});
    return keep_if_right(fd, build_id, 0);
}

/* Takes `path`. */
static int open_if_right(const struct lp_loaded_module *module, char *path) {
    return keep_if_right(open_regular(path, 0, &(struct stat){0}), &module->build_id, module->file_stamp);
}

/* What follows the folder of the process itself, as for a library in a memfd; or NULL. */
static const char *path_within_proc(const char *path) {
    if (strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0)
        return path + strlen("/dev/");
    const char *rest = strncmp(path, "/proc/", strlen("/proc/")) == 0 ? strchr(path + strlen("/proc/"), '/') : NULL;
    return rest ? rest + 1 : NULL;
}

static int open_by_path(const struct lp_loaded_module *module) {
    const char *within_proc = path_within_proc(module->path);
    int fd = open_if_right(module, within_proc ? lp_format("/proc/%u/%s", module->pid, within_proc)
                                               : lp_format("/proc/%u/root/%s", module->pid, module->path));
    fd = fd >= 0 ? fd : open_if_right(module, lp_strdup(module->path));
    return fd >= 0 ? fd : open_if_right(module, lp_format("/proc/%u/exe", module->pid));
}

struct mapping {
    uint64_t end, inode;
    char *path; /* NULL if no file is mapped there */
    bool is_deleted;
};

static bool drop_deleted(char *path) {
    bool is_deleted = lp_glob_matches("?* (deleted)", path);
    if (is_deleted)
        path[strlen(path) - strlen(DELETED)] = '\0';
    return is_deleted;
}

/* The module's first. The caller frees its path. */
static struct mapping find_mapping(const struct lp_loaded_module *module) {
    int fd = lp_proc_open(module->pid, "maps", O_RDONLY);
    FILE *maps = fd >= 0 ? fdopen(fd, "r") : NULL;
    struct mapping mapping = {0};
    char *line = NULL;
    for (size_t room = 0; maps && !mapping.path && getline(&line, &room, maps) > 0;) {
        char *at;
        if (strtoull(line, &at, 16) != module->start)
            continue;
        mapping.end = strtoull(at + 1, &at, 16);
        for (int field = 0; field < 3 && *at; field++) /* the permissions, the offset and the device */
            at += 1 + strcspn(at + 1, " ");
        mapping.inode = strtoull(at, &at, 10);
        at += strspn(at, " ");
        mapping.path = *at == '/' ? lp_memdup(at, strcspn(at, "\n")) : NULL;
    }
    mapping.is_deleted = mapping.path && drop_deleted(mapping.path);
    free(line);
    if (maps)
        fclose(maps);
    return mapping;
}

static bool is_mapped(int fd, const struct mapping *mapping) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_ino == mapping->inode && (!mapping->is_deleted || status.st_nlink == 0);
}

/* Takes `path`. */
static int open_if_mapped(const struct lp_loaded_module *module, const struct mapping *mapping, char *path) {
    struct stat status;
    int fd = stat(path, &status) == 0 && status.st_ino == mapping->inode ? lp_open_regular(path, 0, &status) : -1;
    free(path);
    if (fd < 0 || (module->build_id.size > 0 ? is_the_file(fd, &module->build_id, 0) : is_mapped(fd, mapping)))
        return fd;
    close(fd);
    return -1;
}

static int open_among_descriptors(const struct lp_loaded_module *module, const struct mapping *mapping) {
    char *folder = lp_format("/proc/%u/fd", module->pid);
    DIR *listing = opendir(folder);
    int fd = -1;
    for (struct dirent *entry; listing && fd < 0 && (entry = readdir(listing));)
        fd = open_if_mapped(module, mapping, lp_format("%s/%s", folder, entry->d_name));
    if (listing)
        closedir(listing);
    free(folder);
    return fd;
}

static int copy_from_memory(const struct lp_loaded_module *module) {
    int memory = lp_proc_open(module->pid, "mem", O_RDONLY);
    if (memory < 0)
        return -1;
    int fd = lp_elf_copy_loaded(memory, module->start);
    close(memory);
    return module->build_id.size > 0 ? keep_if_right(fd, &module->build_id, 0) : fd;
}

/* Only a privileged user may open map_files. */
static int open_through_process(const struct lp_loaded_module *module, const struct mapping *mapping) {
    int fd =
        open_if_mapped(module, mapping,
                       lp_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, module->pid, module->start, mapping->end));
    fd = fd >= 0 ? fd : open_if_mapped(module, mapping, lp_format("/proc/%u/exe", module->pid));
    fd = fd >= 0 ? fd : open_among_descriptors(module, mapping);
    return fd >= 0 ? fd : copy_from_memory(module);
}

struct lp_module_file lp_module_file_open_loaded(const struct lp_loaded_module *module) {
    bool is_file = module->kind == LP_MODULE_FILE, has_id = module->build_id.size > 0;
    int fd = is_file ? open_by_path(module) : keep_if_right(lp_elf_open_vdso(), &module->build_id, module->file_stamp);
    if (!is_file || (fd >= 0 && has_id))
        return (struct lp_module_file){fd, fd >= 0};
    /* After an attach, the stamp may be that of the file which has replaced the module's. */
    struct mapping mapping = find_mapping(module);
    if (fd >= 0 && mapping.is_deleted && !is_mapped(fd, &mapping)) {
        close(fd);
        fd = -1;
    }
    struct lp_module_file file = {fd, fd >= 0};
    if (fd < 0 && mapping.path) {
        file.fd = open_through_process(module, &mapping);
        file.is_verified = file.fd >= 0 && has_id;
    }
    free(mapping.path);
    return file;
}

bool lp_module_file_will_stay(const struct lp_module *module, const char *path) {
    static const char *const folders[] = {"/usr/lib*", "/usr/bin/*", "/lib/*", "/lib64/*", "/bin/*", NULL};
    if (module->kind != LP_MODULE_FILE || module->build_id.size == 0 || !lp_glob_matches_any(folders, path))
        return false;
    int fd = lp_module_file_open(module->kind, path, &module->build_id);
    return fd >= 0 && close(fd) == 0;
}

/* The number of a descriptor says nothing. */
static char *path_behind_descriptor(const struct lp_loaded_module *module) {
    static const char MEMFD[] = "/memfd:";
    char *path = find_mapping(module).path;
    if (!path || strncmp(path, MEMFD, strlen(MEMFD)) != 0)
        return path;
    char *in_memory = lp_format("[memfd]/%s", path[strlen(MEMFD)] ? path + strlen(MEMFD) : "unnamed");
    free(path);
    return in_memory;
}

char *lp_module_file_real_path(const struct lp_loaded_module *module) {
    if (module->kind == LP_MODULE_KERNEL_PAGE)
        return lp_strdup("[vdso]");
    bool is_descriptor = path_within_proc(module->path) || strncmp(module->path, "/memfd:", strlen("/memfd:")) == 0;
    char *path = is_descriptor ? path_behind_descriptor(module) : realpath(module->path, NULL);
    if (!path)
        drop_deleted(path = lp_strdup(module->path));
    return path;
}

/* `name` in the real folder of `path`, if that leads to `target`; or NULL. */
static char *link_beside(const char *path, const char *name, const char *target) {
    char *folder = lp_memdup(path, (size_t)(lp_path_name(path) - path)), *real_folder = realpath(folder, NULL);
    char *link = real_folder ? lp_format("%s/%s", real_folder[1] ? real_folder : "", name) : NULL;
    char *end = link ? realpath(link, NULL) : NULL;
    bool is_link = end && strcmp(end, target) == 0;
    free(end);
    free(real_folder);
    free(folder);
    if (!is_link)
        free(link);
    return is_link ? link : NULL;
}

/* A relative path may be from a folder that the program has left, so the link is sought beside the file as well. */
char *lp_module_file_link(const struct lp_loaded_module *module) {
    char *target = module->started_as[0] ? lp_module_file_real_path(module) : NULL, *link = NULL;
    for (size_t i = 0; target && !link && i < LP_COUNT(module->started_as) && module->started_as[i]; i++) {
        const char *path = module->started_as[i], *name = lp_path_name(path);
        if (strcmp(name, lp_path_name(target)) == 0)
            break;
        link = *path == '/' && !path_within_proc(path) ? link_beside(path, name, target) : NULL;
        link = link ? link : link_beside(target, name, target);
    }
    free(target);
    return link;
}

int lp_perf_map_open(uint32_t pid, uint32_t inner_pid, uint64_t started_at) {
    /* File times come from a clock that lags by up to a tick. */
    const uint64_t slack = (uint64_t)20 * LP_MILLISECOND;
    struct stat status;
    int fd = open_regular(lp_format("/proc/%u/root/tmp/perf-%u.map", pid, inner_pid), O_NOFOLLOW, &status);
    if (fd < 0 && pid == inner_pid)
        fd = open_regular(lp_format("/tmp/perf-%u.map", pid), O_NOFOLLOW, &status);
    /* Anyone can write to /tmp. Only root may have recorded a process that runs as someone else. */
    if (fd < 0 || ((status.st_uid == geteuid() || geteuid() == 0) && lp_modified_at(&status) + slack >= started_at))
        return fd;
    close(fd);
    return -1;
}
