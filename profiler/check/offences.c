/* Holds each test to each gate but those on leaks, and finds the lines that are to blame. */
#include <string.h>
#include <xxhash.h>

#include "base/json.h"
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

uint32_t lp_stack_in_source(struct lp_verdict *verdict, uint32_t stack) {
    uint64_t hash = 0;
    lp_verdict_need_names(verdict);
    struct lp_stack_cursor cursor = lp_stack_cursor(verdict->suite->catalog, stack);
    for (const struct lp_location *location; (location = lp_stack_next(&cursor));)
        hash = XXH3_64bits_withSeed(location, sizeof *location, hash);
    if (!lp_map_get(&verdict->stack_of_source, hash))
        lp_map_put(&verdict->stack_of_source, hash, (uint64_t)stack + 1);
    return (uint32_t)(lp_map_get(&verdict->stack_of_source, hash) - 1);
}

char *lp_offence_text(const struct lp_offence *offence, const struct lp_blame *blame) {
    char *amount = lp_blame_text(offence->gate, blame, "");
    bool is_new = offence->gate == LP_GATE_NO_NEW_LEAKS && !blame->known_blocks;
    char *text = lp_is_leak_gate(offence->gate) ? lp_format("leaks %s%s", amount, is_new ? ", not in the baseline" : "")
                                                : lp_format("%s in %s, which must make none", amount, offence->zone);
    free(amount);
    return text;
}

static char *describe_amount(enum lp_quantity quantity, uint64_t amount, bool is_exact, const char *zone) {
    struct lp_shown shown = lp_show_quantity(quantity, amount, is_exact);
    return quantity == LP_QUANTITY_TIME         ? lp_format("a call of %s took %s", zone, shown.text)
           : quantity == LP_QUANTITY_PEAK_BYTES ? lp_format("%s at the peak", shown.text)
                                                : lp_format("%s allocation%s", shown.text, lp_plural(amount, "s"));
}

static char *describe_excess(const struct lp_limit *limit, const struct lp_offence *offence) {
    enum lp_quantity quantity = limit->quantity;
    bool is_exact = strcmp(lp_show_quantity(quantity, offence->amount, false).text,
                           lp_show_quantity(quantity, offence->limit, false).text) == 0;
    char *what = describe_amount(quantity, offence->amount, is_exact, offence->zone);
    char *basis =
        limit->kind == LP_LIMIT_ABSOLUTE
            ? lp_strdup("")
            : lp_format(" (baseline %s %s)", lp_show_quantity(quantity, offence->baseline, is_exact).text, limit->text);
    char *message =
        lp_format("%s, over the limit of %s%s", what, lp_show_quantity(quantity, offence->limit, is_exact).text, basis);
    free(basis);
    free(what);
    return message;
}

/* Returns the offence, or NULL. `compared` counts the figures that there was a limit for. */
static struct lp_offence *hold_to(struct lp_verdict *verdict, struct lp_result *result, const struct lp_limit *limit,
                                  uint64_t amount, const char *zone, size_t *compared) {
    static const enum lp_gate_kind gates[] = {LP_GATE_MAX_ALLOCATIONS, LP_GATE_MAX_PEAK, LP_GATE_MAX_ZONE_TIME};
    struct lp_offence offence = {gates[limit->quantity], zone, .amount = amount};
    struct lp_figure_range range;
    offence.has_baseline = lp_baseline_figure(verdict->baseline, result->test->name, limit->quantity, zone, &range);
    offence.baseline = range.most;
    if (limit->kind != LP_LIMIT_ABSOLUTE && !offence.has_baseline) {
        if (verdict->baseline->tests && !result->is_new)
            lp_texts_add(&verdict->notes, "the baseline has no figure for %s%s%s, so --%s leaves it out",
                         zone ? zone : "", zone ? " in " : "", result->test->name, lp_gate_infos[offence.gate].option);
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
                     "it is within --%s by only some of the baseline's entries, which cannot be told apart; run "
                     "the whole suite, or name each test by LIMPET_TEST and save the baseline again",
                     lp_gate_infos[offence.gate].option);
    if (amount <= offence.limit)
        return NULL;
    lp_verdict_need_names(verdict);
    offence.message = describe_excess(limit, &offence);
    const char *whole = verdict->suite->tests.items[result->test->whole].name;
    const char *guess = json_object_get_string(json_object_object_get(verdict->baseline->guesses, whole));
    if (guess && limit->kind != LP_LIMIT_ABSOLUTE) {
        lp_texts_add(&result->doubts,
                     "%s, if it is the baseline's %s; if it is, name it by LIMPET_TEST or keep its arguments the same; "
                     "either way, save the baseline again, without --baseline",
                     offence.message, guess);
        free(offence.message);
        return NULL;
    }
    return add_offence(result, offence);
}

