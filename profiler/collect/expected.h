/* Programs that were started and whose agent has not been heard from. Any that are left at the end went unrecorded.
 * Pids here are those that the processes themselves see. Ownership: a zeroed one is empty.
 * Context: the collector's thread. */
#pragma once

#include "profiler/event/catalog.h"
#include "wire/records.h"

struct lp_expected_program {
    uint32_t parent;
    enum lp_passage passage;
    char *path;
    uint32_t pid;
    bool has_unsupported_libc; /* its agent has said so */
    bool lacks_agent;          /* the kernel has told of it, and it never loaded that */
};

struct lp_expected {
    struct lp_map program_of_pid;
    struct lp_map arrival_of_pid; /* when the latest image began there */
    struct lp_map process_of_pid; /* that image's process, until it is announced */
    struct lp_map unannounced;    /* a set of processes */
    LP_VECTOR(struct lp_expected_program *) missed;
};

/* Why a program cannot be recorded. Both are static text; the reason follows the program's name. */
struct lp_obstacle {
    const char *code, *reason;
};

/* Gives a NULL code if nothing is known to be in the way. */
typedef struct lp_obstacle lp_obstacle_finder(const char *program);

/* `ticks` is a time before the new image can have begun. The path is copied. */
void lp_expected_add(struct lp_expected *expected, uint32_t pid, uint64_t ticks, struct lp_expected_program program);
void lp_expected_cancel(struct lp_expected *expected, uint32_t pid);

/* An image has begun after exec, and will be `process` unless that is 0. Returns the process that announced it, or 0.
 */
uint32_t lp_expected_arrive(struct lp_expected *expected, uint32_t pid, uint64_t ticks, uint32_t process);

static inline bool lp_expected_was_unannounced(const struct lp_expected *expected, uint32_t process) {
    return lp_map_get(&expected->unannounced, process);
}

/* A program that is known to be unrecorded. The path is copied. */
void lp_expected_add_missed(struct lp_expected *expected, struct lp_expected_program program);

/* Moves those that are still expected to `missed`. */
void lp_expected_give_up(struct lp_expected *expected);

/* Warns of the programs that never came, unless `find_obstacle` is NULL, and leaves `expected` empty. */
void lp_expected_finish(struct lp_expected *expected, struct lp_catalog *catalog, lp_obstacle_finder *find_obstacle);
