/* Holds each test to each gate, and finds the lines that are to blame. */
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/units.h"
#include "profiler/check/verdict.h"

static struct lp_offence *add_offence(struct lp_result *result, struct lp_offence offence) {
    LP_VECTOR_PUSH(&result->offences, offence);
    return &result->offences.items[result->offences.count - 1];
}

static const char *zone_name(const struct lp_verdict *verdict, uint32_t zone) {
    return lp_catalog_text(verdict->suite->catalog, verdict->suite->catalog->zones.items[zone].name);
}

static void need_names(const struct lp_verdict *verdict) {
    verdict->names.find(verdict->names.context);
}

/* An unrolled loop gives one line many stacks. The first that is asked about stands for all that read the same. */
static uint32_t stack_in_source(struct lp_verdict *verdict, uint32_t stack) {
    uint64_t hash = 0;
    need_names(verdict);
    struct lp_stack_cursor cursor = lp_stack_cursor(verdict->suite->catalog, stack);
    for (const struct lp_location *location; (location = lp_stack_next(&cursor));)
        hash = XXH3_64bits_withSeed(location, sizeof *location, hash);
    if (!lp_map_get(&verdict->stack_of_source, hash))
        lp_map_put(&verdict->stack_of_source, hash, (uint64_t)stack + 1);
    return (uint32_t)(lp_map_get(&verdict->stack_of_source, hash) - 1);
}

/* A block that is lost directly, and all that only it leads to. */
struct loss {
    uint32_t test, stack;
    uint64_t blocks, bytes, indirect_bytes;
};

typedef LP_VECTOR(struct loss) loss_list;

static int compare_losses(const void *a, const void *b) {
    const struct loss *first = a, *second = b;
    int order = LP_COMPARE(second->bytes, first->bytes);
    return order ? order : LP_COMPARE(first->stack, second->stack);
}

static loss_list gather_losses(struct lp_verdict *verdict) {
    loss_list losses = {0};
    struct lp_map place_of_loss = {0};
    LP_VECTOR_EACH (leak, &verdict->suite->leaks.list) {
        need_names(verdict);
        if (lp_suppressions_excuse(&verdict->gates->suppressions, verdict->suite->catalog, leak))
            continue;
        uint32_t stack = stack_in_source(verdict, leak->leader ? leak->leader - 1 : leak->stack);
        uint64_t place = lp_map_get(&place_of_loss, lp_pair(leak->owner, stack));
        if (!place) {
            LP_VECTOR_PUSH(&losses, {leak->owner, stack});
            lp_map_put(&place_of_loss, lp_pair(leak->owner, stack), place = losses.count);
        }
        losses.items[place - 1].blocks += leak->blocks;
        losses.items[place - 1].bytes += leak->bytes;
        losses.items[place - 1].indirect_bytes += leak->leader ? leak->bytes : 0;
    }
    lp_map_deinit(&place_of_loss);
    LP_VECTOR_SORT(&losses, compare_losses);
    return losses;
}

static char *describe_loss(const char *verb, struct loss loss) {
    return lp_format("%s%s in %s block%s%s%s%s", verb, lp_show_bytes(loss.bytes).text, lp_show_count(loss.blocks).text,
                     lp_plural(loss.blocks, "s"), loss.indirect_bytes ? " (" : "",
                     loss.indirect_bytes ? lp_show_bytes(loss.indirect_bytes).text : "",
                     loss.indirect_bytes ? " held only by lost blocks)" : "");
}

/* pre: no result has an offence yet. */
static void judge_leaks(struct lp_verdict *verdict) {
    loss_list losses = gather_losses(verdict);
    LP_VECTOR_EACH (loss, &losses) {
        struct lp_result *result = lp_result_of(verdict, loss->test);
        result->leaked_blocks += loss->blocks;
        result->leaked_bytes += loss->bytes;
        if (!verdict->gates->forbids_leaks)
            continue;
        if (result->offences.count == 0)
            add_offence(result, (struct lp_offence){"no-leaks"});
        LP_VECTOR_PUSH(&result->offences.items->culprits,
                       {describe_loss("", *loss), loss->stack, .amount = loss->bytes});
    }
    LP_VECTOR_EACH (result, &verdict->results) {
        LP_VECTOR_EACH (offence, &result->offences) {
            offence->amount = result->leaked_bytes;
            offence->message =
                describe_loss("leaks ", (struct loss){.blocks = result->leaked_blocks, result->leaked_bytes});
        }
    }
    LP_VECTOR_DEINIT(&losses);
}

/* Rounded figures would hide an offence by a few bytes or nanoseconds. */
static struct lp_shown show(enum lp_quantity quantity, uint64_t amount, bool is_exact) {
    if (quantity != LP_QUANTITY_ALLOCATIONS && !is_exact)
        return quantity == LP_QUANTITY_TIME ? lp_show_time(amount) : lp_show_bytes(amount);
    static const char *const units[] = {"", " B", " ns"};
    struct lp_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.26s%s", lp_show_count(amount).text, units[quantity]);
    return shown;
}

