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
    char *stem;      /* without a number such as #2 */
    uint32_t masked; /* the stem, as a string of the matcher's */
    uint64_t number, figures[LP_HEAP_QUANTITIES];
    bool has_figures;
    char *name; /* the new one, or NULL so far */
};

struct matcher {
    const struct lp_suite *suite;
    struct json_object *tests;
    LP_VECTOR(struct entry) entries;
    struct lp_strings keys; /* of the entries, in their order */
    struct lp_strings masked_stems, given_names;
    bool is_one_test;
    struct lp_name_findings findings;
};

static char *stem_of(const char *name, uint64_t *number) {
    const char *sign = strrchr(name, '#');
    bool is_numbered = sign && sign > name && sign[-1] == ' ' && lp_parse_count(sign + 1, number);
    *number = is_numbered ? *number : 1;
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
        struct entry entry = {key, .has_figures = json_object_object_get(value, LP_FIGURE_FIELDS[0])};
        entry.stem = stem_of(key, &entry.number);
        char *masked = mask_stem(entry.stem);
        entry.masked = lp_strings_intern(&matcher->masked_stems, masked);
        free(masked);
        lp_strings_intern(&matcher->keys, key);
        LP_VECTOR_PUSH(&matcher->entries, entry);
    }
}

/* A process that is split into zones has no figures. Its number gives its rank, or else its zones do. */
static void weigh_entries(struct matcher *matcher) {
    json_object_object_foreach(matcher->tests, key, value) {
        struct entry *entry = entry_of(matcher, key);
        if (!entry || (key != entry->key && (entry->has_figures || strstr(entry->key, LP_MASK))))
            continue;
        for (size_t i = 0; i < LP_HEAP_QUANTITIES; i++)
            entry->figures[i] += json_object_get_uint64(json_object_object_get(value, LP_FIGURE_FIELDS[i]));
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

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

/* Whether the entry has the secrets that limpet was given on its own command line. */
static bool has_given_secrets(const struct matcher *matcher, const struct entry *entry) {
    const struct lp_suite *suite = matcher->suite;
    lp_command_words masked = lp_mask_command(suite->command.words, suite->command.count);
    char *stem = lp_format("%s ", entry->stem);
    size_t secrets = 0, found = 0;
    for (size_t i = 0; i < masked.count; i++) {
        if (strcmp(masked.items[i], suite->command.words[i]) == 0)
            continue;
        char *word = lp_format(" %s ", suite->command.words[i]);
        secrets++;
        found += strstr(stem, word) != NULL;
        free(word);
    }
    free(stem);
    lp_command_words_deinit(&masked);
    return secrets > 0 && found == secrets;
}

/* Tests choose in order of rank, so each takes the heaviest entry. A test that runs alone has no rank. */
static bool is_better(const struct matcher *matcher, const struct lp_test *test, const struct entry *entry,
                      const struct entry *best) {
    int order = matcher->is_one_test ? has_given_secrets(matcher, entry) - has_given_secrets(matcher, best) : 0;
    for (size_t i = 0; i < LP_HEAP_QUANTITIES && order == 0; i++)
        order = matcher->is_one_test ? LP_COMPARE(distance(best->figures[i], test->figures[i]),
                                                  distance(entry->figures[i], test->figures[i]))
                                     : LP_COMPARE(entry->figures[i], best->figures[i]);
    return order ? order > 0 : entry->number < best->number;
}

static void give_name(struct matcher *matcher, struct entry *entry, const char *name) {
    entry->name = lp_strdup(name);
    lp_strings_intern(&matcher->given_names, name);
}

/* From the strictest. Tests that masking has made namesakes have folders in their names, which their entries lack. */
enum likeness {
    SAME_WHEN_MASKED,
    SAME_WITHOUT_FOLDERS,
    FITS,
    FITS_WITHOUT_FOLDERS,
    LIKENESS_COUNT
};

static void match_test(struct matcher *matcher, const struct lp_test *test, enum likeness likeness) {
    const struct lp_catalog *catalog = matcher->suite->catalog;
    struct lp_naming naming = likeness == SAME_WHEN_MASKED || likeness == FITS ? test->naming : (struct lp_naming){0};
    char *full_name = lp_test_full_name(catalog, test->process, naming);
    char *name = lp_test_name(catalog, test->process, naming), *masked = mask_stem(name);
    uint32_t wanted = lp_strings_find(&matcher->masked_stems, masked);
    bool has_mask = strstr(full_name, LP_MASK);
    bool can_match = likeness >= FITS ? has_mask : wanted && (has_mask || strcmp(masked, name) != 0);
    struct entry *best = NULL;
    size_t count = 0;
    for (size_t i = 0; can_match && i < matcher->entries.count; i++) {
        struct entry *entry = &matcher->entries.items[i];
        if (entry->name || !(likeness >= FITS ? fits_loosely(full_name, entry) : entry->masked == wanted))
            continue;
        count++;
        best = !best || is_better(matcher, test, entry, best) ? entry : best;
    }
    if (best) {
        struct lp_name_findings *findings = &matcher->findings;
        bool is_masked = strcmp(best->stem, name) == 0 || strstr(best->stem, LP_MASK);
        findings->holds_secret |= !is_masked;
        findings->is_ambiguous |= count > 1 && matcher->is_one_test && !has_given_secrets(matcher, best);
        findings->has_other_figures |= is_masked && best->has_figures && best->figures[0] != test->figures[0];
        give_name(matcher, best, test->name);
    }
    free(masked);
    free(name);
    free(full_name);
}

static int compare_ranks(const void *a, const void *b) {
    const struct lp_test *first = *(const struct lp_test *const *)a, *second = *(const struct lp_test *const *)b;
    int order = 0;
    for (size_t i = 0; i < LP_HEAP_QUANTITIES && order == 0; i++)
        order = LP_COMPARE(second->figures[i], first->figures[i]);
    return order ? order : LP_COMPARE(first->process, second->process);
}

static void match_tests(struct matcher *matcher) {
    LP_VECTOR(const struct lp_test *) tests = {0};
    size_t count = 0;
    LP_VECTOR_EACH (test, &matcher->suite->tests) {
        if (!test->process || test->zone)
            continue;
        count++;
        struct entry *entry = strstr(test->name, LP_MASK) ? NULL : find_entry(matcher, test->name);
        if (entry)
            give_name(matcher, entry, test->name);
        else
            LP_VECTOR_PUSH(&tests, test);
    }
    matcher->is_one_test = count == 1;
    LP_VECTOR_SORT(&tests, compare_ranks);
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        LP_VECTOR_EACH (test, &tests)
            if (!lp_strings_find(&matcher->given_names, (*test)->name))
                match_test(matcher, *test, likeness);
    LP_VECTOR_DEINIT(&tests);
}

/* An entry keeps its name if it can, and otherwise takes the first free number. */
static void name_the_rest(struct matcher *matcher) {
    LP_VECTOR_EACH (entry, &matcher->entries) {
        if (entry->name)
            continue;
        if (strcmp(entry->stem, lp_strings_get(&matcher->masked_stems, entry->masked)) != 0)
            matcher->findings.holds_secret = true;
        else if (!lp_strings_find(&matcher->given_names, entry->key))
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

static struct json_object *renamed(const struct matcher *matcher) {
    struct json_object *tests = lp_allocated(json_object_new_object());
    json_object_object_foreach(matcher->tests, key, value) {
        const struct entry *entry = entry_of(matcher, key);
        char *name = entry ? lp_format("%s%s", entry->name, key + strlen(entry->key)) : lp_mask_text(key);
        json_object_object_add(tests, name, json_object_get(value));
        free(name);
    }
    return tests;
}

struct lp_name_findings lp_baseline_match_names(struct lp_baseline *baseline, const struct lp_suite *suite) {
    struct matcher matcher = {suite, baseline->tests};
    list_entries(&matcher);
    weigh_entries(&matcher);
    match_tests(&matcher);
    name_the_rest(&matcher);
    baseline->tests = renamed(&matcher);
    LP_VECTOR_EACH (entry, &matcher.entries) {
        free(entry->stem);
        free(entry->name);
    }
    LP_VECTOR_DEINIT(&matcher.entries);
    lp_strings_deinit(&matcher.keys);
    lp_strings_deinit(&matcher.masked_stems);
    lp_strings_deinit(&matcher.given_names);
    json_object_put(matcher.tests);
    return matcher.findings;
}
