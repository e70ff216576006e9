#include "profiler/check/verdict.h"

#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "profiler/check/baseline_names.h"
#include "profiler/check/inlined.h"
#include "profiler/check/masked_names.h"

void lp_texts_add(lp_texts *texts, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = lp_vformat(format, arguments);
    va_end(arguments);
    LP_VECTOR_EACH (other, texts) {
        if (strcmp(*other, text) == 0) {
            free(text);
            return;
        }
    }
    LP_VECTOR_PUSH(texts, text);
}

static void release(lp_texts *texts) {
    LP_VECTOR_EACH (text, texts)
        free(*text);
    LP_VECTOR_DEINIT(texts);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int compare_results(const void *a, const void *b) {
    return strcmp(((const struct lp_result *)a)->test->name, ((const struct lp_result *)b)->test->name);
}

/* Adds those that `names` does not have yet. So libtool's script is not left out under the name of its program. */
static void list_programs(struct lp_verdict *verdict, bool are_judged, struct lp_strings *names, lp_texts *list) {
    const struct lp_catalog *catalog = verdict->suite->catalog;
    size_t known = names->texts.count;
    for (uint32_t id = 1; id < catalog->processes.count; id++)
        if (lp_suite_member(verdict->suite, id).is_judged == are_judged)
            lp_strings_intern(names, lp_path_name(lp_catalog_text(catalog, catalog->processes.items[id].path)));
    LP_VECTOR_EACH (program, &catalog->unrecorded)
        if (!are_judged && !lp_suite_wants(verdict->suite, program))
            lp_strings_intern(names, lp_path_name(lp_catalog_text(catalog, program->path)));
    for (size_t i = known; i < names->texts.count; i++)
        LP_VECTOR_PUSH(list, lp_strdup(names->texts.items[i]));
    LP_VECTOR_SORT(list, compare_texts);
}

static void note_masked_namesakes(struct lp_verdict *verdict) {
    LP_VECTOR_EACH (test, &verdict->suite->tests)
        if (test->namesakes > 0 && test->is_masked)
            lp_texts_add(&verdict->notes,
                         "%zu tests are named %s once their secrets are masked, so they are numbered "
                         "in the order in which they started",
                         test->namesakes + 1, test->name);
}

static void compare_names(struct lp_verdict *verdict) {
    enum lp_match_purpose purpose = verdict->is_partial ? LP_MATCH_TO_JUDGE_PART : LP_MATCH_TO_JUDGE_SUITE;
    if (lp_baseline_match_names(verdict->baseline, verdict->suite, purpose))
        lp_texts_add(&verdict->notes, "a name in the baseline holds a secret; saving the baseline again masks it");
    struct lp_strings names = {0};
    LP_VECTOR_EACH (result, &verdict->results) {
        result->is_new = !lp_baseline_has(verdict->baseline, result->test->name);
        lp_strings_intern(&names, result->test->name);
    }
    json_object_object_foreach(verdict->baseline->tests, name, entry) {
        (void)entry;
        if (!verdict->is_partial && !lp_strings_find(&names, name))
            LP_VECTOR_PUSH(&verdict->missing_tests, lp_baseline_name_to_show(name));
    }
    LP_VECTOR_SORT(&verdict->missing_tests, compare_texts);
    lp_strings_deinit(&names);
}

/* The match may be wrong, if one test has been replaced by another. */
static void note_former_names(struct lp_verdict *verdict) {
    LP_VECTOR_EACH (result, &verdict->results) {
        const char *name = verdict->suite->tests.items[result->test->whole].name;
        struct json_object *former = json_object_object_get(verdict->baseline->former_names, name);
        if (former && result->offences.count > 0)
            lp_texts_add(&verdict->notes, "%s is compared with the baseline's %s", name,
                         json_object_get_string(former));
    }
}

void lp_verdict_reach(struct lp_verdict *verdict) {
    struct lp_suite *suite = verdict->suite;
    verdict->sites = (struct lp_sites){suite->catalog};
    for (size_t id = 1; id < suite->tests.count; id++)
        LP_VECTOR_PUSH(&verdict->results, {&suite->tests.items[id]});
    struct lp_strings names = {0};
    list_programs(verdict, true, &names, &verdict->judged_programs);
    list_programs(verdict, false, &names, &verdict->other_programs);
    lp_strings_deinit(&names);
    note_masked_namesakes(verdict);
    if (verdict->baseline->tests)
        compare_names(verdict);
    lp_find_doubts(verdict);
    lp_judge_leaks(verdict);
    lp_find_inlined_allocations(verdict);
    lp_find_offences(verdict);
    lp_doubt_inlined(verdict);
    note_former_names(verdict);
    LP_VECTOR_SORT(&verdict->results, compare_results);
    lp_find_causes(verdict);
}

void lp_verdict_deinit(struct lp_verdict *verdict) {
    LP_VECTOR_EACH (result, &verdict->results) {
        LP_VECTOR_EACH (offence, &result->offences) {
            LP_VECTOR_EACH (culprit, &offence->culprits)
                LP_VECTOR_DEINIT(&culprit->stacks);
            LP_VECTOR_DEINIT(&offence->culprits);
            free(offence->message);
        }
        LP_VECTOR_DEINIT(&result->offences);
        release(&result->doubts);
    }
    LP_VECTOR_DEINIT(&verdict->results);
    LP_VECTOR_EACH (loss, &verdict->losses)
        free(loss->signature);
    LP_VECTOR_DEINIT(&verdict->losses);
    LP_VECTOR_EACH (cause, &verdict->causes)
        lp_cause_deinit(cause);
    LP_VECTOR_DEINIT(&verdict->causes);
    lp_repository_deinit(&verdict->repository);
    release(&verdict->doubts);
    release(&verdict->notes);
    release(&verdict->missing_tests);
    release(&verdict->judged_programs);
    release(&verdict->other_programs);
    lp_sites_deinit(&verdict->sites);
    lp_map_deinit(&verdict->stack_of_source);
}

bool lp_verdict_program_failed(const struct lp_verdict *verdict) {
    const struct lp_process *program = &verdict->program;
    return program->ending == LP_ENDING_SIGNAL || (program->ending == LP_ENDING_EXIT && program->code != 0);
}

bool lp_verdict_has_doubts(const struct lp_verdict *verdict) {
    size_t count = verdict->doubts.count;
    LP_VECTOR_EACH (result, &verdict->results)
        count += result->doubts.count;
    return count > 0;
}

size_t lp_verdict_count(const struct lp_verdict *verdict, enum lp_outcome outcome) {
    size_t count = 0;
    LP_VECTOR_EACH (result, &verdict->results)
        count += lp_result_outcome(result) == outcome;
    return count;
}

/* A program that fails leaves much undone, so its failure comes before the doubts that follow from it. */
enum lp_outcome lp_verdict_outcome(const struct lp_verdict *verdict) {
    if (lp_verdict_program_failed(verdict))
        return LP_FAILED;
    return lp_verdict_has_doubts(verdict) ? LP_UNDECIDED : lp_verdict_count(verdict, LP_FAILED) ? LP_FAILED : LP_PASSED;
}
