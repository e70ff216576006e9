#include "profiler/check/baseline_names.h"

#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/units.h"
#include "profiler/check/candidates.h"
#include "profiler/check/masked_names.h"

/* What becomes of an entry. */
struct renaming {
    char *name;                             /* or NULL so far */
    LP_VECTOR(const char *) possible_tests; /* those that are judged by it without proof that it is theirs */
};

struct matcher {
    struct json_object *tests;
    lp_entries entries;
    struct renaming *renamings; /* for each of them */
    struct lp_strings keys;     /* of the entries, in their order */
    struct lp_strings given_names;
};

static char *stem_of(const char *name) {
    const char *sign = strrchr(name, '#');
    uint64_t number;
    bool is_numbered = sign && sign > name && sign[-1] == ' ' && lp_parse_count(sign + 1, &number);
    return lp_memdup(name, is_numbered ? (size_t)(sign - 1 - name) : strlen(name));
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

/* The entry of the key's process, or NULL. */
static const struct lp_entry *entry_of(const struct matcher *matcher, const char *key) {
    char *process = lp_memdup(key, process_length(matcher->tests, key));
    size_t index = (size_t)lp_strings_find(&matcher->keys, process) - 1;
    free(process);
    return index < matcher->entries.count ? &matcher->entries.items[index] : NULL;
}

static struct renaming *renaming_of(const struct matcher *matcher, const struct lp_entry *entry) {
    return &matcher->renamings[entry - matcher->entries.items];
}

static void list_entries(struct matcher *matcher) {
    json_object_object_foreach(matcher->tests, key, value) {
        if (!*key || key[process_length(matcher->tests, key)])
            continue;
        struct lp_entry entry = {.key = key, .stem = stem_of(key)};
        entry.masked_stem = lp_mask_stem(entry.stem);
        entry.harness_name = json_object_get_string(json_object_object_get(value, LP_HARNESS_NAME_FIELD));
        entry.start_order = json_object_get_uint64(json_object_object_get(value, LP_START_ORDER_FIELD));
        for (size_t i = 0; i < LP_HEAP_QUANTITIES; i++)
            entry.figures[i] = json_object_get_uint64(json_object_object_get(value, LP_FIGURE_FIELDS[i]));
        entry.has_figures = json_object_object_get_ex(value, LP_FIGURE_FIELDS[0], NULL);
        lp_strings_intern(&matcher->keys, key);
        LP_VECTOR_PUSH(&matcher->entries, entry);
    }
    matcher->renamings = lp_allocate(matcher->entries.count, sizeof *matcher->renamings);
}

static void give_name(struct matcher *matcher, const struct lp_entry *entry, const char *name) {
    renaming_of(matcher, entry)->name = lp_strdup(name);
    lp_strings_intern(&matcher->given_names, name);
}

static void take_namesake(struct matcher *matcher, const struct lp_claim *claim) {
    LP_VECTOR_EACH (candidate, &claim->candidates)
        if (strcmp((*candidate)->key, claim->test->name) == 0)
            give_name(matcher, *candidate, claim->test->name);
}

/* The test takes any one of its candidates, so that it is not new and that one is not missing. It is judged by all. */
static void take_entry(struct matcher *matcher, const struct lp_claim *claim) {
    const char *name = claim->test->name;
    LP_VECTOR_EACH (candidate, &claim->candidates)
        if (!lp_strings_find(&matcher->given_names, name) && !renaming_of(matcher, *candidate)->name)
            give_name(matcher, *candidate, name);
    if (!claim->is_proven || !lp_strings_find(&matcher->given_names, name))
        LP_VECTOR_EACH (candidate, &claim->candidates)
            LP_VECTOR_PUSH(&renaming_of(matcher, *candidate)->possible_tests, name);
    lp_strings_intern(&matcher->given_names, name); /* no other entry may get it by its number */
}

static bool has_secret(const struct lp_entry *entry) {
    return strcmp(entry->stem, entry->masked_stem) != 0;
}

/* An entry keeps its name if it can, and otherwise takes the first free number. */
static void name_the_rest(struct matcher *matcher, bool keeps_secrets) {
    LP_VECTOR_EACH (entry, &matcher->entries)
        if (!renaming_of(matcher, entry)->name && (keeps_secrets || !has_secret(entry)) &&
            !lp_strings_find(&matcher->given_names, entry->key))
            give_name(matcher, entry, entry->key);
    LP_VECTOR_EACH (entry, &matcher->entries) {
        for (size_t number = 1; !renaming_of(matcher, entry)->name; number++) {
            char *name = number > 1 ? lp_format("%s #%zu", entry->masked_stem, number) : lp_strdup(entry->masked_stem);
            if (!lp_strings_find(&matcher->given_names, name))
                give_name(matcher, entry, name);
            free(name);
        }
    }
}

/* `zone` is the rest of the key, which is empty for the process itself. */
static void list_as_candidate(struct lp_baseline *baseline, const struct renaming *renaming, const char *zone,
                              struct json_object *value) {
    LP_VECTOR_EACH (test, &renaming->possible_tests) {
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
        const struct lp_entry *entry = entry_of(matcher, key);
        char *name =
            entry ? lp_format("%s%s", renaming_of(matcher, entry)->name, key + strlen(entry->key)) : lp_mask_text(key);
        json_object_object_add(baseline->tests, name, json_object_get(value));
        free(name);
        if (entry)
            list_as_candidate(baseline, renaming_of(matcher, entry), key + strlen(entry->key), value);
    }
}

static void list_former_names(struct lp_baseline *baseline, const lp_claims *claims) {
    json_object_put(baseline->former_names);
    baseline->former_names = lp_allocated(json_object_new_object());
    json_object_put(baseline->guesses);
    baseline->guesses = lp_allocated(json_object_new_object());
    LP_VECTOR_EACH (claim, claims) {
        if (!claim->is_guess && (!claim->was_named_otherwise || claim->candidates.count != 1))
            continue;
        const struct lp_entry *entry = claim->candidates.items[0];
        char *name = lp_baseline_name_to_show(entry->masked_stem);
        char *both = entry->harness_name ? lp_format("%s (%s)", name, entry->harness_name) : lp_strdup(name);
        lp_json_set_text(claim->is_guess ? baseline->guesses : baseline->former_names, claim->test->name, both);
        free(both);
        free(name);
    }
}

static void release(struct matcher *matcher) {
    LP_VECTOR_EACH (entry, &matcher->entries) {
        free(entry->stem);
        free(entry->masked_stem);
        free(renaming_of(matcher, entry)->name);
        LP_VECTOR_DEINIT(&renaming_of(matcher, entry)->possible_tests);
    }
    free(matcher->renamings);
    LP_VECTOR_DEINIT(&matcher->entries);
    lp_strings_deinit(&matcher->keys);
    lp_strings_deinit(&matcher->given_names);
    json_object_put(matcher->tests);
}

bool lp_baseline_match_names(struct lp_baseline *baseline, const struct lp_suite *suite,
                             enum lp_match_purpose purpose) {
    struct matcher matcher = {baseline->tests};
    list_entries(&matcher);
    lp_claims claims = lp_find_candidates(suite, &matcher.entries, purpose);
    LP_VECTOR_EACH (claim, &claims)
        take_namesake(&matcher, claim);
    LP_VECTOR_EACH (claim, &claims)
        take_entry(&matcher, claim);
    name_the_rest(&matcher, purpose == LP_MATCH_TO_REPLACE);
    rename_entries(&matcher, baseline);
    list_former_names(baseline, &claims);

    bool holds_secret = false;
    LP_VECTOR_EACH (entry, &matcher.entries)
        holds_secret |= has_secret(entry);
    LP_VECTOR_EACH (claim, &claims) {
        holds_secret |= claim->reveals_secret;
        LP_VECTOR_DEINIT(&claim->candidates);
    }
    LP_VECTOR_DEINIT(&claims);
    release(&matcher);
    return holds_secret;
}
