#include "profiler/check/candidates.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "profiler/check/masked_names.h"
#include "profiler/check/volatile_arguments.h"

enum likeness {
    SAME_WITH_SECRETS,
    SAME_WHEN_MASKED,
    FITS_MASKS,
    SAME_BUT_VOLATILE,
    COULD_BE_SAME,
    SAME_PROGRAM
};

enum harness_names {
    AGREE,
    ARE_LACKING,
    DIFFER
};

/* From the strictest. The last serve when a test is renamed, or the harness has changed. */
static const struct rule {
    enum harness_names names;
    enum likeness likeness;
} RULES[] = {
    {AGREE, SAME_WHEN_MASKED},       {AGREE, SAME_BUT_VOLATILE}, {ARE_LACKING, SAME_WITH_SECRETS},
    {ARE_LACKING, SAME_WHEN_MASKED}, {ARE_LACKING, FITS_MASKS},  {ARE_LACKING, SAME_BUT_VOLATILE},
    {AGREE, SAME_PROGRAM},           {DIFFER, SAME_WHEN_MASKED}, {DIFFER, SAME_BUT_VOLATILE},
    {ARE_LACKING, COULD_BE_SAME},    {DIFFER, COULD_BE_SAME},
};

typedef LP_VECTOR(struct lp_entry *) entry_list;

struct search {
    const struct lp_suite *suite;
    lp_entries *entries;
    enum lp_match_purpose purpose;
    lp_claims claims;
    struct rule rule;
    size_t volatile_words;      /* the most in which names may differ */
    struct lp_map free_entries; /* those that no stricter rule has given away: an entry_list for each key */
};

/* Whatever the rule's tests and entries must have in common, so that a large suite is not compared pair by pair. */
static uint64_t key_of(struct rule rule, const char *masked_name, const char *harness_name) {
    char *part = lp_memdup(masked_name, strcspn(masked_name, rule.likeness == SAME_WHEN_MASKED ? "" : " "));
    uint64_t key = lp_text_hash(part) + (rule.names == AGREE && harness_name ? lp_text_hash(harness_name) : 0);
    free(part);
    return key;
}

static void list_free_entries(struct search *search) {
    LP_VECTOR_EACH (entry, search->entries) {
        if (entry->claims > 0 && !(entry->is_spare && search->rule.likeness == COULD_BE_SAME))
            continue;
        uint64_t key = key_of(search->rule, entry->masked_stem, entry->harness_name);
        entry_list *list = lp_map_get_pointer(&search->free_entries, key);
        if (!list)
            lp_map_put_pointer(&search->free_entries, key, list = LP_NEW(entry_list));
        LP_VECTOR_PUSH(list, entry);
    }
}

static void forget_free_entries(struct search *search) {
    LP_MAP_EACH (each, &search->free_entries) {
        entry_list *list = lp_map_get_pointer(&search->free_entries, each->key);
        LP_VECTOR_DEINIT(list);
        free(list);
    }
    lp_map_deinit(&search->free_entries);
}

/* A test's name, with a certain number of folders. */
struct spellings {
    char *name, *full, *masked, *with_secrets;
};

/* A capture from 1.0.0 still has the secrets, and so has limpet's own command line if it has run just this test. */
static char *unmasked_name(const struct search *search, const struct lp_test *test, struct lp_naming naming) {
    const struct lp_suite *suite = search->suite;
    LP_VECTOR(const char *) words = {0};
    LP_VECTOR_EACH (word, &suite->catalog->processes.items[test->process].command)
        LP_VECTOR_PUSH(&words, lp_catalog_text(suite->catalog, *word));
    lp_command_words masked =
        lp_mask_command(suite->command.words, search->claims.count == 1 ? suite->command.count : 0);
    /* From the end, since a launcher or an interpreter changes how a command starts. */
    for (size_t back = 1; back <= LP_MIN(words.count, masked.count); back++)
        if (strcmp(words.items[words.count - back], masked.items[masked.count - back]) == 0)
            words.items[words.count - back] = suite->command.words[masked.count - back];
    char *name = lp_test_name_with(suite->catalog, test->process, naming, words.items, words.count);
    lp_command_words_deinit(&masked);
    LP_VECTOR_DEINIT(&words);
    return name;
}

