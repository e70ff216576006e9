#include "profiler/check/baseline_names.h"

#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "profiler/check/test_name.h"
#include "profiler/event/secrets.h"

static const char ELLIPSIS[] = "…", HASH_GLOB[] = "*…* (???????\?)";

enum {
    HASH_LENGTH = sizeof " (01234567)" - 1
};

/* The entry of a process. Those of its zones are renamed with it. */
struct entry {
    const char *key;
    char *stem;           /* without a number such as #2 */
    uint32_t masked;      /* the stem, as a string of the matcher's */
    uint64_t start_order; /* or 0 */
    uint64_t figures[LP_HEAP_QUANTITIES];
    bool has_figures;
    size_t claims; /* how many tests it is a candidate for */
    bool is_taken; /* by a stricter likeness than the one being tried */
    LP_VECTOR(const char *)
    possible_tests; /* the names of those that are judged by it without proof that it is theirs */
    char *name;     /* the new one, or NULL so far */
};

/* A test with a masked command, and the entries that may be its own. */
struct claim {
    const struct lp_test *test;
    LP_VECTOR(struct entry *) candidates;
    bool has_same_secrets; /* as those */
    bool is_settled;
    struct entry *own; /* the one candidate that its order or its rank gives, or NULL */
};

struct matcher {
    const struct lp_suite *suite;
    struct json_object *tests;
    LP_VECTOR(struct entry) entries;
    LP_VECTOR(struct claim) claims;
    struct lp_strings keys; /* of the entries, in their order */
    struct lp_strings masked_stems, given_names;
    bool is_one_test, holds_secret;
};

static char *stem_of(const char *name) {
    const char *sign = strrchr(name, '#');
    uint64_t number;
    bool is_numbered = sign && sign > name && sign[-1] == ' ' && lp_parse_count(sign + 1, &number);
    return lp_memdup(name, is_numbered ? (size_t)(sign - 1 - name) : strlen(name));
}

/* A long name has lost its middle, and ends in a hash. Gives the parts on each side, which the caller frees. */
static bool split_shortened(const char *stem, char **head, char **tail) {
    if (!lp_glob_matches(HASH_GLOB, stem))
        return false;
    const char *gap = strstr(stem, ELLIPSIS), *rest = gap + strlen(ELLIPSIS);
    *head = lp_memdup(stem, (size_t)(gap - stem));
    *tail = lp_memdup(rest, strlen(rest) - HASH_LENGTH);
    return true;
}

/* The gap may have taken the @ by which a URL's password is known. */
static char *mask_head(const char *head) {
    const char *space = strrchr(head, ' '), *url = strstr(space ? space : head, "://");
    bool is_cut_url = url && strchr(url + 3, ':') && !strpbrk(url + 3, "/@");
    char *text = lp_format("%s%s", head, is_cut_url ? "@" : ""), *masked = lp_mask_text(text);
    if (is_cut_url && lp_glob_matches("*@", masked))
        masked[strlen(masked) - 1] = '\0';
    free(text);
    return masked;
}

static char *mask_stem(const char *stem) {
    char *head, *tail;
    if (!split_shortened(stem, &head, &tail))
        return lp_mask_text(stem);
    char *masked_head = mask_head(head), *masked_tail = lp_mask_text(tail);
    bool gap_is_in_secret = strcmp(masked_head, head) != 0 && lp_glob_matches("*\\*\\*\\*", masked_head);
    char *result =
        lp_format("%s%s%s%s", masked_head, ELLIPSIS, masked_tail + (gap_is_in_secret ? strcspn(masked_tail, " ") : 0),
                  stem + strlen(stem) - HASH_LENGTH);
    free(masked_tail);
    free(masked_head);
    free(tail);
    free(head);
    return result;
}

/* The gap may have taken the name of a secret, and left the end of its value. */
char *lp_baseline_name_to_show(const char *name) {
    const char *gap = strstr(name, ELLIPSIS);
    if (!gap || !lp_glob_matches("*…* (???????\?)*", name))
        return lp_strdup(name);
    const char *rest = gap + strlen(ELLIPSIS);
    return lp_format("%.*s%s", (int)(rest - name), name, rest + strcspn(rest, " "));
}

/* The length of the process's name in a key: all of it, unless that is a zone's. */
static size_t process_length(struct json_object *tests, const char *key) {
    for (const char *colon = key; (colon = strstr(colon, ": ")); colon++) {
        char *process = lp_memdup(key, (size_t)(colon - key));
        bool exists = json_object_object_get_ex(tests, process, NULL);
        free(process);
        if (exists)
            return (size_t)(colon - key);
    }
    return strlen(key);
}

