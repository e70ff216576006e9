/* A capture as tests. A test is the topmost process that is judged, with its judged descendants; or a zone in those.
 * Ownership: borrows the catalog, which may grow, and the selection. Context: the source's thread. */
#pragma once

#include "profiler/analysis/leaks.h"
#include "profiler/analysis/selection.h"
#include "profiler/check/gates.h"
#include "profiler/check/test_name.h"

struct lp_stack_amount {
    uint32_t stack;
    uint32_t zone; /* for a call; for allocations where none may be, the function's name, as a string */
    uint64_t amount;
};

typedef LP_VECTOR(struct lp_stack_amount) lp_stack_amounts;

/* `places` finds them in the list. A new one is zeroed. */
static inline struct lp_stack_amount *lp_stack_amount_at(lp_stack_amounts *list, struct lp_map *places, uint64_t key) {
    uint64_t place = lp_map_get(places, key);
    if (!place) {
        LP_VECTOR_EXTEND(list, list->count + 1);
        lp_map_put(places, key, place = list->count);
    }
    return &list->items[place - 1];
}

/* Adds up by stack and zone. */
static inline void lp_stack_amounts_add(lp_stack_amounts *list, struct lp_map *places, struct lp_stack_amount more) {
    struct lp_stack_amount *sum = lp_stack_amount_at(list, places, lp_pair(more.zone, more.stack));
    *sum = (struct lp_stack_amount){more.stack, more.zone, sum->amount + more.amount};
}

struct lp_test {
    char *name;                  /* after lp_suite_finish() */
    char *harness_name;          /* the same; or NULL */
    struct lp_naming naming;     /* that gave the first */
    size_t namesakes;            /* how many others have this name, with a number */
    bool is_masked;              /* its command has a secret; not set for a zone */
    size_t start_order;          /* from 1, among masked namesakes that ran one after another; otherwise 0 */
    uint32_t process;            /* the topmost */
    uint32_t whole;              /* the test that its processes are, which for a zone is another */
    uint32_t zone;               /* or 0 */
    bool is_split;               /* its zones are the tests, and the heap's limits are only for those */
    uint64_t time;               /* in its zone */
    bool lacks_heap, lacks_scan; /* one of its processes does; not set for a zone */

    uint64_t figures[LP_HEAP_QUANTITIES];
    uint64_t peak_with_mappings;                 /* of the heap and the pool mmap together; not set for a zone */
    lp_stack_amounts stacks[LP_HEAP_QUANTITIES]; /* that add up to the figures; one may come twice */
    lp_stack_amounts longest_calls, forbidden_allocations;
    lp_stack_amounts other_allocations; /* if some are forbidden: those made outside any such zone */
    struct lp_map place_of_call, place_of_forbidden, place_of_other; /* plus one */
};

struct lp_member {
    uint32_t test; /* that it or an ancestor is part of, or 0 */
    bool is_judged, is_decided;
};

/* For each capture, a process that is judged although it is a tool, or 0. */
typedef LP_VECTOR(uint32_t) lp_chosen_tools;

struct lp_suite {
    const struct lp_catalog *catalog;
    const struct lp_selection *selection;
    const lp_chosen_tools *chosen_tools; /* borrowed, or NULL */
    LP_VECTOR(struct lp_test) tests;     /* from 1 */
    LP_VECTOR(struct lp_member) members; /* by process */
    struct lp_leaks leaks;               /* by test */
    LP_VECTOR(bool) zone_has_run;        /* in a judged process */
    struct lp_map test_of_zone;
    struct {
        const char *const *words;
        size_t count;
    } command; /* borrowed: the one that limpet has just run, if any, with its secrets */
};

void lp_suite_init(struct lp_suite *suite, const struct lp_catalog *catalog, const struct lp_selection *selection);
void lp_suite_deinit(struct lp_suite *suite);

/* Decides on the process at the first call. pre: its command and those of its ancestors are known. */
struct lp_member lp_suite_member(struct lp_suite *suite, uint32_t process);

/* The test that a zone is within `whole`. Pointers to tests do not survive this call, or the one above. */
uint32_t lp_suite_zone_test(struct lp_suite *suite, uint32_t whole, uint32_t zone);

/* Whether this program would have been judged, had it been recorded. */
bool lp_suite_wants(struct lp_suite *suite, const struct lp_unrecorded_program *program);

/* The last program under the pid that limpet started, or 0. Of several captures, the first whose program did not
 * succeed. */
uint32_t lp_root_process(const struct lp_catalog *catalog);

/* With nothing else to judge in a capture, the user means its program, unless that is a shell or a harness, or has
 * started another program. False if no capture has such a program. pre: the suite is finished, and `ret` is empty. */
bool lp_suite_last_resorts(const struct lp_suite *suite, lp_chosen_tools *ret);

/* Decides on the processes that had no event, and names the tests. Those with the same command are numbered, from the
 * one with the most allocations, or from the first to start if it is masked. pre: every process has ended. */
void lp_suite_finish(struct lp_suite *suite);
