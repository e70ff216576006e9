#include "profiler/feed/subject.h"

#include "base/text.h"
#include "base/units.h"

enum {
    /* Among brief processes, what they are says more than their CPU time. */
    HEAD_START = 100 * LP_MILLISECOND,

    /* While the recording goes on: how long a program must last to be more than a script's passing step, and how long
     * a script may take to start one. */
    PASSING_STEP = 250 * LP_MILLISECOND,
    PRELUDE = 2 * LP_SECOND,
};

static bool is_launcher(const struct lp_catalog *catalog, uint32_t process) {
    static const char *const names[] = {"sh",   "bash",    "dash",   "zsh",   "ksh",    "fish", "env",
                                        "nice", "nohup",   "setsid", "sleep", "stdbuf", "sudo", "taskset",
                                        "time", "timeout", "xargs",  "make",  "ninja",  "\\?",  NULL};
    return lp_glob_matches_any(names, lp_process_name(catalog, process));
}

static uint64_t score_of(const struct lp_catalog *catalog, uint32_t id) {
    static const char *const system_tools[] = {"/bin/*", "/sbin/*", "/usr/bin/*", "/usr/sbin/*", NULL};
    const struct lp_process *process = &catalog->processes.items[id];
    if (is_launcher(catalog, id))
        return process->cpu_time;
    bool is_users = !lp_glob_matches_any(system_tools, lp_catalog_text(catalog, process->path));
    return process->cpu_time + (uint64_t)HEAD_START * (1U + is_users + (process->pid == catalog->recording.root_pid));
}

static bool is_convincing(const struct lp_catalog *catalog, uint32_t id) {
    const struct lp_process *process = &catalog->processes.items[id];
    uint64_t now = catalog->recording.duration, end = process->end_time ? process->end_time : now;
    bool is_root = process->pid == catalog->recording.root_pid;
    bool may_be_it = !is_launcher(catalog, id) || (is_root && lp_glob_matches("sleep", lp_process_name(catalog, id)));
    return now >= PRELUDE || (may_be_it && end >= process->start_time + PASSING_STEP);
}

bool lp_process_succeeds(const struct lp_catalog *catalog, uint32_t process, uint32_t earlier) {
    const struct lp_process *one = &catalog->processes.items[process], *before = &catalog->processes.items[earlier];
    return earlier && one->parent == earlier && one->pid == before->pid;
}

uint32_t lp_last_successor(const struct lp_catalog *catalog, const struct lp_selection *selection, uint32_t process) {
    for (uint32_t id = process + 1; id < catalog->processes.count; id++)
        if (lp_process_succeeds(catalog, id, process) && lp_selection_has(selection, catalog, id))
            process = id;
    return process;
}

uint32_t lp_choose_subject(const struct lp_catalog *catalog, const struct lp_selection *selection, bool is_growing) {
    uint32_t best = 0;
    uint64_t best_score = 0;
    for (uint32_t id = 1; id < catalog->processes.count; id++) {
        if (lp_selection_has(selection, catalog, id) && (!best || score_of(catalog, id) > best_score)) {
            best = id;
            best_score = score_of(catalog, id);
        }
    }
    if (!best || (is_growing && !is_convincing(catalog, best)))
        return 0;
    for (uint32_t parent; lp_process_succeeds(catalog, best, parent = catalog->processes.items[best].parent) &&
                          lp_selection_has(selection, catalog, parent);)
        best = parent;
    return best;
}
