#include "profiler/analysis/diff/pairing.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* Neighbours in a sorted list. */
struct run {
    const struct lp_ledger_entry *first;
    size_t count;
};

typedef int comparison(const struct lp_ledger_entry *a, const struct lp_ledger_entry *b);

static int by_name(const struct lp_ledger_entry *a, const struct lp_ledger_entry *b) {
    int order = strcmp(a->name, b->name);
    return order ? order : LP_COMPARE(a->kind, b->kind);
}

/* Modules that only one capture has come first. */
static int by_function(const struct lp_ledger_entry *a, const struct lp_ledger_entry *b) {
    int order = by_name(a, b);
    order = order ? order : LP_COMPARE(a->shares_module, b->shares_module);
    return order ? order : strcmp(lp_path_name(a->module), lp_path_name(b->module));
}

static int by_line(const struct lp_ledger_entry *a, const struct lp_ledger_entry *b) {
    int order = strcmp(lp_path_name(a->file), lp_path_name(b->file));
    return order ? order : LP_COMPARE(a->line, b->line);
}

static int by_figures(const struct lp_ledger_entry *a, const struct lp_ledger_entry *b) {
    return memcmp(&a->figures, &b->figures, sizeof a->figures);
}

static int by_line_and_figures(const struct lp_ledger_entry *a, const struct lp_ledger_entry *b) {
    int order = by_line(a, b);
    return order ? order : by_figures(a, b);
}

static int by_nothing(const struct lp_ledger_entry *a, const struct lp_ledger_entry *b) {
    (void)a, (void)b;
    return 0;
}

static int compare_entries(const void *a, const void *b) {
    int order = by_function(a, b);
    return order ? order : by_line(a, b);
}

/* Takes from the front of `rest` all that equals `model`. */
static struct run take_equal(struct run *rest, const struct lp_ledger_entry *model, comparison *compare) {
    struct run taken = {rest->first, 0};
    for (; rest->count > 0 && compare(rest->first, model) == 0; rest->first++, rest->count--)
        taken.count++;
    return taken;
}

/* Takes from both sides whatever comes next in order. False if nothing is left. */
static bool take_next(struct run rest[LP_SIDES], comparison *compare, struct run ret[LP_SIDES]) {
    if (rest[LP_BEFORE].count == 0 && rest[LP_AFTER].count == 0)
        return false;
    bool is_old = rest[LP_AFTER].count == 0 ||
                  (rest[LP_BEFORE].count && compare(rest[LP_BEFORE].first, rest[LP_AFTER].first) < 0);
    const struct lp_ledger_entry *model = rest[is_old ? LP_BEFORE : LP_AFTER].first;
    for (size_t side = 0; side < LP_SIDES; side++)
        ret[side] = take_equal(&rest[side], model, compare);
    return true;
}

/* Pairs, in order, the equal entries that are still free. */
static void pair_equal(lp_pairings *pairings, const struct run runs[LP_SIDES], bool *is_taken[LP_SIDES],
                       comparison *compare) {
    for (size_t i = 0; i < runs[LP_BEFORE].count; i++) {
        for (size_t j = 0; j < runs[LP_AFTER].count && !is_taken[LP_BEFORE][i]; j++) {
            if (is_taken[LP_AFTER][j] || compare(&runs[LP_BEFORE].first[i], &runs[LP_AFTER].first[j]) != 0)
                continue;
            is_taken[LP_BEFORE][i] = is_taken[LP_AFTER][j] = true;
            LP_VECTOR_PUSH(pairings, {{&runs[LP_BEFORE].first[i], &runs[LP_AFTER].first[j]}});
        }
    }
}

/* The runs are one function's sites, or the one entry of anything else. */
static void pair_sites(lp_pairings *pairings, const struct run runs[LP_SIDES]) {
    bool *is_taken[LP_SIDES];
    for (size_t side = 0; side < LP_SIDES; side++)
        is_taken[side] = lp_allocate(runs[side].count + 1, sizeof(bool));
    const struct lp_ledger_entry *before = runs[LP_BEFORE].count ? runs[LP_BEFORE].first : NULL;
    if (before && runs[LP_AFTER].count && before->shares_build && before->line && runs[LP_AFTER].first->line) {
        pair_equal(pairings, runs, is_taken, by_line); /* no line can have moved */
    } else if (runs[LP_BEFORE].count == runs[LP_AFTER].count) {
        pair_equal(pairings, runs, is_taken, by_nothing);
    } else {
        /* A site that was added pushes those below it to other lines, but leaves their figures alone. */
        pair_equal(pairings, runs, is_taken, by_line_and_figures);
        pair_equal(pairings, runs, is_taken, by_figures);
        pair_equal(pairings, runs, is_taken, by_line);
    }
    for (size_t side = 0; side < LP_SIDES; side++) {
        for (size_t i = 0; i < runs[side].count; i++) {
            struct lp_pairing alone = {0};
            alone.sides[side] = &runs[side].first[i];
            if (!is_taken[side][i])
                LP_VECTOR_PUSH(pairings, alone);
        }
        free(is_taken[side]);
    }
}

/* If each capture has the name in just one module that the other lacks, that module was renamed: app-old and app-new,
 * or libfoo.so.1.2 and libfoo.so.1.3. */
static void pair_renamed(lp_pairings *pairings, struct run namesakes[LP_SIDES]) {
    struct run rest[LP_SIDES], functions[LP_SIDES];
    for (size_t side = 0; side < LP_SIDES; side++) {
        rest[side] = namesakes[side];
        if (rest[side].count == 0 || rest[side].first->shares_module)
            return;
        functions[side] = take_equal(&rest[side], rest[side].first, by_function);
        if (rest[side].count > 0 && !rest[side].first->shares_module)
            return;
    }
    pair_sites(pairings, functions);
    memcpy(namesakes, rest, sizeof rest);
}

lp_pairings lp_pair_entries(lp_ledger_entries *before, lp_ledger_entries *after) {
    LP_VECTOR_SORT(before, compare_entries);
    LP_VECTOR_SORT(after, compare_entries);
    lp_pairings pairings = {0};
    struct run rest[LP_SIDES] = {{before->items, before->count}, {after->items, after->count}};
    struct run namesakes[LP_SIDES], functions[LP_SIDES];
    while (take_next(rest, by_name, namesakes)) {
        pair_renamed(&pairings, namesakes);
        while (take_next(namesakes, by_function, functions))
            pair_sites(&pairings, functions);
    }
    return pairings;
}