struct suspect {
    struct lp_line_share *line;
    const char *function;
    uint64_t growth; /* of its function */
};

typedef LP_VECTOR(struct suspect) suspect_list;

static int compare_suspects(const void *a, const void *b) {
    const struct suspect *first = a, *second = b;
    int order = LP_COMPARE(second->growth, first->growth);
    order = order ? order : LP_COMPARE(second->line->amount, first->line->amount);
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
                LP_VECTOR_PUSH(&suspects, {line, share->function, share->amount - old});
        LP_VECTOR_DEINIT(&old_lines);
    }
    return suspects;
}

/* An earlier limpet looked through fewer libraries, so its baseline may have a line's figures under a function that the
 * line calls. That line would seem to have grown. */
static bool has_other_sites(struct lp_verdict *verdict, const struct lp_test *test, enum lp_quantity quantity,
                            const lp_shares *shares) {
    struct lp_strings functions = {0};
    LP_VECTOR_EACH (share, shares)
        lp_strings_intern(&functions, share->function);
    bool has_one = false;
    LP_VECTOR_EACH (each, &test->stacks[quantity]) {
        const struct lp_location *end = lp_sites_find(&verdict->sites, each->stack).location;
        for (struct lp_site site = lp_innermost_site(verdict->sites.catalog, each->stack);
             site.location != end && !has_one; site = lp_calling_site(site)) {
            const char *function = lp_share_name(verdict->sites.catalog, site);
            has_one = !lp_strings_find(&functions, function) &&
                      lp_baseline_lists(verdict->baseline, test->name, quantity, function);
        }
    }
    lp_strings_deinit(&functions);
    return has_one;
}

/* Beside the worst line, another is a cause if its function's growth would fail the test too, or if it has much of the
 * whole. */
static bool is_minor(const struct suspect *suspect, size_t rank, const struct lp_offence *offence) {
    enum {
        CAUSES_MAX = 3
    };
    bool is_large = suspect->growth ? suspect->growth > offence->limit - offence->baseline
                                    : suspect->line->amount >= offence->amount / CAUSES_MAX;
    return rank > 0 && (rank >= CAUSES_MAX || !is_large);
}

/* Blames what has grown or, where that is not known, what is heaviest. */
static void blame(struct lp_verdict *verdict, const struct lp_test *test, const struct lp_limit *limit,
                  struct lp_offence *offence) {
    lp_shares shares = lp_shares_of(&verdict->sites, &test->stacks[limit->quantity]);
    bool knows_growth = limit->kind != LP_LIMIT_ABSOLUTE && lp_baseline_has(verdict->baseline, test->name) &&
                        lp_baseline_candidates(verdict->baseline, test->name) <= 1 &&
                        !has_other_sites(verdict, test, limit->quantity, &shares);
    suspect_list suspects = knows_growth ? find_grown(verdict, test, limit->quantity, &shares) : (suspect_list){0};
    bool has_grown = suspects.count > 0;
    LP_VECTOR_EACH (share, &shares)
        for (size_t i = 0; i < share->lines.count && !has_grown; i++)
            LP_VECTOR_PUSH(&suspects, {&share->lines.items[i], share->function});
    LP_VECTOR_SORT(&suspects, compare_suspects);
    LP_VECTOR_EACH (suspect, &suspects) {
        struct lp_line_share *line = suspect->line;
        LP_VECTOR_PUSH(&offence->culprits, {line->heaviest.stack, .blame = {line->amount, suspect->growth},
                                            line->stacks, is_minor(suspect, offence->culprits.count, offence)});
        line->stacks = (lp_stack_amounts){0};
    }
    LP_VECTOR_DEINIT(&suspects);
    lp_shares_deinit(&shares);
}

/* One test by itself may be new, but a whole suite that the baseline does not know has not been judged. */
static bool should_be_known(const struct lp_verdict *verdict, const struct lp_result *result) {
    return verdict->baseline->tests && !(verdict->is_partial && result->is_new);
}

/* As when it was saved with --zone, which gives the figures to its zones. */
static bool lacks_figures(const struct lp_verdict *verdict, const struct lp_result *result) {
    struct lp_figure_range range;
    for (enum lp_quantity quantity = 0; quantity < LP_QUANTITY_TIME; quantity++)
        if (lp_baseline_figure(verdict->baseline, result->test->name, quantity, NULL, &range))
            return false;
    return verdict->baseline->tests && !result->is_new;
}

