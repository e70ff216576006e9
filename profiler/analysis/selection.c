#include "profiler/analysis/selection.h"

#include "base/text.h"

static bool matches_path(const char *glob, const char *path) {
    return lp_glob_matches(glob, lp_path_name(path)) || lp_glob_matches(glob, path);
}

static bool matches(const char *glob, const struct lp_catalog *catalog, const struct lp_process *process) {
    return matches_path(glob, lp_catalog_text(catalog, process->path)) ||
           (process->command.count && matches_path(glob, lp_catalog_text(catalog, process->command.items[0])));
}

bool lp_selection_has(const struct lp_selection *selection, const struct lp_catalog *catalog, uint32_t process) {
    const struct lp_process *entry = &catalog->processes.items[process];
    LP_VECTOR_EACH (glob, &selection->excluded)
        if (matches(*glob, catalog, entry))
            return false;
    LP_VECTOR_EACH (glob, &selection->included)
        if (matches(*glob, catalog, entry))
            return true;
    LP_VECTOR_EACH (pid, &selection->pids)
        if (*pid == entry->pid)
            return true;
    return selection->included.count + selection->pids.count == 0;
}

void lp_selection_deinit(struct lp_selection *selection) {
    LP_VECTOR_DEINIT(&selection->included);
    LP_VECTOR_DEINIT(&selection->excluded);
    LP_VECTOR_DEINIT(&selection->pids);
}
