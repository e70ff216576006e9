/* An entry is a file with a checksum at its end. It is replaced by renaming, and its time is that of its last use. */
#include "base/cache.h"

#include <dirent.h>
#include <libgen.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/disk.h"
#include "base/linux/files.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/vector.h"

static const char SUFFIX[] = ".limpet-cache";

static const char *chosen_folder(void) {
    const char *chosen = getenv("LIMPET_CACHE");
    return chosen && *chosen ? chosen : NULL;
}

/* NULL if there is to be no cache. The caller frees it. */
static char *folder_path(void) {
    const char *chosen = chosen_folder(), *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (chosen)
        return strcmp(chosen, "off") == 0 ? NULL : lp_strdup(chosen);
    if (caches && *caches == '/')
        return lp_format("%s/limpet", caches);
    return home && *home == '/' ? lp_format("%s/.cache/limpet", home) : NULL;
}

bool lp_cache_is_on(void) {
    char *folder = folder_path();
    bool is_on = folder;
    free(folder);
    return is_on;
}

static bool is_sound(const uint8_t *bytes, size_t size) {
    uint64_t checksum = XXH3_64bits(bytes, size);
    return memcmp(bytes + size, &checksum, sizeof checksum) == 0;
}

void lp_cache_load(const char *name, struct lp_buffer *ret) {
    char *folder = folder_path(), *path = folder ? lp_format("%s/%s%s", folder, name, SUFFIX) : NULL;
    struct stat status;
    int fd = path ? lp_open_regular(path, O_NOFOLLOW, &status) : -1;
    free(path);
    free(folder);
    if (fd < 0)
        return;
    size_t size = fstat(fd, &status) == 0 && status.st_uid == geteuid() ? (size_t)status.st_size : 0;
    if (size > sizeof(uint64_t) && size - sizeof(uint64_t) <= LP_CACHE_ENTRY_MAX &&
        lp_os_read_all(fd, lp_buffer_reserve(ret, size), size) == size &&
        is_sound(ret->bytes, size - sizeof(uint64_t))) {
        ret->size = size - sizeof(uint64_t);
        futimens(fd, NULL);
    }
    close(fd);
}

static bool make_folder(const char *path, unsigned levels, bool may_be_anothers) {
    struct stat status;
    if (stat(path, &status) == 0)
        return may_be_anothers || status.st_uid == geteuid() || status.st_mode & S_ISVTX;
    char *copy = lp_strdup(path);
    if (levels > 0 && make_folder(dirname(copy), levels - 1, may_be_anothers))
        mkdir(path, 0700);
    free(copy);
    return access(path, W_OK) == 0;
}

/* Unless it was chosen, only within a folder of the user's own: under sudo, HOME may be another's. A missing home stays
 * missing. */
static bool prepare(const char *folder) {
    return chosen_folder() ? make_folder(folder, 32, true) : make_folder(folder, 2, false);
}

struct entry {
    char *name;
    uint64_t used_at, size;
};

static int compare_latest_first(const void *a, const void *b) {
    return LP_COMPARE(((const struct entry *)b)->used_at, ((const struct entry *)a)->used_at);
}

/* Drafts that were left behind count too. Other files are not limpet's. */
static void trim(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    LP_VECTOR(struct entry) entries = {0};
    struct stat status;
    for (const struct dirent *file; (file = readdir(folder));)
        if (strstr(file->d_name, SUFFIX) && fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            LP_VECTOR_PUSH(&entries, {lp_strdup(file->d_name), lp_modified_at(&status), (uint64_t)status.st_size});
    LP_VECTOR_SORT(&entries, compare_latest_first);
    uint64_t total = 0;
    LP_VECTOR_EACH (entry, &entries) {
        if ((total += entry->size) > LP_CACHE_BYTES_MAX || entry - entries.items >= LP_CACHE_ENTRIES_MAX)
            unlinkat(dirfd(folder), entry->name, 0);
        free(entry->name);
    }
    LP_VECTOR_DEINIT(&entries);
    closedir(folder);
}

/* To write past the process's limit would raise SIGXFSZ. */
static bool fits(size_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

/* Like a capture, the cache must not take half of the free space, even once it is full. */
static bool disk_has_room(const char *folder) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct lp_disk_space space;
    bool has_room = !lp_disk_space_of(fd, &space) || space.free / 2 >= LP_CACHE_BYTES_MAX;
    close(fd);
    return has_room;
}

void lp_cache_store(const char *name, struct lp_buffer *content) {
    char *folder = folder_path();
    uint64_t checksum = XXH3_64bits(content->bytes, content->size);
    if (folder && fits(content->size + sizeof checksum) && prepare(folder) && disk_has_room(folder)) {
        char *path = lp_format("%s/%s%s", folder, name, SUFFIX);
        memcpy(lp_buffer_reserve(content, sizeof checksum), &checksum, sizeof checksum);
        lp_os_swap_in_file(path, content->bytes, content->size + sizeof checksum, (struct lp_originals){0});
        trim(folder);
        free(path);
    }
    free(folder);
}
