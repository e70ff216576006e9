/* Holds each test to --no-leaks or --no-new-leaks. */
#include <string.h>

#include "base/memory.h"
#include "profiler/check/verdict.h"

static int compare_by_signature(const void *a, const void *b) {
    const struct lp_loss *first = a, *second = b;
    int order = LP_COMPARE(first->test, second->test);
    order = order ? order : strcmp(first->signature, second->signature);
    order = order ? order : LP_COMPARE(second->blame.amount, first->blame.amount);
    return order ? order : LP_COMPARE(second->blame.blocks, first->blame.blocks);
}

static int compare_culprits(const void *a, const void *b) {
    const struct lp_culprit *first = a, *second = b;
    int order = LP_COMPARE(second->blame.amount, first->blame.amount);
    return order ? order : LP_COMPARE(first->stack, second->stack);
}

static void gather_losses(struct lp_verdict *verdict) {
    lp_losses *losses = &verdict->losses;
    struct lp_map index_of_loss = {0}; /* plus one */
    LP_VECTOR_EACH (leak, &verdict->suite->leaks.list) {
        lp_verdict_need_names(verdict);
        if (lp_suppressions_excuse(&verdict->gates->suppressions, verdict->suite->catalog, leak))
            continue;
        uint32_t stack = lp_stack_in_source(verdict, leak->leader ? leak->leader - 1 : leak->stack);
        uint64_t index = lp_map_get(&index_of_loss, lp_pair(leak->owner, stack));
        if (!index) {
            LP_VECTOR_PUSH(losses, {leak->owner, stack, lp_leak_signature(&verdict->sites, stack)});
            lp_map_put(&index_of_loss, lp_pair(leak->owner, stack), index = losses->count);
        }
        struct lp_blame blame = {leak->bytes, .blocks = leak->blocks, .indirect_bytes = leak->leader ? leak->bytes : 0};
        lp_blame_add(LP_GATE_NO_LEAKS, &losses->items[index - 1].blame, &blame);
        lp_result_of(verdict, leak->owner)->leaked_blocks += leak->blocks;
        lp_result_of(verdict, leak->owner)->leaked_bytes += leak->bytes;
    }
    lp_map_deinit(&index_of_loss);
    LP_VECTOR_SORT(losses, compare_by_signature);
}

/* A run of the verdict's losses. */
struct loss_span {
    struct lp_loss *items;
    size_t count;
};

static struct lp_blame sum_of(struct loss_span losses) {
    struct lp_blame sum = {0};
    LP_VECTOR_EACH (loss, &losses)
        lp_blame_add(LP_GATE_NO_LEAKS, &sum, &loss->blame);
    return sum;
}

static void add_offence(struct lp_result *result, enum lp_gate_kind gate, struct loss_span losses) {
    struct lp_blame sum = sum_of(losses);
    struct lp_offence offence = {gate, .amount = sum.amount, .limit = sum.known_bytes, .baseline = sum.known_bytes,
                                 .has_baseline = gate == LP_GATE_NO_NEW_LEAKS};
    LP_VECTOR_EACH (loss, &losses)
        LP_VECTOR_PUSH(&offence.culprits, {loss->stack, .blame = loss->blame});
    LP_VECTOR_SORT(&offence.culprits, compare_culprits);
    sum.indirect_bytes = 0;
    offence.message = lp_offence_text(&offence, &sum);
    LP_VECTOR_PUSH(&result->offences, offence);
}

static bool take_away(lp_known_leaks *known, const struct lp_blame *blame) {
    LP_VECTOR_EACH (each, known) {
        if (each->blocks == blame->blocks && each->bytes == blame->amount) {
            *each = known->items[--known->count];
            return true;
        }
    }
    return false;
}

/* The totals of one signature decide. Lines move, so one counts as unchanged if the baseline has its figures. */
static void add_grown(struct loss_span losses, lp_known_leaks *known, lp_losses *grown) {
    struct lp_blame now = sum_of(losses);
    struct lp_known_leak before = lp_sum_of_leaks(known);
    if (now.blocks <= before.blocks && now.amount <= before.bytes)
        return;
    size_t first = grown->count;
    LP_VECTOR_EACH (loss, &losses)
        if (!take_away(known, &loss->blame))
            LP_VECTOR_PUSH(grown, *loss);
    if (grown->count > first) {
        grown->items[first].blame.known_blocks = lp_sum_of_leaks(known).blocks;
        grown->items[first].blame.known_bytes = lp_sum_of_leaks(known).bytes;
    }
}