static bool is_alike(const struct search *search, const struct spellings *test, const struct lp_entry *entry) {
    bool needs_proof = search->purpose == LP_MATCH_TO_REPLACE && search->rule.names != AGREE;
    switch (search->rule.likeness) {
    case SAME_WITH_SECRETS:
        return strcmp(test->with_secrets, test->name) != 0 && strcmp(test->with_secrets, entry->stem) == 0;
    case SAME_WHEN_MASKED:
        return strcmp(test->masked, entry->masked_stem) == 0;
    case FITS_MASKS:
        return strstr(test->full, LP_MASK) && lp_stem_fits(test->full, entry->stem);
    case SAME_BUT_VOLATILE:
        return lp_differ_in_at_most(test->masked, entry->masked_stem, search->volatile_words) &&
               lp_variation_between(test->masked, entry->masked_stem) >= (needs_proof ? LP_MUST_VARY : LP_MAY_VARY);
    case COULD_BE_SAME:
        return lp_differ_in_at_most(test->masked, entry->masked_stem, search->volatile_words) &&
               lp_loose_variation_between(test->masked, entry->masked_stem) != LP_OTHER_COMMAND;
    default:
        return true; /* by its key */
    }
}

static enum harness_names compare_harness_names(const char *name, const char *other) {
    return !name || !other ? ARE_LACKING : strcmp(name, other) == 0 ? AGREE : DIFFER;
}

static void add_candidate(const struct search *search, struct lp_claim *claim, struct lp_entry *entry,
                          const struct spellings *test) {
    struct rule rule = search->rule;
    for (size_t i = 0; rule.likeness == COULD_BE_SAME && i < claim->candidates.count; i++)
        if (claim->candidates.items[i] == entry)
            return;
    LP_VECTOR_PUSH(&claim->candidates, entry);
    entry->claims++;
    entry->is_spare = false;
    claim->is_guess |= rule.likeness == COULD_BE_SAME;
    claim->is_proven = !claim->test->is_masked || rule.likeness == SAME_WITH_SECRETS || rule.names == AGREE;
    claim->was_named_otherwise |= rule.likeness >= SAME_BUT_VOLATILE || rule.names == DIFFER;
    claim->reveals_secret |= rule.likeness < SAME_BUT_VOLATILE && strstr(test->full, LP_MASK) &&
                             !strstr(entry->stem, LP_MASK) && strcmp(entry->stem, test->name) != 0;
}

/* A wrapper cannot see that the entry's own test still runs, so it goes by the look of the numbers. */
static bool continues_series(const char *masked_name, const entry_list *entries) {
    LP_VECTOR_EACH (entry, entries)
        if (lp_loose_variation_between(masked_name, (*entry)->masked_stem) == LP_NEXT_CASE)
            return true;
    return false;
}

static void add_candidates(const struct search *search, struct lp_claim *claim, struct lp_naming naming) {
    const struct lp_catalog *catalog = search->suite->catalog;
    const struct lp_test *test = claim->test;
    struct spellings spellings = {.name = lp_test_name(catalog, test->process, naming),
                                  .full = lp_test_full_name(catalog, test->process, naming),
                                  .with_secrets = unmasked_name(search, test, naming)};
    spellings.masked = lp_mask_stem(spellings.name);
    const entry_list *list =
        lp_map_get_pointer(&search->free_entries, key_of(search->rule, spellings.masked, test->harness_name));
    if (list && search->rule.likeness == COULD_BE_SAME && search->purpose == LP_MATCH_TO_JUDGE_PART &&
        continues_series(spellings.masked, list))
        list = NULL;
    for (size_t i = 0; list && i < list->count; i++) {
        struct lp_entry *entry = list->items[i];
        if (compare_harness_names(test->harness_name, entry->harness_name) == search->rule.names &&
            is_alike(search, &spellings, entry))
            add_candidate(search, claim, entry, &spellings);
    }
    free(spellings.name);
    free(spellings.full);
    free(spellings.masked);
    free(spellings.with_secrets);
}

/* Tests that outnumber their candidates go on looking, since a looser rule may find the rest. */
static bool is_settled(const struct lp_claim *claim) {
    return claim->candidates.count > 0 && claim->candidates.count >= claim->candidates.items[0]->claims;
}

static bool changes_name(const struct search *search, const struct lp_test *test, struct lp_naming naming) {
    char *own = lp_test_name(search->suite->catalog, test->process, test->naming);
    char *other = lp_test_name(search->suite->catalog, test->process, naming);
    bool differs = strcmp(own, other) != 0;
    free(own);
    free(other);
    return differs;
}

