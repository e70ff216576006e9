/* SARIF 2.1.0, as GitHub's code scanning takes it. That refuses a whole file if one result has no location. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "profiler/report/line_hash.h"
#include "profiler/report/verdict_causes.h"
#include "profiler/report/verdict_parts.h"
#include "profiler/symbols/source_file.h"

enum {
    RESULTS_MAX = 5000, /* GitHub keeps no more */
    TESTS_MAX = 10,
    STACKS_MAX = 3,
    FRAMES_MAX = 32,
    SOURCE_SIZE_MAX = 16 << 20
};

static const struct lp_gate_info PROGRAM_FAILED = {"program-failed", .title = "The program failed",
                                                   "Fix the failure that the program's own output reports."};
static const struct lp_gate_info MISSING_DATA = {"missing-data", .title = "Data is missing, so a gate cannot be judged",
                                                 "Remove the cause that the message names, and run the check again."};

struct sarif {
    struct lp_verdict *verdict;
    struct json_object *results;
    struct lp_map repeats; /* of each fingerprint */
};

/* Braces would be placeholders, and brackets a link. Line breaks stay. */
static void set_message(struct json_object *object, const char *text) {
    struct lp_buffer escaped = {0};
    for (; *text; text++) {
        lp_buffer_put(&escaped, strchr("{}", *text) ? text : "\\", strchr("{}[]", *text) != NULL);
        lp_buffer_put(&escaped, text, 1);
    }
    lp_buffer_put_text(&escaped, "");
    lp_json_set_text(lp_json_add_object(object, "message"), "text", (const char *)escaped.bytes);
    lp_buffer_deinit(&escaped);
}

static void set_file(struct json_object *location, const char *path, uint32_t line) {
    struct lp_buffer uri = {0};
    for (; *path; path++) {
        char part[4] = {*path};
        if ((*path & 0x80 || !isalnum((unsigned char)*path)) && !strchr("/-._~", *path))
            snprintf(part, sizeof part, "%%%02X", (unsigned char)*path);
        lp_buffer_put_text(&uri, part);
    }
    struct json_object *physical = lp_json_add_object(location, "physicalLocation");
    struct json_object *artifact = lp_json_add_object(physical, "artifactLocation");
    lp_json_set_text(artifact, "uri", uri.size ? (const char *)uri.bytes : "unknown");
    lp_json_set_text(artifact, "uriBaseId", "%SRCROOT%");
    lp_json_set_count(lp_json_add_object(physical, "region"), "startLine", line);
    lp_buffer_deinit(&uri);
}

static bool is_in_repository(struct lp_verdict *verdict, struct lp_site site) {
    return site.location->line && lp_site_path(verdict, site).is_inside;
}

/* Only a line of the repository can have an annotation. The result has no location if there is none. */
static struct lp_site first_in_repository(struct lp_verdict *verdict, struct lp_site site) {
    while (site.location && !is_in_repository(verdict, site))
        site = lp_own_caller(&verdict->sites, site);
    return site;
}

/* NULL unless the file is here as it was when the tests ran. */
static char *hash_line_of(struct lp_verdict *verdict, struct lp_site site) {
    char *path = lp_format("%s/%s", verdict->repository.root, lp_site_path(verdict, site).text), *hash = NULL;
    struct lp_buffer source = {0};
    if (lp_read_source_file(path, verdict->sites.catalog->recording.started_at, SOURCE_SIZE_MAX, &source)) {
        lp_buffer_put_text(&source, "");
        char *text = lp_text_valid_utf8((const char *)source.bytes);
        hash = lp_line_hash(text, site.location->line);
        free(text);
    }
    lp_buffer_deinit(&source);
    free(path);
    return hash;
}

/* Takes `identity`, which has no line number or figure. Results with the same one are numbered. `line_hash` may be
 * NULL. */
static void set_fingerprints(struct sarif *sarif, struct json_object *result, char *identity, const char *line_hash) {
    uint64_t hash = lp_text_hash(identity), number = lp_map_get(&sarif->repeats, hash) + 1;
    lp_map_put(&sarif->repeats, hash, number);
    char *own = lp_format("%016" PRIx64 ":%" PRIu64, hash, number);
    struct json_object *fingerprints = lp_json_add_object(result, "partialFingerprints");
    lp_json_set_text(fingerprints, "primaryLocationLineHash", line_hash ? line_hash : own);
    lp_json_set_text(fingerprints, "limpetCause/v1", own);
    free(own);
    free(identity);
}

/* `site` has no location if the result is about a whole program, which then stands in for the file. */
static struct json_object *add_result(struct sarif *sarif, const char *rule, const char *message, struct lp_site site,
                                      uint32_t process) {
    struct lp_verdict *verdict = sarif->verdict;
    struct json_object *result = lp_json_append_object(sarif->results);
    lp_json_set_text(result, "ruleId", rule);
    lp_json_set_text(result, "level", "error");
    set_message(result, message);
    struct json_object *location = lp_json_append_object(lp_json_add_array(result, "locations"));
    if (site.location)
        set_file(location, lp_site_path(verdict, site).text, site.location->line);
    else
        set_file(location, process ? lp_process_name(verdict->suite->catalog, process) : "", 1);
    return result;
}

