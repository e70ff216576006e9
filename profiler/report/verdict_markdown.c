/* GitHub's and GitLab's Markdown. Text from outside stands only in code, where neither links, mentions nor HTML act. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "profiler/report/verdict_causes.h"
#include "profiler/report/verdict_parts.h"

/* GitHub takes no summary over 1 MiB. */
enum {
    ROWS_MAX = 200,
    TEXT_LENGTH_MAX = 400
};

static int longest_run_of_ticks(const char *text) {
    size_t longest = 0;
    for (; (text = strchr(text, '`')); text += strspn(text, "`"))
        longest = LP_MAX(longest, strspn(text, "`"));
    return (int)longest;
}

static void put_ticks(FILE *out, int count) {
    for (; count > 0; count--)
        fputc('`', out);
}

static void put_code(FILE *out, const char *text) {
    char *printable = lp_text_printable(text), *shown = lp_text_shorten(printable, TEXT_LENGTH_MAX, true);
    int ticks = longest_run_of_ticks(shown) + 1;
    put_ticks(out, ticks);
    fprintf(out, ticks > 1 || *shown == ' ' || !*shown ? " %s " : "%s", shown);
    put_ticks(out, ticks);
    free(shown);
    free(printable);
}

/* A list and no table, in which a bar would end the cell even within code. */
static void put_item(FILE *out, const char *label, const char *test, const char *text) {
    fprintf(out, "- **%s** ", label);
    if (test) {
        put_code(out, test);
        fputs(": ", out);
    }
    put_code(out, text);
    fputc('\n', out);
}

static void put_remark(void *out, const char *label, const char *text) {
    put_item(out, label, NULL, text);
}

struct writer {
    struct lp_verdict *verdict;
    FILE *out;
};

static void put_cause(void *context, const struct lp_cause *cause, bool is_brief) {
    struct lp_verdict *verdict = ((struct writer *)context)->verdict;
    FILE *out = ((struct writer *)context)->out;
    char *subject = lp_cause_subject(cause), *source = lp_source_text(verdict, cause->site);
    fputs("- **Failed** ", out);
    if (cause->tests.count > 1)
        fputs(subject, out);
    else
        put_code(out, subject);
    fputs(", at ", out);
    char *function = lp_cause_function(verdict, cause);
    put_code(out, function);
    free(function);
    if (*source) {
        fputs(" in ", out);
        put_code(out, source);
    }
    fputc('\n', out);
    free(source);
    free(subject);

    char *lines = lp_cause_lines(verdict, cause, is_brief, "  ");
    int ticks = LP_MAX(longest_run_of_ticks(lines) + 1, 3);
    fputs("  ", out);
    put_ticks(out, ticks);
    fprintf(out, "\n%s  ", lines);
    put_ticks(out, ticks);
    fputc('\n', out);
    free(lines);
}

static void put_results(FILE *out, struct lp_verdict *verdict) {
    size_t hidden = lp_show_causes(verdict, ROWS_MAX, put_cause, &(struct writer){verdict, out}), rows = 0;
    if (hidden > 0)
        fprintf(out, "- and %s more place%s\n", lp_show_count(hidden).text, lp_plural(hidden, "s"));
    LP_VECTOR_EACH (result, &verdict->results) {
        for (size_t i = result->has_inherited_doubt; i < result->doubts.count; i++)
            if (rows++ < ROWS_MAX)
                put_item(out, "Unknown", result->test->name, result->doubts.items[i]);
    }
    if (rows > ROWS_MAX)
        fprintf(out, "- and %zu more\n", rows - ROWS_MAX);
}

void lp_verdict_markdown(struct lp_verdict *verdict, FILE *out) {
    char *failure = lp_program_failure_text(verdict), *headline = lp_verdict_headline(verdict);
    fprintf(out, "### limpet check %s\n\n", headline);
    if (failure)
        put_item(out, "Failed", NULL, failure);
    LP_VECTOR_EACH (doubt, &verdict->doubts)
        put_item(out, "Unknown", NULL, *doubt);
    put_results(out, verdict);
    lp_verdict_remarks(verdict, put_remark, out);
    fputc('\n', out);
    free(headline);
    free(failure);
}