/* `naming` is NULL for each test's own. */
static void apply_rule(struct search *search, const struct lp_naming *naming) {
    LP_VECTOR(struct lp_claim *) open = {0};
    LP_VECTOR_EACH (claim, &search->claims) {
        /* The entry that is saved would lose the folders that tell it from another. */
        bool keeps_naming = search->purpose == LP_MATCH_TO_REPLACE && !claim->test->is_masked;
        bool can_apply = search->rule.names == ARE_LACKING || claim->test->harness_name;
        if (can_apply && !is_settled(claim) &&
            (!naming || (!keeps_naming && changes_name(search, claim->test, *naming))))
            LP_VECTOR_PUSH(&open, claim);
    }
    if (open.count > 0)
        list_free_entries(search);
    for (size_t i = 0; i < open.count && search->free_entries.count > 0; i++)
        add_candidates(search, open.items[i], naming ? *naming : open.items[i]->test->naming);
    forget_free_entries(search);
    LP_VECTOR_DEINIT(&open);
}

/* A name has the folders that tell it from the others in its run, so the baseline's may have more or fewer. */
static void apply_with_each_naming(struct search *search) {
    apply_rule(search, NULL);
    for (size_t i = 0; i < LP_NAMING_COUNT; i++)
        apply_rule(search, &LP_NAMINGS[i]);
}

static void mark_spare_entries(struct search *search) {
    LP_VECTOR_EACH (claim, &search->claims)
        LP_VECTOR_EACH (candidate, &claim->candidates)
            (*candidate)->is_spare = claim->candidates.count > (*candidate)->claims;
}

static void apply_rules(struct search *search) {
    /* The nearest come first: "case_117 --port 5001" is not the entry of case_118. */
    static const size_t word_counts[] = {1, 2, 3, SIZE_MAX};
    for (const struct rule *rule = RULES; rule < RULES + LP_COUNT(RULES); rule++) {
        if ((rule->names == DIFFER && search->purpose != LP_MATCH_TO_JUDGE_SUITE) ||
            (rule->likeness >= COULD_BE_SAME && search->purpose == LP_MATCH_TO_REPLACE))
            continue;
        search->rule = *rule;
        mark_spare_entries(search);
        bool counts_words = rule->likeness == SAME_BUT_VOLATILE || rule->likeness == COULD_BE_SAME;
        for (size_t i = 0; i < (counts_words ? LP_COUNT(word_counts) : 1); i++) {
            search->volatile_words = word_counts[i];
            apply_with_each_naming(search);
        }
    }
}

static uint64_t distance_between(const struct lp_test *test, const struct lp_entry *entry) {
    uint64_t distance = 0;
    for (size_t i = 0; i < LP_HEAP_QUANTITIES; i++)
        distance += LP_MAX(test->figures[i], entry->figures[i]) - LP_MIN(test->figures[i], entry->figures[i]);
    return distance;
}

/* Each save would add an entry for a test with a fresh UUID or port. But those may also mark other tests, so an entry
 * gives way only if its figures live on, or if there are many. */
static void claim_earlier_save(struct search *search, struct lp_claim *claim) {
    enum {
        ENTRIES_MAX = 8
    };
    const struct lp_test *test = claim->test;
    char *name = lp_test_name(search->suite->catalog, test->process, test->naming), *masked = lp_mask_stem(name);
    struct lp_entry *nearest = NULL;
    size_t count = 0;
    LP_VECTOR_EACH (entry, search->entries) {
        if (entry->claims > 0 || compare_harness_names(test->harness_name, entry->harness_name) != ARE_LACKING ||
            lp_variation_between(masked, entry->masked_stem) < LP_LIKELY_VARIES)
            continue;
        count++;
        if (!nearest || distance_between(test, entry) < distance_between(test, nearest))
            nearest = entry;
    }
    if (nearest && (count >= ENTRIES_MAX || distance_between(test, nearest) == 0)) {
        LP_VECTOR_PUSH(&claim->candidates, nearest);
        nearest->claims++;
        claim->is_proven = !test->is_masked;
    }
    free(masked);
    free(name);
}

/* As many tests as entries, each of which may be any one's. */
struct group {
    LP_VECTOR(struct lp_claim *) claims;
    entry_list entries;
};

static int compare_figures(const uint64_t *figures, const uint64_t *others) {
    int order = 0;
    for (size_t i = 0; i < LP_HEAP_QUANTITIES && order == 0; i++)
        order = LP_COMPARE(others[i], figures[i]);
    return order;
}

#define CLAIM(item) (*(struct lp_claim *const *)(item))
#define ENTRY(item) (*(struct lp_entry *const *)(item))

static int claims_by_order(const void *a, const void *b) {
    return LP_COMPARE(CLAIM(a)->test->start_order, CLAIM(b)->test->start_order);
}