static char *describe_amount(enum lp_quantity quantity, uint64_t amount, bool is_exact, const char *zone) {
    struct lp_shown shown = show(quantity, amount, is_exact);
    return quantity == LP_QUANTITY_TIME         ? lp_format("a call of %s took %s", zone, shown.text)
           : quantity == LP_QUANTITY_PEAK_BYTES ? lp_format("%s at the peak", shown.text)
                                                : lp_format("%s allocation%s", shown.text, lp_plural(amount, "s"));
}

static char *describe_excess(const struct lp_limit *limit, const struct lp_offence *offence) {
    enum lp_quantity quantity = limit->quantity;
    bool is_exact =
        strcmp(show(quantity, offence->amount, false).text, show(quantity, offence->limit, false).text) == 0;
    char *what = describe_amount(quantity, offence->amount, is_exact, offence->zone);
    char *basis = limit->kind == LP_LIMIT_ABSOLUTE
                      ? lp_strdup("")
                      : lp_format(" (baseline %s %s)", show(quantity, offence->baseline, is_exact).text, limit->text);
    char *message = lp_format("%s, over the limit of %s%s", what, show(quantity, offence->limit, is_exact).text, basis);
    free(basis);
    free(what);
    return message;
}

/* Returns the offence, or NULL. `compared` counts the figures that there was a limit for. */
static struct lp_offence *hold_to(struct lp_verdict *verdict, struct lp_result *result, const struct lp_limit *limit,
                                  uint64_t amount, const char *zone, size_t *compared) {
    static const char *const gates[] = {"max-allocations", "max-peak", "max-zone-time"};
    struct lp_offence offence = {gates[limit->quantity], zone, .amount = amount};
    struct lp_figure_range range;
    offence.has_baseline = lp_baseline_figure(verdict->baseline, result->test->name, limit->quantity, zone, &range);
    offence.baseline = range.most;
    if (limit->kind != LP_LIMIT_ABSOLUTE && !offence.has_baseline) {
        if (verdict->baseline->tests && !result->is_new)
            lp_texts_add(&verdict->notes, "the baseline has no figure for %s%s%s, so --%s leaves it out",
                         zone ? zone : "", zone ? " in " : "", result->test->name, offence.gate);
        return NULL;
    }
    ++*compared;
    offence.limit = lp_limit_value(limit, offence.baseline);
    uint64_t briefest = verdict->suite->catalog->recording.min_zone;
    if (zone && offence.limit < briefest && amount <= offence.limit)
        lp_texts_add(&result->doubts, "the limit for %s is below the capture's --min-zone of %s", zone,
                     lp_show_time(briefest).text);
    if (amount <= offence.limit && amount > lp_limit_value(limit, range.least))
        lp_texts_add(&result->doubts,
                     "it is within --%s by only some of the baseline's entries, which cannot be told apart once "
                     "their secrets are masked; give each test another argument, or run them in turn, and save the "
                     "baseline again",
                     offence.gate);
    if (amount <= offence.limit)
        return NULL;
    need_names(verdict);
    offence.message = describe_excess(limit, &offence);
    return add_offence(result, offence);
}

struct suspect {
    struct lp_line_share line;
    const char *function;
    uint64_t growth; /* of its function */
};

typedef LP_VECTOR(struct suspect) suspect_list;

static int compare_suspects(const void *a, const void *b) {
    const struct suspect *first = a, *second = b;
    int order = LP_COMPARE(second->growth, first->growth);
    order = order ? order : LP_COMPARE(second->line.amount, first->line.amount);
    return order ? order : strcmp(first->function, second->function);
}

static bool take_away(lp_amounts *amounts, uint64_t amount) {
    LP_VECTOR_EACH (each, amounts) {
        if (*each == amount) {
            *each = amounts->items[--amounts->count];
            return true;
        }
    }
    return false;
}

/* Lines move, so one counts as unchanged if its function had a line with the same figure. */
static suspect_list find_grown(const struct lp_verdict *verdict, const struct lp_test *test, enum lp_quantity quantity,
                               const lp_shares *shares) {
    suspect_list suspects = {0};
    LP_VECTOR_EACH (share, shares) {
        lp_amounts old_lines = {0};
        uint64_t old = lp_baseline_share(verdict->baseline, test->name, quantity, share->function, &old_lines);
        LP_VECTOR_EACH (line, &share->lines)
            if (share->amount > old && !take_away(&old_lines, line->amount))
                LP_VECTOR_PUSH(&suspects, {*line, share->function, share->amount - old});
        LP_VECTOR_DEINIT(&old_lines);
    }
    return suspects;
}

