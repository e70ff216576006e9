#include "symbolizer/linux/debug_search.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/linux/debuginfod.h"
#include "symbolizer/linux/dwarf_encoding.h"
#include "symbolizer/linux/section.h"

static const char SYSTEM_FOLDER[] = "/usr/lib/debug";

/* What a file must prove, and the best of those tried so far. */
struct hunt {
    const struct lp_debug_search *search;
    struct lp_build_id id;
    const char *link; /* the name in .gnu_debuglink, or NULL */
    GElf_Word link_crc;
    struct lp_elf *found;
    bool is_over;
    char *stale_path, *damaged_path;
};

void lp_paths_deinit(struct lp_paths *paths) {
    LP_VECTOR_EACH (path, &paths->list)
        free(*path);
    LP_VECTOR_DEINIT(&paths->list);
}

static void add_path(struct lp_paths *paths, const char *folder, const char *name) {
    char *path = name[0] == '/' ? lp_strdup(name) : lp_format("%s/%s", folder, name);
    LP_VECTOR_EACH (earlier, &paths->list) {
        if (strcmp(*earlier, path) == 0) {
            free(path);
            return;
        }
    }
    LP_VECTOR_PUSH(&paths->list, path);
}

/* Where the file really is: links in it count from there. The caller frees the result. */
static char *folder_of(const char *path) {
    char *real = realpath(path, NULL);
    char *folder = real ? real : lp_format("%s%s", path[0] == '/' ? "" : "./", path);
    *strrchr(folder, '/') = '\0';
    return folder;
}

char *lp_real_name(const char *path) {
    char *real = realpath(path, NULL), *name = lp_strdup(lp_path_name(real ? real : path));
    free(real);
    return name;
}

static void add_build_id_paths(struct lp_paths *paths, const struct hunt *hunt) {
    if (hunt->id.size < 2)
        return;
    char hex[LP_BUILD_ID_HEX_SIZE];
    lp_build_id_hex(&hunt->id, hex);
    char *name = lp_format(".build-id/%.2s/%s.debug", hex, hex + 2);
    LP_VECTOR_EACH (folder, &hunt->search->options->debug_dirs)
        add_path(paths, *folder, name);
    add_path(paths, SYSTEM_FOLDER, name);
    free(name);
}

static void add_named_paths(struct lp_paths *paths, const struct hunt *hunt) {
    char *home = folder_of(hunt->search->binary->path);
    char *name = lp_real_name(hunt->search->binary->path);
    char *link = hunt->link ? lp_strdup(lp_path_name(hunt->link)) : lp_format("%s.debug", name);
    LP_VECTOR_EACH (folder, &hunt->search->options->debug_dirs) {
        add_path(paths, *folder, link);
        add_path(paths, *folder, name);
        LP_VECTOR_PUSH(&paths->list, lp_format("%s/%s.debug", *folder, name));
        LP_VECTOR_PUSH(&paths->list, lp_format("%s%s/%s", *folder, home, link));
    }
    add_path(paths, home, link);
    LP_VECTOR_PUSH(&paths->list, lp_format("%s/.debug/%s", home, link));
    LP_VECTOR_PUSH(&paths->list, lp_format("%s%s/%s", SYSTEM_FOLDER, home, link));
    free(link);
    free(name);
    free(home);
}

static uint32_t checksum(const struct lp_elf *file) {
    uint8_t block[1 << 16];
    uint32_t crc = 0;
    off_t offset = 0;
    for (ssize_t got; (got = pread(file->fd, block, sizeof block, offset)) > 0; offset += got)
        crc = libdeflate_crc32(crc, block, (size_t)got);
    return crc;
}

/* Reads the link to a supplement, in GNU's form or in DWARF 5's. Returns its path, which the caller frees, or NULL. */
static char *read_supplement_link(struct lp_elf *file, struct lp_build_id *id) {
    struct lp_section section = lp_section_read(file, ".gnu_debugaltlink");
    bool is_standard = section.size == 0;
    if (is_standard)
        section = lp_section_read(file, ".debug_sup");
    struct lp_cursor in = lp_section_cursor(&section);
    lp_take_bytes(&in, is_standard ? 3 : 0); /* the version, and whether this is the supplement */
    const char *name = lp_take_string(&in);
    in = is_standard ? lp_take_sized(&in) : in;
    char *path = in.failed ? NULL : lp_strdup(name);
    if (path)
        *id = lp_build_id_from(in.at, lp_cursor_left(&in));
    lp_section_deinit(&section);
    return path;
}