/* The limit is on the heap alone, but to pass in silence would suggest that the test needs no more memory. */
static void warn_of_mappings(struct lp_verdict *verdict, const struct lp_limit *limit) {
    const struct lp_test *largest = NULL;
    size_t count = 0;
    LP_VECTOR_EACH (result, &verdict->results) {
        const struct lp_test *test = result->test;
        struct lp_figure_range range;
        bool has_figure = lp_baseline_figure(verdict->baseline, test->name, limit->quantity, NULL, &range);
        uint64_t most = lp_limit_value(limit, range.most);
        if (test->is_split || (limit->kind != LP_LIMIT_ABSOLUTE && !has_figure) ||
            test->figures[limit->quantity] > most || test->peak_with_mappings <= most)
            continue;
        count++;
        if (!largest || test->peak_with_mappings > largest->peak_with_mappings)
            largest = test;
    }
    if (!largest)
        return;
    char *others = count > 1 ? lp_format(", as would %zu other test%s", count - 1, lp_plural(count - 1, "s")) : NULL;
    lp_texts_add(
        &verdict->notes,
        "%s holds %s with its mappings, and so would be over --max-peak %s%s; that gate leaves out the pool mmap",
        largest->name, lp_show_bytes(largest->peak_with_mappings).text, limit->text, others ? others : "");
    verdict->has_urgent_note = true;
    free(others);
}

static void judge_heap(struct lp_verdict *verdict, const struct lp_limit *limit) {
    size_t candidates = 0, compared = 0;
    LP_VECTOR_EACH (result, &verdict->results) {
        if (result->test->is_split)
            continue;
        if (limit->kind != LP_LIMIT_ABSOLUTE && lacks_figures(verdict, result)) {
            lp_texts_add(&result->doubts,
                         "its entry in the baseline has no figures; give the same --zone as when saving");
            continue;
        }
        candidates += should_be_known(verdict, result);
        struct lp_offence *offence =
            hold_to(verdict, result, limit, result->test->figures[limit->quantity], NULL, &compared);
        if (offence)
            blame(verdict, result->test, limit, offence);
    }
    if (candidates > 0 && compared == 0)
        lp_texts_add(&verdict->doubts, "none of the tests that ran is in the baseline; save it again");
    if (limit->quantity == LP_QUANTITY_PEAK_BYTES)
        warn_of_mappings(verdict, limit);
}

static void judge_time(struct lp_verdict *verdict, const struct lp_zone_gate *gate) {
    const struct lp_catalog *catalog = verdict->suite->catalog;
    size_t candidates = 0, compared = 0;
    LP_VECTOR_EACH (result, &verdict->results) {
        LP_VECTOR_EACH (call, &result->test->longest_calls) {
            if (!lp_gate_has_zone(verdict->gates, gate, catalog, call->zone))
                continue;
            candidates += should_be_known(verdict, result);
            struct lp_offence *offence =
                hold_to(verdict, result, &gate->limit, call->amount, zone_name(verdict, call->zone), &compared);
            if (offence)
                LP_VECTOR_PUSH(&offence->culprits,
                               {call->stack, catalog->zones.items[call->zone].entry, {call->amount}});
        }
    }
    if (candidates > 0 && compared == 0)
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
        lp_stack_amounts_add(
            &places, &place_of_key,
            (struct lp_stack_amount){lp_stack_in_source(verdict, each->stack), each->zone, each->amount});
    LP_VECTOR_SORT(&places, compare_forbidden);
    for (size_t i = 0; i < places.count;) {
        uint32_t zone = places.items[i].zone;
        struct lp_offence offence = {LP_GATE_NO_ALLOCATIONS_IN, lp_catalog_text(verdict->suite->catalog, zone)};
        for (; i < places.count && places.items[i].zone == zone; i++) {
            struct lp_stack_amount place = places.items[i];
            LP_VECTOR_PUSH(&offence.culprits, {place.stack, .blame = {place.amount}});
            offence.amount += place.amount;
        }
        offence.message = lp_offence_text(&offence, &(struct lp_blame){offence.amount});
        add_offence(result, offence);
    }
    LP_VECTOR_DEINIT(&places);
    lp_map_deinit(&place_of_key);
}

void lp_find_offences(struct lp_verdict *verdict) {
    LP_VECTOR_EACH (limit, &verdict->gates->heap_limits)
        judge_heap(verdict, limit);
    LP_VECTOR_EACH (gate, &verdict->gates->zones)
        if (gate->role == LP_ZONE_IS_TIMED)
            judge_time(verdict, gate);
    LP_VECTOR_EACH (result, &verdict->results)
        judge_forbidden(verdict, result);
}
