/* JUnit's XML, in the form that Jenkins, GitLab and GitHub's reporters all read. GitLab shows only the text of a
 * failure or an error, so that has all that its attributes say. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "profiler/report/verdict_causes.h"
#include "profiler/report/verdict_parts.h"

/* pre: `text` has passed lp_text_printable(), but for its line breaks. That leaves two characters that XML forbids. */
static void put_escaped(FILE *out, const char *text) {
    for (; *text; text++) {
        if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0) {
            fputs("\xef\xbf\xbd", out);
            text += 2;
        } else if (strchr("<>&\"", *text)) {
            fputs(*text == '<' ? "&lt;" : *text == '>' ? "&gt;" : *text == '&' ? "&amp;" : "&quot;", out);
        } else {
            fputc(*text, out);
        }
    }
}

static void put_text(FILE *out, const char *before, const char *text, const char *after) {
    char *printable = lp_text_printable(text);
    fputs(before, out);
    put_escaped(out, printable);
    fputs(after, out);
    free(printable);
}

static void open_case(FILE *out, const char *name, uint64_t time) {
    put_text(out, "    <testcase classname=\"limpet\" name=\"", name, "\"");
    fprintf(out, " time=\"%.3f\"", (double)time / LP_SECOND);
}

static void put_doubts(FILE *out, const lp_texts *doubts) {
    LP_VECTOR_EACH (doubt, doubts)
        put_text(out, "cannot judge: ", *doubt, "\n");
}

/* Some readers show only a case's first failure, so one holds all its offences. */
static void put_failure(FILE *out, struct lp_verdict *verdict, const struct lp_result *result) {
    fprintf(out, "      <failure type=\"%s\"", lp_gate_infos[result->offences.items[0].gate].option);
    LP_VECTOR_EACH (offence, &result->offences)
        put_text(out, offence == result->offences.items ? " message=\"" : "; ", offence->message, "");
    fputs("\">", out);
    char *label = lp_test_label(result->test);
    if (strcmp(label, result->test->name) != 0)
        put_text(out, "", label, "\n");
    free(label);
    LP_VECTOR_EACH (offence, &result->offences) {
        char *lines = lp_culprit_lines(verdict, offence, "  ");
        put_text(out, "", offence->message, "\n");
        put_escaped(out, lines);
        free(lines);
    }
    put_doubts(out, &result->doubts);
    fputs("</failure>\n", out);
}

static void put_error(FILE *out, const lp_texts *doubts) {
    put_text(out, "      <error type=\"unknown\" message=\"", doubts->items[0], "\">");
    put_doubts(out, doubts);
    fputs("</error>\n", out);
}

static void put_result(FILE *out, struct lp_verdict *verdict, const struct lp_result *result) {
    const struct lp_process *process = &verdict->suite->catalog->processes.items[result->test->process];
    uint64_t time = process->end_time - LP_MIN(process->end_time, process->start_time);
    open_case(out, result->test->name, result->test->zone ? result->test->time : time);
    enum lp_outcome outcome = lp_result_outcome(result);
    fputs(outcome == LP_PASSED ? "/>\n" : ">\n", out);
    if (outcome == LP_FAILED)
        put_failure(out, verdict, result);
    else if (outcome == LP_UNDECIDED)
        put_error(out, &result->doubts);
    fputs(outcome == LP_PASSED ? "" : "    </testcase>\n", out);
}

static void put_remark(void *out, const char *label, const char *text) {
    fputs(label, out);
    put_text(out, ": ", text, "\n");
}

/* What fails the check outside any test gets a case of its own, so that the report is not all green. */
static void put_other_cases(FILE *out, const struct lp_verdict *verdict, const char *failure) {
    if (failure) {
        open_case(out, "(the program)", 0);
        put_text(out, ">\n      <failure type=\"program\" message=\"", failure, "\">");
        put_text(out, "", failure, "\n</failure>\n    </testcase>\n");
    }
    if (verdict->doubts.count > 0) {
        open_case(out, "(the recording)", 0);
        fputs(">\n", out);
        put_error(out, &verdict->doubts);
        fputs("    </testcase>\n", out);
    }
}

void lp_verdict_junit(struct lp_verdict *verdict, FILE *out) {
    char *failure = lp_program_failure_text(verdict);
    size_t failures = failure != NULL, errors = verdict->doubts.count > 0;
    char *totals =
        lp_format("name=\"limpet\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\"",
                  verdict->results.count + failures + errors, lp_verdict_count(verdict, LP_FAILED) + failures,
                  lp_verdict_count(verdict, LP_UNDECIDED) + errors,
                  (double)verdict->suite->catalog->recording.duration / LP_SECOND);
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n", totals, totals);
    LP_VECTOR_EACH (result, &verdict->results)
        put_result(out, verdict, result);
    put_other_cases(out, verdict, failure);
    fputs("    <system-out>", out);
    lp_verdict_remarks(verdict, put_remark, out);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
    free(totals);
    free(failure);
}
