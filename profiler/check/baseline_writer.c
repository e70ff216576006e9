/* Writes a baseline: sorted, and with a line for each figure, so that its changes read well in a diff. */
#include <string.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/text_file.h"
#include "profiler/check/baseline_names.h"

static void add_member(struct json_object *object, const char *name, struct json_object *value) {
    char *key = lp_text_valid_utf8(name);
    json_object_object_add(object, key, value);
    free(key);
}

static void add_shares(struct json_object *object, struct lp_sites *sites, const lp_stack_amounts *stacks) {
    enum {
        FUNCTIONS_KEPT = 8
    };
    lp_shares shares = lp_shares_of(sites, stacks);
    for (size_t i = 0; i < LP_MIN(shares.count, FUNCTIONS_KEPT); i++) {
        struct json_object *lines = lp_allocated(json_object_new_array());
        LP_VECTOR_EACH (line, &shares.items[i].lines)
            json_object_array_add(lines, json_object_new_uint64(line->amount));
        add_member(object, shares.items[i].function, lines);
    }
    lp_shares_deinit(&shares);
}

/* `next` is the first loss that is not of an earlier test. A test without leaks gets the field too, since that says
 * that it was scanned. */
static void add_leaks(struct json_object *entry, const lp_losses *losses, size_t *next, size_t test) {
    struct json_object *leaks = lp_json_add_object(entry, LP_LEAKS_FIELD), *list = NULL;
    for (const char *signature = NULL; *next < losses->count && losses->items[*next].test <= test; ++*next) {
        const struct lp_loss *loss = &losses->items[*next];
        if (loss->test < test)
            continue;
        if (!signature || strcmp(signature, loss->signature) != 0) {
            signature = loss->signature;
            add_member(leaks, signature, list = lp_allocated(json_object_new_array()));
        }
        struct json_object *leak = lp_json_append_object(list);
        lp_json_set_count(leak, "blocks", loss->blame.blocks);
        lp_json_set_count(leak, "bytes", loss->blame.amount);
    }
}

static struct json_object *add_test(struct json_object *tests, struct lp_sites *sites, const struct lp_test *test) {
    const struct lp_catalog *catalog = sites->catalog;
    struct json_object *entry = lp_json_add_object(tests, test->name);
    if (test->start_order)
        lp_json_set_count(entry, LP_START_ORDER_FIELD, test->start_order);
    for (size_t i = 0; i < LP_HEAP_QUANTITIES && !test->is_split; i++) {
        lp_json_set_count(entry, LP_FIGURE_FIELDS[i], test->figures[i]);
        if (test->figures[i])
            add_shares(lp_json_add_object(entry, LP_SHARE_FIELDS[i]), sites, &test->stacks[i]);
    }
    struct json_object *calls =
        test->longest_calls.count ? lp_json_add_object(entry, LP_SHARE_FIELDS[LP_QUANTITY_TIME]) : NULL;
    LP_VECTOR_EACH (call, &test->longest_calls)
        add_member(calls, lp_catalog_text(catalog, catalog->zones.items[call->zone].name),
                   json_object_new_uint64(call->amount));
    return entry;
}

/* Only where the command might not do, so that a plain suite has the same baseline under every harness. A test that is
 * saved alone may have namesakes elsewhere. */
static void add_harness_name(struct json_object *entry, const struct lp_test *test, bool is_alone) {
    if (test->harness_name && (is_alone || test->namesakes > 0 || strchr(test->name, ' ')))
        lp_json_set_text(entry, LP_HARNESS_NAME_FIELD, test->harness_name);
}

