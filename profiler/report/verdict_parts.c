#include "profiler/report/verdict_parts.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "profiler/event/wording.h"

const char *lp_site_function(const struct lp_verdict *verdict, struct lp_site site) {
    return site.location ? lp_catalog_text(verdict->sites.catalog, site.location->function) : "[unknown]";
}

struct lp_source_path lp_site_path(struct lp_verdict *verdict, struct lp_site site) {
    return lp_repository_path(&verdict->repository,
                              lp_catalog_text(verdict->sites.catalog, site.location ? site.location->file : 0));
}

char *lp_program_failure_text(const struct lp_verdict *verdict) {
    if (!lp_verdict_program_failed(verdict))
        return NULL;
    const char *capture = lp_part_name(verdict->suite->catalog, verdict->program.part);
    char *program = capture ? lp_format("the program of %s", capture) : lp_strdup("the program");
    char *text = verdict->program.ending == LP_ENDING_EXIT
                     ? lp_format("%s exited with status %u", program, verdict->program.code)
                     : lp_format("%s died by %s", program, lp_show_ending(&verdict->program).text);
    free(program);
    return text;
}

char *lp_verdict_headline(const struct lp_verdict *verdict) {
    static const char *const words[] = {"passed", "failed", "cannot judge"};
    size_t count = verdict->results.count, failed = lp_verdict_count(verdict, LP_FAILED),
           undecided = lp_verdict_count(verdict, LP_UNDECIDED);
    enum lp_outcome outcome = lp_verdict_outcome(verdict);
    const char *word = outcome == LP_UNDECIDED && failed ? "cannot judge everything" : words[outcome];
    struct lp_shown all = lp_show_count(count);
    const char *s = lp_plural(count, "s");
    if (failed && undecided)
        return lp_format("%s: %zu of %s test%s failed a gate, and %zu lack%s data", word, failed, all.text, s,
                         undecided, undecided == 1 ? "s" : "");
    if (failed)
        return lp_format("%s: %zu of %s test%s failed a gate", word, failed, all.text, s);
    if (undecided)
        return lp_format("%s: %zu of %s test%s lack%s data", word, undecided, all.text, s, undecided == 1 ? "s" : "");
    if (outcome == LP_FAILED && verdict->doubts.count == 0)
        return lp_format("%s: the program did, with %s test%s within the gates", word, all.text, s);
    return verdict->doubts.count ? lp_strdup(word) : lp_format("%s: %s test%s within the gates", word, all.text, s);
}

struct speaker {
    void (*say)(void *context, const char *label, const char *text);
    void *context;
};

char *lp_list_text(const lp_texts *names) {
    enum {
        NAMES_SHOWN = 10
    };
    struct lp_buffer text = {0};
    for (size_t i = 0; i < LP_MIN(names->count, NAMES_SHOWN); i++) {
        lp_buffer_put_text(&text, i ? ", " : "");
        lp_buffer_put_text(&text, names->items[i]);
    }
    char *more = lp_format(" and %s more", lp_show_count(names->count - LP_MIN(names->count, NAMES_SHOWN)).text);
    lp_buffer_put_text(&text, names->count > NAMES_SHOWN ? more : "");
    free(more);
    return lp_buffer_take_text(&text);
}

static void say_list(struct speaker speaker, const char *label, const lp_texts *names) {
    char *text = lp_list_text(names);
    if (names->count > 0)
        speaker.say(speaker.context, label, text);
    free(text);
}

/* One test alone does not show that a suppression is of no use. */
static void say_unused(struct speaker speaker, const struct lp_verdict *verdict) {
    LP_VECTOR_EACH (each, &verdict->gates->suppressions.list) {
        char *text = lp_format("leak:%s (%s)", each->pattern, each->place);
        if (each->blocks == 0 && !verdict->is_partial && verdict->suite->catalog->recording.scans_leaks)
            speaker.say(speaker.context, "Unused", text);
        free(text);
    }
}

void lp_verdict_remarks(const struct lp_verdict *verdict,
                        void (*say)(void *context, const char *label, const char *text), void *context) {
    const struct lp_gates *gates = verdict->gates;
    struct speaker speaker = {say, context};
    lp_texts new_tests = {0}, split_tests = {0};
    LP_VECTOR_EACH (result, &verdict->results) {
        if (result->is_new)
            LP_VECTOR_PUSH(&new_tests, result->test->name);
        if (result->test->is_split && gates->heap_limits.count > 0)
            LP_VECTOR_PUSH(&split_tests, result->test->name);
    }
    say_list(speaker, "New", &new_tests);
    say_list(speaker, "Missing", &verdict->missing_tests);
    say_unused(speaker, verdict);
    LP_VECTOR_EACH (note, &verdict->notes)
        say(context, "Note", *note);
    if (!gates->forbids_leaks && gates->heap_limits.count == 0 && !verdict->saves_baseline &&
        !lp_gates_have_role(gates, LP_ZONE_IS_TIMED | LP_ZONE_MUST_NOT_ALLOCATE))
        say(context, "Note", "no gate was chosen; 'limpet check --help' lists them");
    say_list(speaker, "Judged", &verdict->judged_programs);
    say_list(speaker, "By zone", &split_tests);
    say_list(speaker, "Left out", &verdict->other_programs);
    LP_VECTOR_DEINIT(&new_tests);
    LP_VECTOR_DEINIT(&split_tests);
}