/* The result borrows the signatures. */
static lp_losses find_new(struct lp_baseline_entry entry, struct loss_span losses) {
    lp_losses grown = {0};
    for (size_t start = 0, end = 0; start < losses.count; start = end) {
        const char *signature = losses.items[start].signature;
        while (end < losses.count && strcmp(losses.items[end].signature, signature) == 0)
            end++;
        lp_known_leaks known = lp_baseline_leaks(entry, signature);
        add_grown((struct loss_span){losses.items + start, end - start}, &known, &grown);
        LP_VECTOR_DEINIT(&known);
    }
    return grown;
}

/* Where several entries may be the test's, the one that excuses most is shown. */
static void hold_to_baseline(struct lp_verdict *verdict, struct lp_result *result, struct loss_span losses) {
    const char *name = result->test->name;
    size_t count = LP_MAX(lp_baseline_candidates(verdict->baseline, name), 1), exceeded = 0;
    lp_losses fewest = {0};
    for (size_t i = 0; i < count; i++) {
        struct lp_baseline_entry entry = lp_baseline_entry(verdict->baseline, name, i);
        if (entry.fields && !lp_baseline_has_leaks(entry))
            lp_texts_add(&verdict->doubts, "the baseline was saved without leaks, so it does not tell which are new; "
                                           "save it again with --no-new-leaks, and without --baseline");
        lp_losses grown = find_new(entry, losses);
        exceeded += grown.count > 0;
        if (i == 0 || grown.count < fewest.count) {
            LP_VECTOR_DEINIT(&fewest);
            fewest = grown;
        } else {
            LP_VECTOR_DEINIT(&grown);
        }
    }
    if (exceeded == count)
        add_offence(result, LP_GATE_NO_NEW_LEAKS, (struct loss_span){fewest.items, fewest.count});
    else if (exceeded > 0)
        lp_texts_add(
            &result->doubts,
            "its leaks are in only some of the baseline's entries that fit it; name each test by LIMPET_TEST, and save the baseline again");
    LP_VECTOR_DEINIT(&fewest);
}

static bool leaks_less(const struct lp_verdict *verdict, const struct lp_result *result) {
    const struct lp_test *test = result->test;
    if (verdict->suite->tests.items[test->whole].lacks_scan || !verdict->suite->catalog->recording.scans_leaks ||
        lp_baseline_candidates(verdict->baseline, test->name) > 1)
        return false;
    return result->leaked_blocks < lp_baseline_total_leaks(lp_baseline_entry(verdict->baseline, test->name, 0)).blocks;
}

static void note_known_leaks(struct lp_verdict *verdict) {
    size_t leaking = 0, improved = 0;
    LP_VECTOR_EACH (result, &verdict->results) {
        if (lp_result_outcome(result) == LP_PASSED) {
            leaking += result->leaked_blocks > 0;
            improved += leaks_less(verdict, result);
        }
    }
    if (leaking > 0)
        lp_texts_add(&verdict->notes, "the leaks of %zu test%s are already in the baseline", leaking,
                     lp_plural(leaking, "s"));
    if (improved > 0 && !verdict->saves_baseline)
        lp_texts_add(&verdict->notes, "leaks of %zu test%s are fixed; save the baseline again, so that they stay fixed",
                     improved, lp_plural(improved, "s"));
}

void lp_judge_leaks(struct lp_verdict *verdict) {
    const struct lp_gates *gates = verdict->gates;
    const lp_losses *losses = &verdict->losses;
    bool compares = gates->allows_known_leaks && verdict->baseline->tests;
    gather_losses(verdict);
    for (size_t start = 0, end = 0; start < losses->count; start = end) {
        uint32_t test = losses->items[start].test;
        while (end < losses->count && losses->items[end].test == test)
            end++;
        struct loss_span own = {losses->items + start, end - start};
        if (compares)
            hold_to_baseline(verdict, lp_result_of(verdict, test), own);
        else if (gates->forbids_leaks && !gates->allows_known_leaks)
            add_offence(lp_result_of(verdict, test), LP_GATE_NO_LEAKS, own);
    }
    if (compares)
        note_known_leaks(verdict);
}