/* Blames what has grown or, where that is not known, what is heaviest. */
static void blame(struct lp_verdict *verdict, const struct lp_test *test, const struct lp_limit *limit,
                  struct lp_offence *offence) {
    lp_shares shares = lp_shares_of(&verdict->sites, &test->stacks[limit->quantity]);
    bool knows_growth = limit->kind != LP_LIMIT_ABSOLUTE && lp_baseline_has(verdict->baseline, test->name) &&
                        lp_baseline_candidates(verdict->baseline, test->name) <= 1;
    suspect_list suspects = knows_growth ? find_grown(verdict, test, limit->quantity, &shares) : (suspect_list){0};
    bool has_grown = suspects.count > 0;
    LP_VECTOR_EACH (share, &shares)
        for (size_t i = 0; i < share->lines.count && !has_grown; i++)
            LP_VECTOR_PUSH(&suspects, {share->lines.items[i], share->function});
    LP_VECTOR_SORT(&suspects, compare_suspects);
    LP_VECTOR_EACH (suspect, &suspects) {
        char *amount = describe_amount(limit->quantity, suspect->line.amount, false, NULL);
        char *what = has_grown ? lp_format("%s; this function is up by %s", amount,
                                           show(limit->quantity, suspect->growth, false).text)
                               : lp_strdup(amount);
        LP_VECTOR_PUSH(&offence->culprits, {what, suspect->line.heaviest.stack, .amount = suspect->line.amount});
        free(amount);
    }
    LP_VECTOR_DEINIT(&suspects);
    lp_shares_deinit(&shares);
}

/* One test by itself may be new, but a whole suite that the baseline does not know has not been judged. */
static bool went_unjudged(const struct lp_verdict *verdict, size_t candidates, size_t compared) {
    return verdict->baseline->tests && !verdict->is_partial && candidates > 0 && compared == 0;
}

static void judge_heap(struct lp_verdict *verdict, const struct lp_limit *limit) {
    size_t candidates = 0, compared = 0;
    LP_VECTOR_EACH (result, &verdict->results) {
        if (result->test->is_split)
            continue;
        candidates++;
        struct lp_offence *offence =
            hold_to(verdict, result, limit, result->test->figures[limit->quantity], NULL, &compared);
        if (offence)
            blame(verdict, result->test, limit, offence);
    }
    if (went_unjudged(verdict, candidates, compared))
        lp_texts_add(&verdict->doubts, "none of the tests that ran is in the baseline; save it again");
}

static void judge_time(struct lp_verdict *verdict, const struct lp_zone_gate *gate) {
    const struct lp_catalog *catalog = verdict->suite->catalog;
    size_t candidates = 0, compared = 0;
    LP_VECTOR_EACH (result, &verdict->results) {
        LP_VECTOR_EACH (call, &result->test->longest_calls) {
            if (!lp_gate_has_zone(verdict->gates, gate, catalog, call->zone))
                continue;
            candidates++;
            struct lp_offence *offence =
                hold_to(verdict, result, &gate->limit, call->amount, zone_name(verdict, call->zone), &compared);
            if (offence)
                LP_VECTOR_PUSH(&offence->culprits, {lp_strdup("the longest call"), call->stack,
                                                    catalog->zones.items[call->zone].entry, call->amount});
        }
    }
    if (went_unjudged(verdict, candidates, compared))
        lp_texts_add(&verdict->doubts, "%s: the baseline has no such time; save it with this option", gate->label);
}

static int compare_forbidden(const void *a, const void *b) {
    const struct lp_stack_amount *first = a, *second = b;
    int order = LP_COMPARE(first->zone, second->zone);
    order = order ? order : LP_COMPARE(second->amount, first->amount);
    return order ? order : LP_COMPARE(first->stack, second->stack);
}

static void judge_forbidden(struct lp_verdict *verdict, struct lp_result *result) {
    lp_stack_amounts places = {0};
    struct lp_map place_of_key = {0};
    LP_VECTOR_EACH (each, &result->test->forbidden_allocations)
        lp_stack_amounts_add(&places, &place_of_key,
                             (struct lp_stack_amount){stack_in_source(verdict, each->stack), each->zone, each->amount});
    LP_VECTOR_SORT(&places, compare_forbidden);
    for (size_t i = 0; i < places.count;) {
        uint32_t zone = places.items[i].zone;
        struct lp_offence offence = {"no-allocations-in", zone_name(verdict, zone)};
        for (; i < places.count && places.items[i].zone == zone; i++) {
            struct lp_stack_amount place = places.items[i];
            char *what = describe_amount(LP_QUANTITY_ALLOCATIONS, place.amount, true, NULL);
            LP_VECTOR_PUSH(&offence.culprits, {what, place.stack, .amount = place.amount});
            offence.amount += place.amount;
        }
        offence.message = lp_format("%s allocation%s in %s, which must make none", lp_show_count(offence.amount).text,
                                    lp_plural(offence.amount, "s"), offence.zone);
        add_offence(result, offence);
    }
    LP_VECTOR_DEINIT(&places);
    lp_map_deinit(&place_of_key);
}

void lp_find_offences(struct lp_verdict *verdict) {
    judge_leaks(verdict);
    LP_VECTOR_EACH (limit, &verdict->gates->heap_limits)
        judge_heap(verdict, limit);
    LP_VECTOR_EACH (gate, &verdict->gates->zones)
        if (gate->role == LP_ZONE_IS_TIMED)
            judge_time(verdict, gate);
    LP_VECTOR_EACH (result, &verdict->results)
        judge_forbidden(verdict, result);
}