static int entries_by_order(const void *a, const void *b) {
    return LP_COMPARE(ENTRY(a)->start_order, ENTRY(b)->start_order);
}

static int claims_by_name(const void *a, const void *b) {
    return strcmp(CLAIM(a)->test->name, CLAIM(b)->test->name);
}

static int entries_by_name(const void *a, const void *b) {
    return strcmp(ENTRY(a)->key, ENTRY(b)->key);
}

static int claims_by_rank(const void *a, const void *b) {
    int order = compare_figures(CLAIM(a)->test->figures, CLAIM(b)->test->figures);
    return order ? order : LP_COMPARE(CLAIM(a), CLAIM(b));
}

static int entries_by_rank(const void *a, const void *b) {
    int order = compare_figures(ENTRY(a)->figures, ENTRY(b)->figures);
    return order ? order : LP_COMPARE(ENTRY(a), ENTRY(b));
}

/* The order tells only if they ran in turn, both now and for the baseline. */
static bool have_same_order(const struct lp_test *test, const struct lp_entry *entry) {
    return test->start_order && test->start_order == entry->start_order;
}

/* The numbers of tests with one command are their ranks, also where the entries have no figures. */
static bool have_same_number(const struct lp_test *test, const struct lp_entry *entry) {
    return !test->is_masked && strcmp(test->name, entry->key) == 0;
}

static bool have_figures(const struct lp_test *test, const struct lp_entry *entry) {
    (void)test;
    return entry->has_figures;
}

static const struct pairing {
    int (*compare_claims)(const void *, const void *), (*compare_entries)(const void *, const void *);
    bool (*go_together)(const struct lp_test *, const struct lp_entry *);
} PAIRINGS[] = {
    {claims_by_order, entries_by_order, have_same_order},
    {claims_by_name, entries_by_name, have_same_number},
    {claims_by_rank, entries_by_rank, have_figures},
};

static bool try_pairing(struct group *group, const struct pairing *pairing) {
    LP_VECTOR_SORT(&group->claims, pairing->compare_claims);
    LP_VECTOR_SORT(&group->entries, pairing->compare_entries);
    for (size_t i = 0; i < group->claims.count; i++)
        if (!pairing->go_together(group->claims.items[i]->test, group->entries.items[i]))
            return false;
    for (size_t i = 0; i < group->claims.count; i++) {
        group->claims.items[i]->candidates.items[0] = group->entries.items[i];
        group->claims.items[i]->candidates.count = 1;
    }
    return true;
}

static bool have_same_candidates(const struct lp_claim *claim, const struct lp_claim *other) {
    return claim->candidates.count == other->candidates.count &&
           memcmp((const void *)claim->candidates.items, (const void *)other->candidates.items,
                  claim->candidates.count * sizeof(struct lp_entry *)) == 0;
}

/* With a test more or less than before, neither order nor rank says which it is. */
static void pair_group_of(lp_claims *claims, struct lp_claim *first) {
    LP_VECTOR_EACH (candidate, &first->candidates)
        if ((*candidate)->claims != first->candidates.count)
            return;
    struct group group = {0};
    LP_VECTOR_EACH (candidate, &first->candidates)
        LP_VECTOR_PUSH(&group.entries, *candidate);
    for (struct lp_claim *claim = first; claim < claims->items + claims->count; claim++)
        if (have_same_candidates(claim, first))
            LP_VECTOR_PUSH(&group.claims, claim);
    for (size_t i = 0; i < LP_COUNT(PAIRINGS) && group.claims.count == group.entries.count; i++)
        if (try_pairing(&group, &PAIRINGS[i]))
            break;
    LP_VECTOR_DEINIT(&group.claims);
    LP_VECTOR_DEINIT(&group.entries);
}

lp_claims lp_find_candidates(const struct lp_suite *suite, lp_entries *entries, enum lp_match_purpose purpose) {
    struct search search = {suite, entries, purpose};
    LP_VECTOR_EACH (test, &suite->tests)
        if (test->process && !test->zone)
            LP_VECTOR_PUSH(&search.claims, {test});
    apply_rules(&search);
    LP_VECTOR_EACH (claim, &search.claims) {
        if (claim->candidates.count == 0 && purpose == LP_MATCH_TO_REPLACE)
            claim_earlier_save(&search, claim);
        if (claim->candidates.count > 1)
            pair_group_of(&search.claims, claim);
        claim->is_proven &= claim->candidates.count == 1;
    }
    return search.claims;
}