static struct entry *find_entry(const struct matcher *matcher, const char *process) {
    size_t index = (size_t)lp_strings_find(&matcher->keys, process) - 1;
    return index < matcher->entries.count ? &matcher->entries.items[index] : NULL;
}

static struct entry *entry_of(const struct matcher *matcher, const char *key) {
    char *process = lp_memdup(key, process_length(matcher->tests, key));
    struct entry *entry = find_entry(matcher, process);
    free(process);
    return entry;
}

static void list_entries(struct matcher *matcher) {
    json_object_object_foreach(matcher->tests, key, value) {
        if (!*key || key[process_length(matcher->tests, key)])
            continue;
        struct entry entry = {key, stem_of(key)};
        entry.start_order = json_object_get_uint64(json_object_object_get(value, LP_START_ORDER_FIELD));
        for (size_t i = 0; i < LP_HEAP_QUANTITIES; i++)
            entry.figures[i] = json_object_get_uint64(json_object_object_get(value, LP_FIGURE_FIELDS[i]));
        entry.has_figures = json_object_object_get_ex(value, LP_FIGURE_FIELDS[0], NULL);
        char *masked = mask_stem(entry.stem);
        entry.masked = lp_strings_intern(&matcher->masked_stems, masked);
        free(masked);
        lp_strings_intern(&matcher->keys, key);
        LP_VECTOR_PUSH(&matcher->entries, entry);
    }
}

/* A secret may have spaces, but not one before an option or behind a mask. */
static bool ends_secret(const char *text, size_t at) {
    size_t length = strlen(LP_MASK);
    bool follows_mask = at >= length && strncmp(text + at - length, LP_MASK, length) == 0;
    return text[at] == ' ' && (text[at + 1] == '-' || follows_mask);
}

/* Whether the text is the name with something in place of each mask. With `is_start`, the name may go on. */
static bool fits(const char *name, const char *text, bool is_start) {
    size_t length = strlen(text);
    bool *can_end_at = lp_allocate(length + 1, sizeof *can_end_at), has_ended = false;
    can_end_at[0] = true;
    while (*name && !(has_ended = is_start && can_end_at[length])) {
        bool is_mask = strncmp(name, LP_MASK, strlen(LP_MASK)) == 0;
        if (is_mask) {
            for (size_t i = 0; i < length; i++)
                can_end_at[i + 1] |= can_end_at[i] && !ends_secret(text, i);
        } else {
            for (size_t i = length; i > 0; i--)
                can_end_at[i] = can_end_at[i - 1] && text[i - 1] == *name;
            can_end_at[0] = false;
        }
        name += is_mask ? strlen(LP_MASK) : 1;
    }
    has_ended |= can_end_at[length];
    free(can_end_at);
    return has_ended;
}

static bool fits_end(const char *name, const char *text) {
    for (;; name++) {
        if ((*name == *text || *name == *LP_MASK) && fits(name, text, false))
            return true;
        if (!*name)
            return false;
    }
}

/* For what masking the entry cannot settle: a secret with spaces, or one in a shortened name. */
static bool fits_loosely(const char *full_name, const struct entry *entry) {
    char *head, *tail;
    if (strncmp(full_name, entry->stem, strcspn(full_name, " ")) != 0)
        return false;
    if (!split_shortened(entry->stem, &head, &tail))
        return fits(full_name, entry->stem, false);
    bool is_fit = fits(full_name, head, true) && fits_end(full_name, tail);
    free(tail);
    free(head);
    return is_fit;
}

/* A capture from 1.0.0 still has the secrets, and so has limpet's own command line if it has run just this test. */
static char *unmasked_name(const struct matcher *matcher, const struct lp_test *test, struct lp_naming naming) {
    const struct lp_suite *suite = matcher->suite;
    LP_VECTOR(const char *) words = {0};
    LP_VECTOR_EACH (word, &suite->catalog->processes.items[test->process].command)
        LP_VECTOR_PUSH(&words, lp_catalog_text(suite->catalog, *word));
    lp_command_words masked = lp_mask_command(suite->command.words, matcher->is_one_test ? suite->command.count : 0);
    /* From the end, since a launcher or an interpreter changes how a command starts. */
    for (size_t back = 1; back <= LP_MIN(words.count, masked.count); back++)
        if (strcmp(words.items[words.count - back], masked.items[masked.count - back]) == 0)
            words.items[words.count - back] = suite->command.words[masked.count - back];
    char *name = lp_test_name_with(suite->catalog, test->process, naming, words.items, words.count);
    lp_command_words_deinit(&masked);
    LP_VECTOR_DEINIT(&words);
    return name;
}

