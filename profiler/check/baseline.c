/* Reads a baseline, and answers from it. */
#include "profiler/check/baseline.h"

#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/text_file.h"
#include "profiler/event/secrets.h"

const char *const LP_FIGURE_FIELDS[] = {"allocations", "peak_bytes"};
const char *const LP_SHARE_FIELDS[] = {"allocations_by_function", "peak_bytes_by_function", "longest_call_ns"};
const char LP_BASELINE_VERSION_FIELD[] = "limpet_baseline", LP_START_ORDER_FIELD[] = "start_order";
const char LP_HARNESS_NAME_FIELD[] = "harness_name", LP_LEAKS_FIELD[] = "leaks";

/* json-c keeps no places, so a mistake is found again by the keys that lead to it. */
struct trail {
    const lp_lines *lines;
    const char *keys[4];
};

static size_t line_of(const struct trail *trail) {
    size_t line = 0;
    for (size_t depth = 0; depth < LP_COUNT(trail->keys) && trail->keys[depth]; depth++) {
        struct json_object *key = lp_json_text(trail->keys[depth]);
        const char *quoted = json_object_to_json_string_ext(key, JSON_C_TO_STRING_NOSLASHESCAPE);
        size_t at = line;
        while (at < trail->lines->count && !strstr(trail->lines->items[at], quoted))
            at++;
        line = at < trail->lines->count ? at : line;
        json_object_put(key);
    }
    return line + 1;
}

static struct lp_error *mistake(const struct trail *trail, const char *complaint) {
    size_t depth = LP_COUNT(trail->keys) - 1;
    while (!trail->keys[depth])
        depth--;
    char *key = lp_mask_text(trail->keys[depth]);
    struct lp_error *error = lp_errorf("line %zu: \"%.80s\" %s", line_of(trail), key, complaint);
    free(key);
    return error;
}

static bool is_count(struct json_object *value) {
    return json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0;
}

static bool is_list_of_counts(struct json_object *value) {
    bool is_one = json_object_is_type(value, json_type_array);
    for (size_t i = 0; is_one && i < json_object_array_length(value); i++)
        is_one = is_count(json_object_array_get_idx(value, i));
    return is_one;
}

static const char NO_COUNT[] = "should be a whole number, from 0", NO_OBJECT[] = "should be an object";

static struct lp_error *check_shares(struct trail trail, struct json_object *shares, enum lp_quantity quantity) {
    if (!json_object_is_type(shares, json_type_object))
        return mistake(&trail, NO_OBJECT);
    json_object_object_foreach(shares, name, value) {
        trail.keys[3] = name;
        if (quantity == LP_QUANTITY_TIME ? !is_count(value) : !is_list_of_counts(value))
            return mistake(&trail, quantity == LP_QUANTITY_TIME ? NO_COUNT : "should be a list of whole numbers");
    }
    return NULL;
}

static bool is_list_of_leaks(struct json_object *value) {
    bool is_one = json_object_is_type(value, json_type_array);
    for (size_t i = 0; is_one && i < json_object_array_length(value); i++) {
        struct json_object *leak = json_object_array_get_idx(value, i);
        is_one = is_count(json_object_object_get(leak, "blocks")) && is_count(json_object_object_get(leak, "bytes"));
    }
    return is_one;
}

static struct lp_error *check_leaks(struct trail trail, struct json_object *leaks) {
    if (!json_object_is_type(leaks, json_type_object))
        return mistake(&trail, NO_OBJECT);
    json_object_object_foreach(leaks, signature, list) {
        trail.keys[3] = signature;
        if (!is_list_of_leaks(list))
            return mistake(&trail, "should be a list such as [{\"blocks\": 1, \"bytes\": 40}]");
    }
    return NULL;
}

static struct lp_error *check_field(struct trail trail, struct json_object *value) {
    if (strcmp(trail.keys[2], LP_LEAKS_FIELD) == 0)
        return check_leaks(trail, value);
    if (strcmp(trail.keys[2], LP_HARNESS_NAME_FIELD) == 0)
        return json_object_is_type(value, json_type_string) ? NULL : mistake(&trail, "should be a string");
    if (strcmp(trail.keys[2], LP_START_ORDER_FIELD) == 0)
        return is_count(value) ? NULL : mistake(&trail, NO_COUNT);
    for (enum lp_quantity quantity = 0; quantity <= LP_QUANTITY_TIME; quantity++) {
        if (quantity != LP_QUANTITY_TIME && strcmp(trail.keys[2], LP_FIGURE_FIELDS[quantity]) == 0)
            return is_count(value) ? NULL : mistake(&trail, NO_COUNT);
        if (strcmp(trail.keys[2], LP_SHARE_FIELDS[quantity]) == 0)
            return check_shares(trail, value, quantity);
    }
    return mistake(&trail, "is no figure of a test; those are allocations, peak_bytes, leaks and longest_call_ns");
}

