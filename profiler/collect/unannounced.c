#include "profiler/collect/unannounced.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* The announced programs that never came. Their pids may be from another namespace, so names count first. */
struct announced {
    struct lp_map count_of_name, count_of_pid;
};

static void count_up(struct lp_map *counts, uint64_t key) {
    lp_map_put(counts, key, lp_map_get(counts, key) + 1);
}

/* False if it was at zero. */
static bool count_down(struct lp_map *counts, uint64_t key) {
    uint64_t count = lp_map_remove(counts, key);
    if (count > 1)
        lp_map_put(counts, key, count - 1);
    return count > 0;
}

static struct announced count_announced(const struct lp_expected *expected) {
    struct announced announced = {0};
    LP_VECTOR_EACH (program, &expected->missed) {
        char *name = lp_format("%.*s", LP_EXEC_NAME_MAX, lp_path_name((*program)->path));
        count_up(&announced.count_of_name, lp_text_hash(name));
        count_up(&announced.count_of_pid, (*program)->pid);
        free(name);
    }
    return announced;
}

static bool was_announced(struct announced *announced, const struct lp_exec *exec) {
    bool has_name = count_down(&announced->count_of_name, lp_text_hash(exec->name));
    bool has_pid = count_down(&announced->count_of_pid, exec->pid);
    return has_name || has_pid;
}

/* For each pid, how many more programs it has run than were recorded. */
static struct lp_map count_unrecorded(const struct lp_tree *tree, const struct lp_exec_log *log) {
    const struct lp_catalog *catalog = tree->collection->catalog;
    struct lp_map counts = {0};
    LP_VECTOR_EACH (exec, &log->execs)
        count_up(&counts, exec->pid);
    LP_VECTOR_EACH (process, &tree->executed)
        count_down(&counts, catalog->processes.items[*process].pid);
    return counts;
}

static uint32_t nearest_recorded(const struct lp_tree *tree, const struct lp_exec_log *log, uint32_t pid) {
    enum {
        GENERATIONS_MAX = 64
    };
    for (int generation = 0; generation < GENERATIONS_MAX && pid; generation++) {
        uint32_t process = (uint32_t)lp_map_get(&tree->process_of_pid, pid);
        if (process)
            return process;
        pid = (uint32_t)lp_map_get(&log->parent_of_pid, pid);
    }
    return 0;
}

/* Where the environment lacks the agent, the hooks of system() and popen() have the shell turn into one that has it. */
static bool hands_agent_on(const struct lp_exec_log *log, const struct lp_exec *exec) {
    if (exec->has_agent || strcmp(exec->name, "sh") != 0 || !exec->next)
        return false;
    const struct lp_exec *next = &log->execs.items[exec->next];
    return next->has_agent && strcmp(next->name, "sh") == 0;
}

static void add_missed(struct lp_tree *tree, const struct lp_exec_log *log) {
    struct lp_expected *expected = &tree->collection->expected;
    struct announced announced = count_announced(expected);
    struct lp_map unrecorded = count_unrecorded(tree, log);
    /* The watch may have begun after the first program did, so the count for its pid can be one short. */
    uint64_t root = tree->collection->catalog->recording.root_pid;
    /* Of the programs under one pid, the unrecorded ones are first those without the agent. */
    for (int has_agent = 0; has_agent <= 1; has_agent++) {
        LP_VECTOR_EACH (exec, &log->execs) {
            if (exec->has_agent != has_agent)
                continue;
            bool is_unrecorded = count_down(&unrecorded, exec->pid) ||
                                 (exec->pid == root && !has_agent && exec->path && log->state == LP_EXECS_ALL_SEEN);
            if (is_unrecorded && !hands_agent_on(log, exec) && !was_announced(&announced, exec))
                lp_expected_add_missed(expected,
                                       (struct lp_expected_program){.parent = nearest_recorded(tree, log, exec->pid),
                                                                    .path = exec->path ? exec->path : exec->name,
                                                                    .lacks_agent = !has_agent});
        }
    }
    lp_map_deinit(&unrecorded);
    lp_map_deinit(&announced.count_of_name);
    lp_map_deinit(&announced.count_of_pid);
}

/* A program that no hook announced shows that its parent may have started others, and given those no agent. But libc's
 * system() and popen() start their shell that way, and their hooks see to the agent. */
static void warn_of_blindness(struct lp_tree *tree, const char *cause) {
    struct lp_catalog *catalog = tree->collection->catalog;
    LP_VECTOR_EACH (id, &tree->executed) {
        const struct lp_process *process = &catalog->processes.items[*id];
        if (!lp_expected_was_unannounced(&tree->collection->expected, *id) ||
            strcmp(lp_catalog_text(catalog, process->path), "/bin/sh") == 0)
            continue;
        lp_catalog_warn(catalog, *id, "unwatched-children",
                        "%s was started behind limpet's hooks, and others may have gone unrecorded: %s",
                        lp_process_name(catalog, *id), cause);
        return;
    }
}

void lp_find_unannounced(struct lp_tree *tree, const struct lp_exec_log *log) {
    lp_expected_give_up(&tree->collection->expected);
    add_missed(tree, log);
    if (log->state == LP_EXECS_NOT_TOLD)
        warn_of_blindness(tree, "only perf events would show them; 'limpet doctor' says how to allow those");
    else if (log->state == LP_EXECS_PARTLY_LOST)
        warn_of_blindness(tree, "programs started faster than the kernel could tell of them");
}