static void give_name(struct matcher *matcher, struct entry *entry, const char *name) {
    entry->name = lp_strdup(name);
    lp_strings_intern(&matcher->given_names, name);
}

/* From the strictest. */
enum likeness {
    SAME_WITH_SECRETS,
    SAME_WHEN_MASKED,
    FITS,
    LIKENESS_COUNT
};

static void add_candidates(struct matcher *matcher, struct claim *claim, enum likeness likeness,
                           struct lp_naming naming) {
    const struct lp_catalog *catalog = matcher->suite->catalog;
    char *full_name = lp_test_full_name(catalog, claim->test->process, naming);
    char *name = lp_test_name(catalog, claim->test->process, naming), *masked = mask_stem(name);
    char *unmasked = unmasked_name(matcher, claim->test, naming);
    uint32_t wanted = lp_strings_find(&matcher->masked_stems, masked);
    bool knows_secrets = strcmp(unmasked, name) != 0;
    LP_VECTOR_EACH (entry, &matcher->entries) {
        if (entry->name || entry->is_taken)
            continue;
        bool is_alike = likeness == SAME_WITH_SECRETS  ? knows_secrets && strcmp(entry->stem, unmasked) == 0
                        : likeness == SAME_WHEN_MASKED ? entry->masked == wanted
                                                       : fits_loosely(full_name, entry);
        if (!is_alike)
            continue;
        LP_VECTOR_PUSH(&claim->candidates, entry);
        claim->has_same_secrets = likeness == SAME_WITH_SECRETS;
        entry->claims++;
        matcher->holds_secret |= strcmp(entry->stem, name) != 0 && !strstr(entry->stem, LP_MASK);
    }
    free(unmasked);
    free(masked);
    free(name);
    free(full_name);
}

/* Tests that outnumber their candidates go on looking, since a looser likeness may find the rest. */
static void find_candidates(struct matcher *matcher, enum likeness likeness, bool with_folders) {
    LP_VECTOR_EACH (claim, &matcher->claims)
        if (!claim->is_settled)
            add_candidates(matcher, claim, likeness, with_folders ? claim->test->naming : (struct lp_naming){0});
    LP_VECTOR_EACH (claim, &matcher->claims)
        claim->is_settled =
            claim->candidates.count > 0 && claim->candidates.count >= claim->candidates.items[0]->claims;
    LP_VECTOR_EACH (entry, &matcher->entries)
        entry->is_taken = entry->claims > 0;
}

static bool has_as_many_as_before(const struct claim *claim) {
    LP_VECTOR_EACH (candidate, &claim->candidates)
        if ((*candidate)->claims != claim->candidates.count)
            return false;
    return claim->candidates.count > 0;
}

/* The order tells only if the namesakes ran in turn, both now and for the baseline. */
static struct entry *find_by_order(const struct claim *claim) {
    struct entry *own = NULL;
    LP_VECTOR_EACH (candidate, &claim->candidates) {
        if (!(*candidate)->start_order)
            return NULL;
        own = (*candidate)->start_order == claim->test->start_order ? *candidate : own;
    }
    return own;
}

/* Equals rank by their places in their list. */
static bool ranks_before(const uint64_t *figures, const uint64_t *others, bool comes_first) {
    for (size_t i = 0; i < LP_HEAP_QUANTITIES; i++)
        if (figures[i] != others[i])
            return figures[i] > others[i];
    return comes_first;
}

/* As for tests whose commands are the same. */
static struct entry *find_by_rank(const struct matcher *matcher, const struct claim *claim) {
    size_t rank = 0;
    LP_VECTOR_EACH (other, &matcher->claims)
        rank += other->candidates.count > 0 && other->candidates.items[0] == claim->candidates.items[0] &&
                ranks_before(other->test->figures, claim->test->figures, other < claim);
    LP_VECTOR_EACH (candidate, &claim->candidates) {
        size_t own_rank = 0;
        LP_VECTOR_EACH (other, &claim->candidates)
            own_rank += ranks_before((*other)->figures, (*candidate)->figures, other < candidate);
        if (own_rank == rank && (*candidate)->has_figures)
            return *candidate;
    }
    return NULL;
}

static void narrow_candidates(struct matcher *matcher) {
    LP_VECTOR_EACH (claim, &matcher->claims)
        if (has_as_many_as_before(claim) && !(claim->own = find_by_order(claim)))
            claim->own = find_by_rank(matcher, claim);
    LP_VECTOR_EACH (claim, &matcher->claims) {
        if (claim->own) {
            claim->candidates.items[0] = claim->own;
            claim->candidates.count = 1;
        }
    }
}

