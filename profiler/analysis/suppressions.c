#include "profiler/analysis/suppressions.h"

#include <string.h>

#include "base/memory.h"
#include "base/text_file.h"
#include "symbolizer/short_names.h"

static const char SUPPRESSIONS_FUNCTION[] = "__lsan_default_suppressions", OFF_FUNCTION[] = "__lsan_is_turned_off";

/* Sets `*ret` to NULL for a blank line or a comment. */
static struct lp_error *parse_line(const char *line, const char **ret) {
    static const char KIND[] = "leak";
    const char *rest = strncmp(line, KIND, strlen(KIND)) == 0 ? line + strlen(KIND) : "";
    rest += strspn(rest, " \t");
    const char *pattern = *rest == ':' ? rest + 1 + strspn(rest + 1, " \t") : "";
    *ret = NULL;
    if (!*line || *line == '#')
        return NULL;
    if (!*pattern)
        return lp_errorf("expected leak:PATTERN, as in leak:libfontconfig, and found '%.60s'", line);
    if (lp_leak_pattern_matches_all(pattern))
        return lp_errorf("'%.60s' would excuse every leak; name a function, a source file or a library", line);
    *ret = pattern;
    return NULL;
}

struct lp_error *lp_suppressions_read(struct lp_suppressions *suppressions, const char *path) {
    lp_lines lines;
    struct lp_error *error = lp_read_lines(path, &lines);
    for (size_t i = 0; i < lines.count && !error; i++) {
        const char *pattern;
        struct lp_error *mistake = parse_line(lines.items[i], &pattern);
        if (mistake)
            error = lp_errorf("line %zu: %s", i + 1, mistake->message);
        else if (pattern)
            LP_VECTOR_PUSH(&suppressions->list,
                           {lp_strdup(pattern), lp_format("%s:%zu", path, i + 1), lp_leak_pattern_make(pattern)});
        lp_error_destroy(mistake);
    }
    lp_lines_deinit(&lines);
    return error;
}

/* Of a program. */
struct rule {
    char *pattern;
    size_t line;
    struct lp_leak_pattern matcher;
};

typedef LP_VECTOR(struct rule) rule_list;

void lp_suppressions_deinit(struct lp_suppressions *suppressions) {
    LP_VECTOR_EACH (each, &suppressions->list) {
        free(each->pattern);
        free(each->place);
        lp_leak_pattern_deinit(&each->matcher);
    }
    LP_VECTOR_DEINIT(&suppressions->list);
    LP_MAP_EACH (entry, &suppressions->rules_of_text) {
        rule_list *rules = lp_map_get_pointer(&suppressions->rules_of_text, entry->key);
        LP_VECTOR_EACH (rule, rules) {
            free(rule->pattern);
            lp_leak_pattern_deinit(&rule->matcher);
        }
        LP_VECTOR_DEINIT(rules);
        free(rules);
    }
    lp_map_deinit(&suppressions->rules_of_text);
    lp_map_deinit(&suppressions->last_fact);
    LP_VECTOR_DEINIT(&suppressions->earlier_fact);
}

/* Whether one leak is excused. */
struct query {
    struct lp_suppressions *suppressions;
    const struct lp_catalog *catalog;
    const struct lp_leak *leak;
    uint32_t process;
};

static void index_facts(struct lp_suppressions *suppressions, const struct lp_catalog *catalog) {
    for (size_t i = suppressions->earlier_fact.count; i < catalog->leak_facts.count; i++) {
        uint64_t key = lp_pair(catalog->leak_facts.items[i].kind, catalog->leak_facts.items[i].subject);
        LP_VECTOR_PUSH(&suppressions->earlier_fact, (uint32_t)lp_map_get(&suppressions->last_fact, key));
        lp_map_put(&suppressions->last_fact, key, i + 1);
    }
}

/* The one before `fact`, or for NULL the last; NULL at the end. */
static const struct lp_leak_fact *find_fact(const struct query *query, enum lp_leak_fact_kind kind, uint32_t subject,
                                            const struct lp_leak_fact *fact) {
    const struct lp_leak_fact *facts = query->catalog->leak_facts.items;
    uint64_t number = fact ? query->suppressions->earlier_fact.items[fact - facts]
                           : lp_map_get(&query->suppressions->last_fact, lp_pair(kind, subject));
    return number ? &facts[number - 1] : NULL;
}

/* LeakSanitizer's stacks begin with the allocator's function. Its operator new calls no malloc. */
static bool matches_callee(const struct query *query, const struct lp_leak_pattern *pattern, uint32_t stack) {
    const struct lp_catalog *catalog = query->catalog;
    struct lp_stack_cursor cursor = lp_stack_cursor(catalog, stack);
    const struct lp_location *caller = lp_stack_next(&cursor);
    if (caller && strcmp(lp_catalog_text(catalog, caller->function), "operator new") == 0)
        return false;
    uint32_t frame = catalog->stacks.items[stack].frame;
    for (const struct lp_leak_fact *fact = NULL; (fact = find_fact(query, LP_FACT_CALLEE, frame, fact));)
        if (lp_leak_pattern_matches_function(pattern, lp_catalog_text(catalog, fact->text)))
            return true;
    return false;
}

