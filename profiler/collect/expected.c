#include "profiler/collect/expected.h"

#include <string.h>

#include "base/memory.h"

static void destroy(struct lp_expected_program *program) {
    if (program)
        free(program->path);
    free(program);
}

static struct lp_expected_program *take(struct lp_expected *expected, uint32_t pid) {
    struct lp_expected_program *program = lp_map_get_pointer(&expected->program_of_pid, pid);
    lp_map_remove(&expected->program_of_pid, pid);
    return program;
}

static struct lp_expected_program *copy_of(struct lp_expected_program program) {
    struct lp_expected_program *copy = LP_NEW(struct lp_expected_program);
    *copy = program;
    copy->path = lp_strdup(program.path);
    return copy;
}

void lp_expected_add(struct lp_expected *expected, uint32_t pid, uint64_t ticks, struct lp_expected_program program) {
    /* The child's rings may be read before its parent's. */
    if (lp_map_get(&expected->arrival_of_pid, pid) > ticks) {
        lp_map_remove(&expected->unannounced, lp_map_remove(&expected->process_of_pid, pid));
        return;
    }
    struct lp_expected_program *earlier = take(expected, pid);
    if (earlier)
        LP_VECTOR_PUSH(&expected->missed, earlier);
    program.pid = pid;
    lp_map_put_pointer(&expected->program_of_pid, pid, copy_of(program));
}

void lp_expected_cancel(struct lp_expected *expected, uint32_t pid) {
    destroy(take(expected, pid));
}

uint32_t lp_expected_arrive(struct lp_expected *expected, uint32_t pid, uint64_t ticks, uint32_t process) {
    lp_map_put(&expected->arrival_of_pid, pid, LP_MAX(ticks, 1));
    struct lp_expected_program *program = take(expected, pid);
    uint32_t parent = program ? program->parent : 0;
    if (!program && process) {
        lp_map_put(&expected->process_of_pid, pid, process);
        lp_map_put(&expected->unannounced, process, true);
    }
    destroy(program);
    return parent;
}

void lp_expected_add_missed(struct lp_expected *expected, struct lp_expected_program program) {
    LP_VECTOR_PUSH(&expected->missed, copy_of(program));
}

void lp_expected_give_up(struct lp_expected *expected) {
    LP_MAP_EACH (entry, &expected->program_of_pid)
        LP_VECTOR_PUSH(&expected->missed, lp_map_get_pointer(&expected->program_of_pid, entry->key));
    lp_map_deinit(&expected->program_of_pid);
}

static void warn(struct lp_catalog *catalog, const struct lp_expected_program *program, lp_obstacle_finder *find) {
    const char *name = *program->path ? program->path : "a program of unknown name";
    static const struct lp_obstacle of_passage[LP_PASSAGE_COUNT] = {
        [LP_PASSAGE_SANDBOXED] = {"sandbox", "started under a seccomp filter that forbids the agent"},
        [LP_PASSAGE_OUT_OF_REACH] = {"agent-out-of-reach", "could not read the agent, from its root or as its user,"},
        [LP_PASSAGE_WRONG_LOADER] = {"foreign-program", "has a dynamic loader that cannot take the agent"},
        [LP_PASSAGE_NO_ROOM] = {"no-room", "started under a limit on memory that leaves no room for the agent"},
        [LP_PASSAGE_PROTECTED] = {"protected-program", "lets nothing be loaded into it"},
    };
    static const struct lp_obstacle of_libc = {"foreign-program", "needs another C library than glibc 2.35 or later"};
    LP_VECTOR_PUSH(&catalog->unrecorded, {program->parent, lp_strings_intern(&catalog->strings, program->path)});
    struct lp_obstacle obstacle = program->has_unsupported_libc ? of_libc : find(program->path);
    if (!obstacle.code)
        obstacle = of_passage[program->passage];
    if (!obstacle.code && strcmp(lp_process_name(catalog, program->parent), "limpet") == 0)
        obstacle = (struct lp_obstacle){"unrecorded-program", "was started by another limpet"};
    if (!obstacle.code && program->lacks_agent)
        obstacle = (struct lp_obstacle){"unrecorded-program",
                                        "was started behind limpet's hooks, without LD_PRELOAD in its environment,"};
    if (obstacle.code)
        lp_catalog_warn(catalog, program->parent, obstacle.code, "%s %s and was not recorded", name, obstacle.reason);
    else
        lp_catalog_warn(catalog, program->parent, "unrecorded-program",
                        "%s did not get as far as starting the agent%s, and was not recorded", name,
                        catalog->recording.is_attached ? " before the detach" : "");
}

void lp_expected_finish(struct lp_expected *expected, struct lp_catalog *catalog, lp_obstacle_finder *find_obstacle) {
    lp_expected_give_up(expected);
    LP_VECTOR_EACH (program, &expected->missed) {
        if (find_obstacle)
            warn(catalog, *program, find_obstacle);
        destroy(*program);
    }
    LP_VECTOR_DEINIT(&expected->missed);
    lp_map_deinit(&expected->arrival_of_pid);
    lp_map_deinit(&expected->process_of_pid);
    lp_map_deinit(&expected->unannounced);
}