static struct lp_error *check_test(struct trail trail, struct json_object *test) {
    if (!json_object_is_type(test, json_type_object))
        return mistake(&trail, NO_OBJECT);
    struct lp_error *error = NULL;
    json_object_object_foreach(test, field, value) {
        trail.keys[2] = field;
        error = error ? error : check_field(trail, value);
    }
    return error;
}

static struct lp_error *check_document(const lp_lines *lines, struct json_object *document) {
    struct json_object *version = json_object_object_get(document, LP_BASELINE_VERSION_FIELD),
                       *tests = json_object_object_get(document, "tests");
    const struct trail to_version = {lines, {LP_BASELINE_VERSION_FIELD}};
    if (!json_object_object_get_ex(document, LP_BASELINE_VERSION_FIELD, NULL))
        return lp_errorf("line 1: this is no baseline; --save-baseline makes one");
    if (!is_count(version))
        return mistake(&to_version, NO_COUNT);
    if (json_object_get_int64(version) > LP_BASELINE_VERSION)
        return mistake(&to_version, "is that of a later limpet; upgrade");
    if (!json_object_is_type(tests, json_type_object))
        return mistake(&(struct trail){lines, {"tests"}}, NO_OBJECT);
    struct lp_error *error = NULL;
    json_object_object_foreach(tests, name, test) {
        error = error ? error : check_test((struct trail){lines, {"tests", name}}, test);
    }
    return error;
}

static struct lp_error *syntax_error(const lp_lines *lines, size_t line, const char *cause) {
    const char *text = lines->items[line];
    if (strncmp(text, "<<<<<<<", 7) == 0)
        return lp_errorf("line %zu: a merge has left a conflict here; resolve it, or save the baseline again",
                         line + 1);
    char *masked = lp_mask_text(text);
    struct lp_error *error = lp_errorf("line %zu: this is not JSON (%s): %.60s", line + 1, cause, masked);
    free(masked);
    return error;
}

static struct lp_error *parse(const lp_lines *lines, struct json_object **ret) {
    struct json_tokener *tokener = lp_allocated(json_tokener_new());
    struct lp_error *error = NULL;
    for (size_t i = 0; i < lines->count && !error; i++) {
        char *text = lp_format("%s\n", lines->items[i]);
        size_t used = 0;
        if (!*ret) {
            *ret = json_tokener_parse_ex(tokener, text, (int)strlen(text));
            used = json_tokener_get_parse_end(tokener);
        }
        enum json_tokener_error state = json_tokener_get_error(tokener);
        if (state != json_tokener_success && state != json_tokener_continue)
            error = syntax_error(lines, i, json_tokener_error_desc(state));
        else if (*ret && text[used] && text[used] != '\n' && strncmp(text + used, "//", 2) != 0)
            error = syntax_error(lines, i, "more follows its end");
        free(text);
    }
    json_tokener_free(tokener);
    if (!error && !*ret)
        error = lines->count ? lp_errorf("line %zu: the file ends before its JSON does", lines->count)
                             : lp_errorf("the file is empty; --save-baseline makes a baseline");
    return error;
}

struct lp_error *lp_baseline_read(struct lp_baseline *baseline, const char *path) {
    lp_lines lines;
    struct json_object *document = NULL;
    struct lp_error *error = lp_read_lines(path, &lines);
    if (!error && !(error = parse(&lines, &document)) && !(error = check_document(&lines, document))) {
        lp_baseline_deinit(baseline);
        baseline->tests = json_object_get(json_object_object_get(document, "tests"));
    }
    json_object_put(document);
    lp_lines_deinit(&lines);
    return error;
}

void lp_baseline_deinit(struct lp_baseline *baseline) {
    json_object_put(baseline->tests);
    json_object_put(baseline->candidates);
    json_object_put(baseline->former_names);
    json_object_put(baseline->guesses);
    *baseline = (struct lp_baseline){0};
}

/* Accepts NULL, and a name that is not UTF-8. */
static struct json_object *member(struct json_object *object, const char *name) {
    char *key = lp_text_valid_utf8(name);
    struct json_object *value = json_object_object_get(object, key);
    free(key);
    return value;
}

bool lp_baseline_has(const struct lp_baseline *baseline, const char *test) {
    return member(baseline->tests, test);
}