/* From the outermost call in. */
static void add_code_flow(struct lp_verdict *verdict, struct json_object *flows, struct lp_site site) {
    struct lp_site frames[FRAMES_MAX];
    size_t count = 0;
    for (; (site = first_in_repository(verdict, site)).location && count < FRAMES_MAX;
         site = lp_own_caller(&verdict->sites, site))
        frames[count++] = site;
    if (count == 0)
        return;
    struct json_object *thread = lp_json_append_object(lp_json_add_array(lp_json_append_object(flows), "threadFlows"));
    struct json_object *steps = lp_json_add_array(thread, "locations");
    while (count-- > 0) {
        struct json_object *location = lp_json_add_object(lp_json_append_object(steps), "location");
        set_file(location, lp_site_path(verdict, frames[count]).text, frames[count].location->line);
        set_message(location, lp_site_function(verdict, frames[count]));
    }
}

static char *describe_effect(struct lp_verdict *verdict, const struct lp_cause *cause, const struct lp_effect *effect) {
    struct lp_buffer text = {0};
    size_t count = effect->findings.count;
    char *function = lp_cause_function(verdict, cause), *blame = lp_blame_text(effect->gate, &effect->blame, "");
    char *heading =
        lp_format("%s, in %s test%s: %s.", function, lp_show_count(count).text, lp_plural(count, "s"), blame);
    lp_buffer_put_text(&text, heading);
    for (size_t i = 0; i < LP_MIN(count, TESTS_MAX); i++) {
        char *label = lp_test_label(effect->findings.items[i].result->test), *name = lp_text_printable(label);
        char *what = lp_finding_text(&effect->findings.items[i]), *line = lp_format("\n%s: %s", name, what);
        lp_buffer_put_text(&text, line);
        free(line);
        free(what);
        free(name);
        free(label);
    }
    lp_buffer_put_text(&text, count > TESTS_MAX ? "\n…" : "");
    free(heading);
    free(blame);
    free(function);
    return lp_buffer_take_text(&text);
}

static struct lp_site heaviest_of(const lp_call_paths *paths) {
    const struct lp_call_path *heaviest = paths->items;
    LP_VECTOR_EACH (path, paths)
        heaviest = path->amount > heaviest->amount ? path : heaviest;
    return heaviest->site;
}

/* The heaviest stack by way of each of the first few callers. */
static void add_code_flows(struct lp_verdict *verdict, struct json_object *result, const struct lp_effect *effect) {
    lp_call_paths paths = {0};
    LP_VECTOR_EACH (path, &effect->paths)
        LP_VECTOR_PUSH(&paths, {path->site, path->amount, paths.count});
    while (paths.count > 1 && lp_follow_common_caller(&verdict->sites, &paths))
        continue;
    lp_callers callers = lp_split_by_caller(&verdict->sites, &paths);
    struct json_object *flows = lp_json_add_array(result, "codeFlows");
    for (size_t i = 0; i < LP_MIN(callers.count, STACKS_MAX); i++) {
        LP_VECTOR_EACH (path, &callers.items[i].paths)
            path->site = effect->paths.items[path->source].site;
        add_code_flow(verdict, flows, heaviest_of(&callers.items[i].paths));
    }
    lp_callers_deinit(&callers);
    LP_VECTOR_DEINIT(&paths);
}

static void add_effect(struct sarif *sarif, const struct lp_cause *cause, const struct lp_effect *effect) {
    struct lp_verdict *verdict = sarif->verdict;
    const char *rule = lp_gate_infos[effect->gate].option;
    struct lp_site site = first_in_repository(verdict, heaviest_of(&effect->paths));
    char *message = describe_effect(verdict, cause, effect);
    struct json_object *result = add_result(sarif, rule, message, site, cause->tests.items[0]->process);
    char *line_hash = site.location ? hash_line_of(verdict, site) : NULL;
    char *name = lp_stable_name(verdict->sites.catalog, site.location ? site : cause->site);
    set_fingerprints(sarif, result,
                     lp_format("%s\n%s\n%s\n%s", rule, effect->zone ? effect->zone : "",
                               site.location ? lp_site_path(verdict, site).text : "", name),
                     line_hash);
    add_code_flows(verdict, result, effect);
    free(name);
    free(line_hash);
    free(message);
}

static int compare_lines(const void *a, const void *b) {
    const struct lp_location *first = (*(const struct lp_cause *const *)a)->site.location,
                             *second = (*(const struct lp_cause *const *)b)->site.location;
    int order = LP_COMPARE(first ? first->line : 0, second ? second->line : 0);
    return order ? order : LP_COMPARE(*(const struct lp_cause *const *)a, *(const struct lp_cause *const *)b);
}