/* The test takes any one of its candidates, so that it is not new and that one is not missing. It is judged by all. */
static void take_entry(struct matcher *matcher, const struct claim *claim) {
    bool is_proven = claim->has_same_secrets && claim->candidates.count == 1, has_entry = false;
    LP_VECTOR_EACH (candidate, &claim->candidates) {
        if (!has_entry && !(*candidate)->name) {
            give_name(matcher, *candidate, claim->test->name);
            has_entry = true;
        }
        if (!is_proven)
            LP_VECTOR_PUSH(&(*candidate)->possible_tests, claim->test->name);
    }
}

static void match_tests(struct matcher *matcher) {
    size_t count = 0;
    LP_VECTOR_EACH (test, &matcher->suite->tests) {
        if (!test->process || test->zone)
            continue;
        count++;
        struct entry *entry = find_entry(matcher, test->name);
        if (test->is_masked)
            LP_VECTOR_PUSH(&matcher->claims, {test});
        else if (entry)
            give_name(matcher, entry, test->name);
    }
    matcher->is_one_test = count == 1;
    /* Tests that masking has made namesakes may have folders in their names, which their entries lack. */
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        find_candidates(matcher, likeness, true);
        find_candidates(matcher, likeness, false);
    }
    narrow_candidates(matcher);
    LP_VECTOR_EACH (claim, &matcher->claims) {
        take_entry(matcher, claim);
        lp_strings_intern(&matcher->given_names, claim->test->name); /* no other entry may get it by its number */
        LP_VECTOR_DEINIT(&claim->candidates);
    }
    LP_VECTOR_DEINIT(&matcher->claims);
}

/* An entry keeps its name if it can, and otherwise takes the first free number. */
static void name_the_rest(struct matcher *matcher, enum lp_other_names others) {
    LP_VECTOR_EACH (entry, &matcher->entries) {
        if (entry->name)
            continue;
        bool has_secret = strcmp(entry->stem, lp_strings_get(&matcher->masked_stems, entry->masked)) != 0;
        matcher->holds_secret |= has_secret;
        if ((!has_secret || others == LP_KEEP_OTHER_NAMES) && !lp_strings_find(&matcher->given_names, entry->key))
            give_name(matcher, entry, entry->key);
    }
    LP_VECTOR_EACH (entry, &matcher->entries) {
        const char *stem = lp_strings_get(&matcher->masked_stems, entry->masked);
        for (size_t number = 1; !entry->name; number++) {
            char *name = number > 1 ? lp_format("%s #%zu", stem, number) : lp_strdup(stem);
            if (!lp_strings_find(&matcher->given_names, name))
                give_name(matcher, entry, name);
            free(name);
        }
    }
}

/* `zone` is the rest of the key, which is empty for the process itself. */
static void list_as_candidate(struct lp_baseline *baseline, const struct entry *entry, const char *zone,
                              struct json_object *value) {
    LP_VECTOR_EACH (test, &entry->possible_tests) {
        char *name = lp_format("%s%s", *test, zone);
        struct json_object *list = json_object_object_get(baseline->candidates, name);
        json_object_array_add(list ? list : lp_json_add_array(baseline->candidates, name), json_object_get(value));
        free(name);
    }
}

static void rename_entries(const struct matcher *matcher, struct lp_baseline *baseline) {
    json_object_put(baseline->candidates);
    baseline->candidates = lp_allocated(json_object_new_object());
    baseline->tests = lp_allocated(json_object_new_object());
    json_object_object_foreach(matcher->tests, key, value) {
        const struct entry *entry = entry_of(matcher, key);
        char *name = entry ? lp_format("%s%s", entry->name, key + strlen(entry->key)) : lp_mask_text(key);
        json_object_object_add(baseline->tests, name, json_object_get(value));
        free(name);
        if (entry)
            list_as_candidate(baseline, entry, key + strlen(entry->key), value);
    }
}

bool lp_baseline_match_names(struct lp_baseline *baseline, const struct lp_suite *suite, enum lp_other_names others) {
    struct matcher matcher = {suite, baseline->tests};
    list_entries(&matcher);
    match_tests(&matcher);
    name_the_rest(&matcher, others);
    rename_entries(&matcher, baseline);
    LP_VECTOR_EACH (entry, &matcher.entries) {
        free(entry->stem);
        free(entry->name);
        LP_VECTOR_DEINIT(&entry->possible_tests);
    }
    LP_VECTOR_DEINIT(&matcher.entries);
    lp_strings_deinit(&matcher.keys);
    lp_strings_deinit(&matcher.masked_stems);
    lp_strings_deinit(&matcher.given_names);
    json_object_put(matcher.tests);
    return matcher.holds_secret;
}