static void remove_zones_of(struct json_object *tests, const char *name) {
    size_t length = strlen(name);
    json_object_object_foreach(tests, key, value) {
        (void)value;
        if (strncmp(key, name, length) == 0 && strncmp(key + length, ": ", 2) == 0)
            json_object_object_del(tests, key);
    }
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_plain(struct lp_buffer *out, struct json_object *value) {
    lp_buffer_put_text(out, json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
}

static void put_break(struct lp_buffer *out, int depth) {
    lp_buffer_put_text(out, "\n");
    for (int i = 0; i < depth; i++)
        lp_buffer_put_text(out, "  ");
}

static void put_value(struct lp_buffer *out, struct json_object *value, int depth) {
    if (!json_object_is_type(value, json_type_object) || json_object_object_length(value) == 0) {
        put_plain(out, value);
        return;
    }
    LP_VECTOR(const char *) keys = {0};
    json_object_object_foreach(value, name, unused) {
        (void)unused;
        LP_VECTOR_PUSH(&keys, name);
    }
    LP_VECTOR_SORT(&keys, compare_keys);
    LP_VECTOR_EACH (each, &keys) {
        struct json_object *key = lp_json_text(*each);
        lp_buffer_put_text(out, each == keys.items ? "{" : ",");
        put_break(out, depth + 1);
        put_plain(out, key);
        lp_buffer_put_text(out, ": ");
        put_value(out, json_object_object_get(value, *each), depth + 1);
        json_object_put(key);
    }
    put_break(out, depth);
    lp_buffer_put_text(out, "}");
    LP_VECTOR_DEINIT(&keys);
}

/* Takes `tests`. */
static struct lp_error *write_file(struct json_object *tests, const struct lp_baseline_update *update) {
    struct json_object *document = lp_allocated(json_object_new_object());
    lp_json_set_count(document, LP_BASELINE_VERSION_FIELD, LP_BASELINE_VERSION);
    json_object_object_add(document, "tests", tests);
    struct lp_buffer out = {0};
    put_value(&out, document, 0);
    put_break(&out, 0);
    json_object_put(document);
    /* Saved as UTF-16 with CRLF, it must still be read. */
    bool is_too_large = out.size > LP_TEXT_FILE_SIZE_MAX / 3;
    int cause = is_too_large ? 0 : lp_os_replace_file(update->path, out.bytes, out.size, update->captures);
    lp_buffer_deinit(&out);
    if (is_too_large)
        return lp_errorf("it would be over %d MiB; split the suite with --process", LP_TEXT_FILE_SIZE_MAX / 3 >> 20);
    return cause ? lp_errorf("%s", strerror(cause)) : NULL;
}

/* Whether any of the test's figures is above, or below, that of its entry. */
struct change {
    bool has_grown, has_shrunk;
};

static void note_change(struct change *change, uint64_t amount, struct lp_figure_range old) {
    change->has_grown |= amount > old.least;
    change->has_shrunk |= amount < old.most;
}

static struct change change_of(const struct lp_baseline *old, const struct lp_catalog *catalog,
                               const struct lp_test *test) {
    struct change change = {0};
    struct lp_figure_range range;
    for (enum lp_quantity quantity = 0; quantity < LP_QUANTITY_TIME && !test->is_split; quantity++)
        if (lp_baseline_figure(old, test->name, quantity, NULL, &range))
            note_change(&change, test->figures[quantity], range);
    LP_VECTOR_EACH (call, &test->longest_calls) {
        const char *zone = lp_catalog_text(catalog, catalog->zones.items[call->zone].name);
        if (lp_baseline_figure(old, test->name, LP_QUANTITY_TIME, zone, &range))
            note_change(&change, call->amount, range);
    }
    return change;
}

/* `next` is the first loss that is not of an earlier test. */
static void note_leaks(struct change *change, const struct lp_baseline *old, const char *name, const lp_losses *losses,
                       size_t *next, size_t test) {
    uint64_t bytes = 0;
    for (; *next < losses->count && losses->items[*next].test <= test; ++*next)
        bytes += losses->items[*next].blame.amount;
    for (size_t i = 0; i < lp_baseline_candidates(old, name); i++) {
        struct lp_baseline_entry entry = lp_baseline_entry(old, name, i);
        uint64_t known = lp_baseline_total_leaks(entry).bytes;
        if (lp_baseline_has_leaks(entry))
            note_change(change, bytes, (struct lp_figure_range){known, known});
    }
}

/* An entry that is not certain to be the test's may be another's, whose limit must not rise. */
static struct lp_error *check_replacements(const struct lp_baseline *old, const struct lp_suite *suite,
                                           struct lp_baseline_update *update) {
    for (size_t id = 1, next_loss = 0; id < suite->tests.count; id++) {
        const struct lp_test *test = &suite->tests.items[id];
        size_t candidates = lp_baseline_candidates(old, test->name);
        struct change change = candidates ? change_of(old, suite->catalog, test) : (struct change){0};
        if (update->leaks)
            note_leaks(&change, old, test->name, update->leaks, &next_loss, id);
        if (candidates > 1 && (change.has_grown || change.has_shrunk))
            return lp_errorf("%zu entries fit %s; save the whole suite, or name each test by LIMPET_TEST", candidates,
                             test->name);
        if (change.has_grown)
            return lp_errorf("the entry for %s has lower figures, and may be that of a test with another secret; "
                             "remove it if this test has grown, or else give each test another argument",
                             test->name);
        update->may_replace_other_test |= change.has_shrunk;
    }
    return NULL;
}

static struct lp_error *save(const struct lp_suite *suite, struct lp_baseline_update *update) {
    struct lp_baseline old = {0};
    struct lp_error *error =
        update->keeps_others && lp_os_has_content(update->path) ? lp_baseline_read(&old, update->path) : NULL;
    if (old.tests) {
        lp_baseline_match_names(&old, suite, LP_MATCH_TO_REPLACE);
        error = check_replacements(&old, suite, update);
    }
    if (error) {
        lp_baseline_deinit(&old);
        return error;
    }
    struct json_object *tests = old.tests ? json_object_get(old.tests) : lp_allocated(json_object_new_object());
    struct lp_sites sites = {suite->catalog};
    for (size_t id = 1; id < suite->tests.count && old.tests; id++)
        if (!suite->tests.items[id].zone)
            remove_zones_of(tests, suite->tests.items[id].name);
    for (size_t id = 1, next_loss = 0; id < suite->tests.count; id++) {
        const struct lp_test *test = &suite->tests.items[id];
        struct json_object *entry = add_test(tests, &sites, test);
        add_harness_name(entry, test, update->keeps_others);
        if (update->leaks && (update->allows_unscanned || !suite->tests.items[test->whole].lacks_scan))
            add_leaks(entry, update->leaks, &next_loss, id);
    }
    lp_sites_deinit(&sites);
    lp_baseline_deinit(&old);
    return write_file(tests, update);
}

struct lp_error *lp_baseline_save(const struct lp_suite *suite, struct lp_baseline_update *update) {
    int lock = update->keeps_others ? lp_os_lock_beside(update->path) : -1;
    struct lp_error *cause = save(suite, update);
    lp_os_unlock(lock);
    struct lp_error *error = cause ? lp_errorf("cannot save the baseline %s: %s", update->path, cause->message) : NULL;
    lp_error_destroy(cause);
    return error;
}