size_t lp_baseline_candidates(const struct lp_baseline *baseline, const char *test) {
    struct json_object *candidates = member(baseline->candidates, test);
    return candidates ? json_object_array_length(candidates) : 0;
}

struct lp_baseline_entry lp_baseline_entry(const struct lp_baseline *baseline, const char *test, size_t candidate) {
    struct json_object *candidates = member(baseline->candidates, test);
    return (struct lp_baseline_entry){candidates ? json_object_array_get_idx(candidates, candidate)
                                                 : member(baseline->tests, test)};
}

bool lp_baseline_figure(const struct lp_baseline *baseline, const char *test, enum lp_quantity quantity,
                        const char *zone, struct lp_figure_range *ret) {
    size_t count = LP_MAX(lp_baseline_candidates(baseline, test), 1);
    bool has_figure = false;
    *ret = (struct lp_figure_range){0};
    for (size_t i = 0; i < count; i++) {
        struct json_object *entry = lp_baseline_entry(baseline, test, i).fields;
        struct json_object *figure = quantity == LP_QUANTITY_TIME
                                         ? member(member(entry, LP_SHARE_FIELDS[quantity]), zone)
                                         : member(entry, LP_FIGURE_FIELDS[quantity]);
        if (!figure)
            continue;
        uint64_t amount = json_object_get_uint64(figure);
        ret->least = has_figure ? LP_MIN(ret->least, amount) : amount;
        ret->most = LP_MAX(ret->most, amount);
        has_figure = true;
    }
    return has_figure;
}

static uint64_t sum_of(struct json_object *list, lp_amounts *parts) {
    uint64_t sum = 0;
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        uint64_t part = json_object_get_uint64(json_object_array_get_idx(list, i));
        sum += part;
        if (parts)
            LP_VECTOR_PUSH(parts, part);
    }
    return sum;
}

uint64_t lp_baseline_share(const struct lp_baseline *baseline, const char *test, enum lp_quantity quantity,
                           const char *function, lp_amounts *lines) {
    struct json_object *shares = member(member(baseline->tests, test), LP_SHARE_FIELDS[quantity]);
    if (member(shares, function))
        return sum_of(member(shares, function), lines);
    struct lp_figure_range total;
    lp_baseline_figure(baseline, test, quantity, NULL, &total);
    uint64_t rest = total.most, lightest = UINT64_MAX;
    if (!shares)
        return rest;
    json_object_object_foreach(shares, name, list) {
        (void)name;
        uint64_t share = sum_of(list, NULL);
        rest -= LP_MIN(rest, share);
        lightest = LP_MIN(lightest, share);
    }
    return LP_MIN(rest, lightest);
}

bool lp_baseline_lists(const struct lp_baseline *baseline, const char *test, enum lp_quantity quantity,
                       const char *function) {
    return member(member(member(baseline->tests, test), LP_SHARE_FIELDS[quantity]), function);
}

bool lp_baseline_has_leaks(struct lp_baseline_entry entry) {
    return member(entry.fields, LP_LEAKS_FIELD);
}

static void add_leaks(struct json_object *list, lp_known_leaks *leaks) {
    for (size_t i = 0; list && i < json_object_array_length(list); i++) {
        struct json_object *leak = json_object_array_get_idx(list, i);
        LP_VECTOR_PUSH(leaks,
                       {json_object_get_uint64(member(leak, "blocks")), json_object_get_uint64(member(leak, "bytes"))});
    }
}

lp_known_leaks lp_baseline_leaks(struct lp_baseline_entry entry, const char *signature) {
    lp_known_leaks leaks = {0};
    add_leaks(member(member(entry.fields, LP_LEAKS_FIELD), signature), &leaks);
    return leaks;
}

struct lp_known_leak lp_sum_of_leaks(const lp_known_leaks *leaks) {
    struct lp_known_leak sum = {0};
    LP_VECTOR_EACH (each, leaks)
        sum = (struct lp_known_leak){sum.blocks + each->blocks, sum.bytes + each->bytes};
    return sum;
}

struct lp_known_leak lp_baseline_total_leaks(struct lp_baseline_entry entry) {
    struct json_object *lists = member(entry.fields, LP_LEAKS_FIELD);
    if (!lists)
        return (struct lp_known_leak){0};
    lp_known_leaks leaks = {0};
    json_object_object_foreach(lists, signature, list) {
        (void)signature;
        add_leaks(list, &leaks);
    }
    struct lp_known_leak total = lp_sum_of_leaks(&leaks);
    LP_VECTOR_DEINIT(&leaks);
    return total;
}