/* In the order of their lines, so that the numbers within a function do not depend on the figures. */
static void add_causes(struct sarif *sarif) {
    LP_VECTOR(const struct lp_cause *) causes = {0};
    size_t count = json_object_array_length(sarif->results);
    LP_VECTOR_EACH (cause, &sarif->verdict->causes)
        if ((count += cause->effects.count) <= RESULTS_MAX)
            LP_VECTOR_PUSH(&causes, cause);
    LP_VECTOR_SORT(&causes, compare_lines);
    LP_VECTOR_EACH (cause, &causes)
        LP_VECTOR_EACH (effect, &(*cause)->effects)
            add_effect(sarif, *cause, effect);
    LP_VECTOR_DEINIT(&causes);
}

static void add_problem(struct sarif *sarif, const struct lp_gate_info *rule, const char *message) {
    uint32_t root = lp_root_process(sarif->verdict->suite->catalog);
    set_fingerprints(sarif, add_result(sarif, rule->option, message, (struct lp_site){0}, root),
                     lp_strdup(rule->option), NULL);
}

static void add_notification(struct json_object *notifications, const char *level, const char *text) {
    struct json_object *notification = lp_json_append_object(notifications);
    lp_json_set_text(notification, "level", level);
    set_message(notification, text);
}

/* GitHub closes no alert after a run that was not successful. The result is for readers that only count those. */
static void add_invocation(struct sarif *sarif, struct json_object *run) {
    struct lp_verdict *verdict = sarif->verdict;
    lp_texts doubts = {0};
    LP_VECTOR_EACH (doubt, &verdict->doubts)
        LP_VECTOR_PUSH(&doubts, lp_strdup(*doubt));
    LP_VECTOR_EACH (result, &verdict->results)
        for (size_t i = result->has_inherited_doubt; i < result->doubts.count; i++)
            LP_VECTOR_PUSH(&doubts, lp_format("%s: %s", result->test->name, result->doubts.items[i]));
    struct json_object *invocation = lp_json_append_object(lp_json_add_array(run, "invocations"));
    lp_json_set_flag(invocation, "executionSuccessful", doubts.count == 0);
    struct json_object *notifications = lp_json_add_array(invocation, "toolExecutionNotifications");
    if (doubts.count > 0)
        add_problem(sarif, &MISSING_DATA, doubts.items[0]);
    LP_VECTOR_EACH (doubt, &doubts) {
        add_notification(notifications, "error", *doubt);
        free(*doubt);
    }
    LP_VECTOR_EACH (note, &verdict->notes)
        add_notification(notifications, "note", *note);
    LP_VECTOR_DEINIT(&doubts);
}

static void add_rule(struct json_object *rules, const struct lp_gate_info *info) {
    struct json_object *rule = lp_json_append_object(rules);
    char *description = lp_format("%s. %s", info->title, info->advice);
    lp_json_set_text(rule, "id", info->option);
    lp_json_set_text(lp_json_add_object(rule, "shortDescription"), "text", info->title);
    lp_json_set_text(lp_json_add_object(rule, "fullDescription"), "text", description);
    lp_json_set_text(lp_json_add_object(rule, "help"), "text", info->advice);
    lp_json_set_text(lp_json_add_object(rule, "defaultConfiguration"), "level", "error");
    free(description);
}

static void add_tool(struct json_object *run) {
    struct json_object *driver = lp_json_add_object(lp_json_add_object(run, "tool"), "driver");
    lp_json_set_text(driver, "name", "limpet");
    lp_json_set_text(driver, "semanticVersion", LP_VERSION);
    struct json_object *rules = lp_json_add_array(driver, "rules");
    for (enum lp_gate_kind gate = 0; gate < LP_GATE_KIND_COUNT; gate++)
        add_rule(rules, &lp_gate_infos[gate]);
    add_rule(rules, &PROGRAM_FAILED);
    add_rule(rules, &MISSING_DATA);
}

void lp_verdict_sarif(struct lp_verdict *verdict, FILE *out) {
    struct json_object *document = lp_allocated(json_object_new_object());
    lp_json_set_text(document, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    lp_json_set_text(document, "version", "2.1.0");
    struct json_object *run = lp_json_append_object(lp_json_add_array(document, "runs"));
    add_tool(run);
    struct sarif sarif = {verdict, lp_json_add_array(run, "results")};
    add_invocation(&sarif, run);
    char *failure = lp_program_failure_text(verdict);
    if (failure)
        add_problem(&sarif, &PROGRAM_FAILED, failure);
    add_causes(&sarif);
    free(failure);
    lp_map_deinit(&sarif.repeats);
    lp_json_print(document, out);
}
