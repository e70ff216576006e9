#include "profiler/check/repository.h"

#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"

static bool is_absolute(const char *path) {
    return *path == '/' || (*path && path[1] == ':');
}

/* NULL if there is no such file. */
static char *find_in(const char *folder, const char *path) {
    char *joined = lp_format("%s/%s", folder, path), *real = lp_os_real_path(joined);
    free(joined);
    return real;
}

/* The rest of `path`, or NULL. Both may be NULL. */
static const char *below(const char *root, const char *path) {
    size_t length = root ? strlen(root) : 0;
    return root && path && strncmp(path, root, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

/* With -ffile-prefix-map, a path starts from the root or from a build folder, which is not known. */
static char *find_file(const char *root, const char *path) {
    if (is_absolute(path))
        return lp_os_real_path(path);
    const char *rest = path;
    while (strncmp(rest, "../", 3) == 0)
        rest += 3;
    char *real = root ? find_in(root, rest) : NULL;
    return real ? real : lp_os_real_path(path);
}

/* The caller frees it. */
static char *locate(const char *root, const char *file, bool *is_inside) {
    char *plain = lp_path_normalise(file), *real = find_file(root, is_absolute(file) ? file : plain);
    /* A file that is gone, or is a link to one outside, may still be in the repository. */
    const char *inner = below(root, real) ? below(root, real) : below(root, plain);
    char *path = lp_strdup(inner ? inner : real && is_absolute(file) && strstr(file, "/../") ? real : plain);
    *is_inside = inner != NULL;
    free(real);
    free(plain);
    return path;
}

/* `.git` is a file in a worktree or a submodule. */
static char *git_root_above(const char *path) {
    char *folder = lp_os_real_path(path);
    for (char *slash = folder; slash && *folder;) {
        char *mark = find_in(folder, ".git");
        bool is_root = mark != NULL;
        free(mark);
        if (is_root)
            return folder;
        if ((slash = strrchr(folder, '/')))
            *slash = '\0';
    }
    free(folder);
    return NULL;
}

/* Takes `root`, which may be NULL, and returns it if one of the files is there. */
static char *keep_if_it_holds(char *root, const struct lp_strings *files) {
    bool holds_one = false;
    for (size_t i = 0; root && i < files->texts.count && !holds_one; i++)
        free(locate(root, files->texts.items[i], &holds_one));
    if (holds_one)
        return root;
    free(root);
    return NULL;
}

void lp_repository_init(struct lp_repository *repository, const struct lp_strings *files) {
    char *root = keep_if_it_holds(git_root_above("."), files);
    for (size_t i = 0; i < files->texts.count && !root; i++)
        root = is_absolute(files->texts.items[i]) ? git_root_above(files->texts.items[i]) : NULL;
    const char *folders[] = {getenv("GITHUB_WORKSPACE"), getenv("CI_PROJECT_DIR"), "."};
    for (size_t i = 0; i < LP_COUNT(folders) && !root; i++)
        root = folders[i] ? keep_if_it_holds(lp_os_real_path(folders[i]), files) : NULL;
    *repository = (struct lp_repository){root};
}

void lp_repository_deinit(struct lp_repository *repository) {
    free(repository->root);
    lp_strings_deinit(&repository->files);
    lp_strings_deinit(&repository->paths);
    LP_VECTOR_DEINIT(&repository->path_of_file);
}

struct lp_source_path lp_repository_path(struct lp_repository *repository, const char *file) {
    if (!*file)
        return (struct lp_source_path){""};
    uint32_t number = lp_strings_intern(&repository->files, file);
    LP_VECTOR_EXTEND(&repository->path_of_file, (size_t)number + 1);
    struct lp_source_path *path = &repository->path_of_file.items[number];
    if (!path->text) {
        char *text = locate(repository->root, file, &path->is_inside);
        path->text = lp_strings_get(&repository->paths, lp_strings_intern(&repository->paths, text));
        free(text);
    }
    return *path;
}