static bool belongs(const struct hunt *hunt, struct lp_elf *file) {
    /* A supplement of DWARF 5 keeps its id in its own link. */
    struct lp_build_id id = file->build_id;
    if (id.size == 0 && file->header.e_type == ET_REL)
        free(read_supplement_link(file, &id));
    if (hunt->id.size > 0 && id.size > 0)
        return lp_build_id_equals(&hunt->id, &id);
    return hunt->link && checksum(file) == hunt->link_crc;
}

static bool is_same_file(const struct lp_elf *a, const struct lp_elf *b) {
    return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino;
}

static void remember(char **slot, const struct lp_elf *file) {
    if (!*slot)
        *slot = lp_strdup(file->path);
}

static bool is_improvement(struct hunt *hunt, struct lp_elf *file) {
    if (is_same_file(file, hunt->search->binary))
        return false;
    if (file->is_damaged) {
        remember(&hunt->damaged_path, file);
        return false;
    }
    /* A supplement may hold nothing but strings. */
    bool has_dwarf = lp_section_exists(file, ".debug_info") || lp_section_exists(file, ".debug_str");
    if (!has_dwarf && (hunt->found || !lp_section_exists(file, ".symtab")))
        return false;
    if (!belongs(hunt, file)) {
        remember(&hunt->stale_path, file);
        return false;
    }
    hunt->is_over = has_dwarf;
    return true;
}

/* Takes over `file`, which may be NULL. */
static void consider(struct hunt *hunt, struct lp_elf *file) {
    if (file && is_improvement(hunt, file)) {
        lp_elf_destroy(hunt->found);
        hunt->found = file;
    } else {
        lp_elf_destroy(file);
    }
}

/* Takes over `paths`. */
static struct lp_elf *run_hunt(struct hunt *hunt, struct lp_paths *paths) {
    const struct lp_debug_search *search = hunt->search;
    for (size_t i = 0; i < paths->list.count && !hunt->is_over; i++)
        consider(hunt, lp_elf_open(paths->list.items[i]));
    if (!hunt->is_over && search->options->debuginfod && hunt->id.size > 0)
        consider(hunt, lp_debuginfod_fetch(&hunt->id, search->trouble));

    if (!hunt->is_over && hunt->damaged_path)
        lp_trouble_note(search->trouble, "the debug file %s is damaged and was not used; replace it",
                        hunt->damaged_path);
    if (!hunt->is_over && hunt->stale_path)
        lp_trouble_note(search->trouble,
                        "the debug file %s does not match %s and was not used; replace it with one from the same build",
                        hunt->stale_path, search->binary->path);
    free(hunt->damaged_path);
    free(hunt->stale_path);
    lp_paths_deinit(paths);
    return hunt->found;
}

struct lp_elf *lp_find_debug_file(const struct lp_debug_search *search, bool use_link) {
    struct hunt hunt = {.search = search, .id = search->binary->build_id};
    if (use_link)
        hunt.link = dwelf_elf_gnu_debuglink(search->binary->handle, &hunt.link_crc);
    struct lp_paths paths = {0};
    add_build_id_paths(&paths, &hunt);
    add_named_paths(&paths, &hunt);
    return run_hunt(&hunt, &paths);
}

struct lp_elf *lp_find_supplement(const struct lp_debug_search *search, struct lp_elf *debug_file) {
    struct hunt hunt = {.search = search};
    char *name = read_supplement_link(debug_file, &hunt.id);
    if (!name || !*name) {
        free(name);
        return NULL;
    }
    struct lp_paths paths = {0};
    char *home = folder_of(debug_file->path);
    const char *in_tree = strstr(name, "/.dwz/");
    add_build_id_paths(&paths, &hunt);
    LP_VECTOR_EACH (folder, &search->options->debug_dirs) {
        add_path(&paths, *folder, lp_path_name(name));
        if (in_tree)
            add_path(&paths, *folder, in_tree + 1);
    }
    add_path(&paths, home, name);
    add_path(&paths, home, lp_path_name(name));

    struct lp_elf *found = run_hunt(&hunt, &paths);
    if (!found)
        lp_trouble_note(search->trouble, "%s lacks inline frames without %s; name that file's folder with --debug-dir",
                        search->binary->path, name);
    free(home);
    free(name);
    return found;
}

struct lp_paths lp_split_file_paths(const struct lp_debug_search *search, const char *name,
                                    const char *compile_folder) {
    struct lp_paths paths = {0};
    LP_VECTOR_EACH (folder, &search->options->debug_dirs) {
        add_path(&paths, *folder, name);
        add_path(&paths, *folder, lp_path_name(name));
    }
    if (compile_folder)
        add_path(&paths, compile_folder, name);
    char *home = folder_of(search->binary->path);
    add_path(&paths, home, name);
    add_path(&paths, home, lp_path_name(name));
    free(home);
    return paths;
}
