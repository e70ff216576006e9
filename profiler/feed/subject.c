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

static uint64_t end_of(const struct lp_process *process) {
    return process->end_time ? process->end_time : UINT64_MAX;
}

/* A daemon is a copy of the program that was started, and outlives it. */
static bool is_daemon(const struct lp_catalog *catalog, const struct lp_process *process) {
    const struct lp_process *origin = process;
    while (origin->pid != catalog->recording.root_pid && origin->parent &&
           catalog->processes.items[origin->parent].path == process->path)
        origin = &catalog->processes.items[origin->parent];
    return origin->pid == catalog->recording.root_pid && end_of(process) > end_of(origin);
}

static uint64_t score_of(const struct lp_catalog *catalog, uint32_t id, bool is_growing) {
    static const char *const system_tools[] = {"/bin/*", "/sbin/*", "/usr/bin/*", "/usr/sbin/*", NULL};
    const struct lp_process *process = &catalog->processes.items[id];
    if (process->is_zone_socket) /* it is shown beside any other */
        return 0;
    if (is_launcher(catalog, id))
        return process->cpu_time + 1;
    unsigned rank = 1U + !lp_glob_matches_any(system_tools, lp_catalog_text(catalog, process->path)) +
                    (process->pid == catalog->recording.root_pid) + 2U * is_daemon(catalog, process);
    uint64_t for_running = is_growing && !process->end_time ? UINT64_MAX / 2 : 0;
    return for_running + process->cpu_time + (uint64_t)HEAD_START * rank;
}

static bool is_convincing(const struct lp_catalog *catalog, uint32_t id) {
    const struct lp_process *process = &catalog->processes.items[id];
    if (process->is_zone_socket && !catalog->recording.root_pid)
        return true;
    uint64_t now = catalog->recording.duration, end = process->end_time ? process->end_time : now;
    bool is_root = process->pid == catalog->recording.root_pid;
    bool may_be_it = (!is_launcher(catalog, id) && !process->is_zone_socket) ||
                     (is_root && lp_glob_matches("sleep", lp_process_name(catalog, id)));
    return now >= PRELUDE || (may_be_it && end >= process->start_time + PASSING_STEP);
}

bool lp_process_succeeds(const struct lp_catalog *catalog, uint32_t process, uint32_t earlier) {
    return catalog->processes.items[process].parent == earlier && lp_process_came_by_exec(catalog, process);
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
        if (lp_selection_has(selection, catalog, id) && (!best || score_of(catalog, id, is_growing) > best_score)) {
            best = id;
            best_score = score_of(catalog, id, is_growing);
        }
    }
    if (!best || (is_growing && !is_convincing(catalog, best)))
        return 0;
    for (uint32_t parent; lp_process_succeeds(catalog, best, parent = catalog->processes.items[best].parent) &&
                          lp_selection_has(selection, catalog, parent);)
        best = parent;
    return best;
}