static bool is_unknown_to_lsan(const struct query *query, const struct lp_module *module) {
    for (const struct lp_leak_fact *fact = NULL; (fact = find_fact(query, LP_FACT_UNLOADED, query->process, fact));)
        if (fact->text == module->path)
            return true;
    return module->kind == LP_MODULE_GENERATED;
}

static bool matches_function(const struct lp_leak_pattern *pattern, const char *names) {
    bool matches = lp_leak_pattern_matches_function(pattern, names);
    for (const char *rest = strstr(names, LP_FOLDED_DIVIDER) ? names : NULL; rest && !matches;) {
        char *name = lp_take_folded_name(&rest);
        matches = lp_leak_pattern_matches_function(pattern, name);
        free(name);
    }
    return matches;
}

static bool matches_stack(const struct query *query, const struct lp_leak_pattern *pattern, uint32_t stack) {
    const struct lp_catalog *catalog = query->catalog;
    bool matches_unknown = lp_leak_pattern_matches_path(pattern, "<unknown module>");
    struct lp_stack_cursor cursor = lp_stack_cursor(catalog, stack);
    for (const struct lp_location *location; (location = lp_stack_next(&cursor));) {
        const struct lp_module *module = &catalog->modules.items[cursor.module];
        if (matches_function(pattern, lp_catalog_text(catalog, location->function)) ||
            lp_leak_pattern_matches_path(pattern, lp_catalog_text(catalog, location->file)) ||
            lp_leak_pattern_matches_path(pattern, lp_catalog_text(catalog, module->path)) ||
            lp_leak_pattern_matches_path(pattern, lp_catalog_text(catalog, module->real_path)) ||
            (matches_unknown && is_unknown_to_lsan(query, module)))
            return true;
    }
    return matches_callee(query, pattern, stack);
}

static bool matches(const struct query *query, const struct lp_leak_pattern *pattern) {
    const struct lp_leak *leak = query->leak;
    return matches_stack(query, pattern, leak->stack) ||
           (leak->leader && matches_stack(query, pattern, leak->leader - 1));
}

/* Adds it if it is new. Takes `place`. */
static struct lp_suppression *entry_of_program(struct lp_suppressions *suppressions, const char *pattern, char *place) {
    LP_VECTOR_EACH (each, &suppressions->list) {
        if (each->is_programs && strcmp(each->pattern, pattern) == 0 && strcmp(each->place, place) == 0) {
            free(place);
            return each;
        }
    }
    LP_VECTOR_PUSH(&suppressions->list, {lp_strdup(pattern), place, .is_programs = true});
    return &suppressions->list.items[suppressions->list.count - 1];
}

/* A mistake cannot be put right by whoever reads the capture, so it costs only its own line. */
static const rule_list *rules_of(const struct query *query, uint32_t text) {
    struct lp_suppressions *suppressions = query->suppressions;
    rule_list *rules = lp_map_get_pointer(&suppressions->rules_of_text, text);
    if (rules)
        return rules;
    lp_map_put_pointer(&suppressions->rules_of_text, text, rules = LP_NEW(rule_list));
    lp_lines lines = {0};
    lp_text_lines(lp_catalog_text(query->catalog, text), &lines);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *pattern;
        struct lp_error *mistake = parse_line(line, &pattern);
        if (mistake)
            entry_of_program(suppressions, strchr(line, ':') ? strchr(line, ':') + 1 : line,
                             lp_format("%s:%zu, refused: %s", SUPPRESSIONS_FUNCTION, i + 1, mistake->message));
        else if (pattern)
            LP_VECTOR_PUSH(rules, {lp_strdup(pattern), i + 1, lp_leak_pattern_make(pattern)});
        lp_error_destroy(mistake);
    }
    lp_lines_deinit(&lines);
    return rules;
}

static struct lp_suppression *find_excuse(const struct query *query) {
    struct lp_suppressions *suppressions = query->suppressions;
    LP_VECTOR_EACH (each, &suppressions->list)
        if (!each->is_programs && matches(query, &each->matcher))
            return each;
    if (find_fact(query, LP_FACT_TURNED_OFF, query->process, NULL))
        return entry_of_program(suppressions, "*", lp_strdup(OFF_FUNCTION));
    const struct lp_leak_fact *own = find_fact(query, LP_FACT_SUPPRESSIONS, query->process, NULL);
    const rule_list *rules = own ? rules_of(query, own->text) : &(rule_list){0};
    LP_VECTOR_EACH (rule, rules)
        if (matches(query, &rule->matcher))
            return entry_of_program(suppressions, rule->pattern,
                                    lp_format("%s:%zu", SUPPRESSIONS_FUNCTION, rule->line));
    return NULL;
}

bool lp_suppressions_excuse(struct lp_suppressions *suppressions, const struct lp_catalog *catalog,
                            const struct lp_leak *leak) {
    index_facts(suppressions, catalog);
    struct lp_suppression *excuse =
        find_excuse(&(struct query){suppressions, catalog, leak, catalog->threads.items[leak->thread].process});
    if (excuse) {
        excuse->blocks += leak->blocks;
        excuse->bytes += leak->bytes;
    }
    return excuse;
}
