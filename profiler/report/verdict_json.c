#include "profiler/report/json_parts.h"
#include "profiler/report/verdict_parts.h"

static const char *const OUTCOMES[] = {"passed", "failed", "unknown"};

static void add_texts(struct json_object *object, const char *key, const lp_texts *texts) {
    struct json_object *list = lp_json_add_array(object, key);
    LP_VECTOR_EACH (text, texts)
        json_object_array_add(list, lp_json_text(*text));
}

static void set_site(struct json_object *object, struct lp_verdict *verdict, struct lp_site site) {
    struct lp_source_path path = lp_site_path(verdict, site);
    lp_json_set_location(object, verdict->sites.catalog, site.location ? site.location : &(struct lp_location){0},
                         site.callers.module);
    lp_json_set_text(object, "repository_path", path.is_inside ? path.text : NULL);
}

static void set_culprit(struct json_object *object, struct lp_verdict *verdict, enum lp_gate_kind gate,
                        const struct lp_culprit *culprit) {
    char *message = lp_blame_text(gate, &culprit->blame, "");
    lp_json_set_text(object, "message", message);
    lp_json_set_count(object, "amount", culprit->blame.amount);
    set_site(object, verdict, lp_culprit_site(&verdict->sites, culprit));
    lp_json_set_stack(object, verdict->sites.catalog, culprit->stack);
    free(message);
}

static void set_offence(struct json_object *object, struct lp_verdict *verdict, const struct lp_offence *offence) {
    enum {
        PLACES_MAX = 100
    };
    lp_json_set_text(object, "gate", lp_gate_infos[offence->gate].option);
    lp_json_set_text(object, "zone", offence->zone);
    lp_json_set_text(object, "message", offence->message);
    lp_json_set_count(object, "amount", offence->amount);
    lp_json_set_count(object, "limit", offence->limit);
    lp_json_set_count_if(object, "baseline", offence->has_baseline, offence->baseline);
    struct json_object *places = lp_json_add_array(object, "places");
    for (size_t i = 0; i < LP_MIN(offence->culprits.count, PLACES_MAX); i++)
        set_culprit(lp_json_append_object(places), verdict, offence->gate, &offence->culprits.items[i]);
}

static void set_result(struct json_object *object, struct lp_verdict *verdict, const struct lp_result *result) {
    const struct lp_catalog *catalog = verdict->suite->catalog;
    const struct lp_test *test = result->test;
    bool has_heap = !verdict->suite->tests.items[test->whole].lacks_heap;
    bool has_scan = catalog->recording.scans_leaks && !verdict->suite->tests.items[test->whole].lacks_scan;
    lp_json_set_text(object, "name", test->name);
    lp_json_set_text(object, "harness_name", verdict->suite->tests.items[test->whole].harness_name);
    lp_json_set_text(object, "result", OUTCOMES[lp_result_outcome(result)]);
    lp_json_set_flag(object, "new", result->is_new);
    lp_json_set_count(object, "process_id", test->process);
    lp_json_set_string(object, "zone", catalog, catalog->zones.items[test->zone].name);
    lp_json_set_count_if(object, "allocations", has_heap, test->figures[LP_QUANTITY_ALLOCATIONS]);
    lp_json_set_count_if(object, "peak_bytes", has_heap, test->figures[LP_QUANTITY_PEAK_BYTES]);
    lp_json_set_count_if(object, "leaked_allocations", has_scan, result->leaked_blocks);
    lp_json_set_count_if(object, "leaked_bytes", has_scan, result->leaked_bytes);
    struct json_object *offences = lp_json_add_array(object, "offences");
    LP_VECTOR_EACH (offence, &result->offences)
        set_offence(lp_json_append_object(offences), verdict, offence);
    add_texts(object, "unknown", &result->doubts);
}

static void set_cause(struct json_object *object, struct lp_verdict *verdict, const struct lp_cause *cause) {
    set_site(object, verdict, cause->site);
    struct json_object *findings = lp_json_add_array(object, "findings");
    LP_VECTOR_EACH (effect, &cause->effects) {
        LP_VECTOR_EACH (finding, &effect->findings) {
            struct json_object *entry = lp_json_append_object(findings);
            lp_json_set_text(entry, "test", finding->result->test->name);
            lp_json_set_text(entry, "gate", lp_gate_infos[effect->gate].option);
            lp_json_set_text(entry, "zone", effect->zone);
            lp_json_set_count(entry, "amount", finding->blame.amount);
        }
    }
}

void lp_verdict_json(struct lp_verdict *verdict, FILE *out) {
    struct json_object *document = json_object_new_object();
    const struct lp_process *program = &verdict->program;
    lp_json_set_count(document, "schema", 1);
    lp_json_set_text(document, "result", OUTCOMES[lp_verdict_outcome(verdict)]);
    lp_json_set_count_if(document, "exit_status", program->ending == LP_ENDING_EXIT, program->code);
    lp_json_set_count_if(document, "signal", program->ending == LP_ENDING_SIGNAL, program->code);
    struct json_object *tests = lp_json_add_array(document, "tests");
    LP_VECTOR_EACH (result, &verdict->results)
        set_result(lp_json_append_object(tests), verdict, result);
    struct json_object *causes = lp_json_add_array(document, "causes");
    LP_VECTOR_EACH (cause, &verdict->causes)
        set_cause(lp_json_append_object(causes), verdict, cause);
    add_texts(document, "missing_tests", &verdict->missing_tests);
    add_texts(document, "unknown", &verdict->doubts);
    add_texts(document, "notes", &verdict->notes);
    add_texts(document, "judged_programs", &verdict->judged_programs);
    add_texts(document, "other_programs", &verdict->other_programs);
    lp_json_add_suppressions(document, &verdict->gates->suppressions);
    lp_json_print(document, out);
}
