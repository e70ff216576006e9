/* Wine's DbgHelp takes a PDB of another build without a word, so the GUID is compared here. The format is in LLVM's
 * "The MSF File Format": a file of blocks, with a directory that lists each stream's. */
#include "symbolizer/windows/pdb_identity.h"

#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/windows/system.h"

struct container {
    char signature[32];
    uint32_t block_size, unused[2], directory_size, reserved, directory_list;
};

static uint32_t number_at(int fd, uint64_t offset) {
    uint32_t number = 0;
    lp_os_read_at(fd, &number, sizeof number, offset);
    return number;
}

static uint32_t directory_entry(int fd, const struct container *file, uint64_t index) {
    uint64_t size = file->block_size, offset = index * 4;
    return number_at(fd, number_at(fd, file->directory_list * size + offset / size * 4) * size + offset % size);
}

/* The directory is the count of streams, their sizes, and then their blocks. The second stream has the GUID. */
static bool has_guid(int fd, const GUID *wanted) {
    static const char signature[] = "Microsoft C/C++ MSF 7.00\r\n";
    struct container file;
    if (lp_os_read_at(fd, &file, sizeof file, 0) != sizeof file || file.block_size == 0 ||
        memcmp(file.signature, signature, strlen(signature)) != 0)
        return false;
    uint64_t count = directory_entry(fd, &file, 0), first_size = directory_entry(fd, &file, 1);
    uint64_t skipped = first_size == UINT32_MAX ? 0 : (first_size + file.block_size - 1) / file.block_size;
    uint64_t stream = (uint64_t)directory_entry(fd, &file, 1 + count + skipped) * file.block_size;
    GUID guid;
    return lp_os_read_at(fd, &guid, sizeof guid, stream + 12) == sizeof guid && IsEqualGUID(&guid, wanted);
}

struct hunt {
    const GUID *guid;
    const char *name;
    char *found, *stale_path;
};

/* Takes `folder`, which may be NULL. */
static void look_in(struct hunt *hunt, char *folder) {
    char *path = folder && !hunt->found ? lp_format("%s/%s", folder, hunt->name) : NULL;
    int fd = path ? lp_open_local_file(path) : -1;
    if (fd >= 0 && has_guid(fd, hunt->guid))
        hunt->found = lp_strdup(folder);
    else if (fd >= 0 && !hunt->stale_path)
        hunt->stale_path = lp_strdup(path);
    if (fd >= 0)
        close(fd);
    free(path);
    free(folder);
}

static char *folder_of(const char *path) {
    return path && lp_path_name(path) > path ? lp_memdup(path, (size_t)(lp_path_name(path) - 1 - path)) : NULL;
}

char *lp_find_pdb_folder(const struct lp_pe_file *file, const struct lp_symbol_options *options,
                         struct lp_trouble *trouble) {
    const struct lp_pdb_link *link = lp_pe_pdb_link(&file->pe);
    if (!link || !*link->path)
        return NULL;
    char *linked = lp_tidy_path(lp_strdup(link->path)), *real = lp_os_real_path(file->path);
    struct hunt hunt = {&link->guid, lp_path_name(linked)};
    LP_VECTOR_EACH (folder, &options->debug_dirs)
        look_in(&hunt, lp_os_real_path(*folder));
    look_in(&hunt, folder_of(real));
    look_in(&hunt, folder_of(linked));
    if (!hunt.found && hunt.stale_path)
        lp_trouble_note(trouble,
                        "the debug file %s does not match %s and was not used; replace it with one from the same build",
                        hunt.stale_path, file->path);
    free(hunt.stale_path);
    free(real);
    free(linked);
    return hunt.found;
}
