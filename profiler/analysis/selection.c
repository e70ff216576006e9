#include "profiler/analysis/selection.h"

#include "base/text.h"

static bool matches_path(const char *glob, const char *path) {
    return lp_glob_matches(glob, lp_path_name(path)) || lp_glob_matches(glob, path);
}

enum lp_mention lp_selection_mention_of(const struct lp_selection *selection, const char *path, const char *first_word,
                                        uint32_t pid) {
    LP_VECTOR_EACH (glob, &selection->excluded)
        if (matches_path(*glob, path) || matches_path(*glob, first_word))
            return LP_EXCLUDED;
    LP_VECTOR_EACH (glob, &selection->included)
        if (matches_path(*glob, path) || matches_path(*glob, first_word))
            return LP_INCLUDED;
    LP_VECTOR_EACH (included, &selection->pids)
        if (*included == pid)
            return LP_INCLUDED;
    return LP_UNMENTIONED;
}

enum lp_mention lp_selection_mention(const struct lp_selection *selection, const struct lp_catalog *catalog,
                                     uint32_t process) {
    const struct lp_process *entry = &catalog->processes.items[process];
    uint32_t first_word = entry->command.count ? entry->command.items[0] : entry->path;
    return lp_selection_mention_of(selection, lp_catalog_text(catalog, entry->path),
                                   lp_catalog_text(catalog, first_word), entry->pid);
}

static bool admits(const struct lp_selection *selection, enum lp_mention mention) {
    return mention == LP_UNMENTIONED ? selection->included.count + selection->pids.count == 0 : mention == LP_INCLUDED;
}

bool lp_selection_has(const struct lp_selection *selection, const struct lp_catalog *catalog, uint32_t process) {
    return admits(selection, lp_selection_mention(selection, catalog, process));
}

bool lp_selection_has_unrecorded(const struct lp_selection *selection, const struct lp_catalog *catalog,
                                 const struct lp_unrecorded_program *program) {
    const char *path = lp_catalog_text(catalog, program->path);
    return admits(selection, lp_selection_mention_of(selection, path, path, 0));
}

void lp_selection_deinit(struct lp_selection *selection) {
    LP_VECTOR_DEINIT(&selection->included);
    LP_VECTOR_DEINIT(&selection->excluded);
    LP_VECTOR_DEINIT(&selection->pids);
}
