#include "profiler/report/table.h"
#include "profiler/report/verdict_causes.h"
#include "profiler/report/verdict_parts.h"

#define INDENT "         "

static void print_line(const struct lp_page *page, enum lp_style style, const char *label, const char *test,
                       const char *text) {
    lp_page_print(page, style, "%-9s", label);
    if (test) {
        lp_page_print(page, LP_NAME, "%s", test);
        fputs(": ", page->out);
    }
    lp_page_print(page, LP_PLAIN, "%s", text);
    fputc('\n', page->out);
}

static void print_remark(void *page, const char *label, const char *text) {
    print_line(page, LP_STRONG, label, NULL, text);
}

struct printer {
    struct lp_verdict *verdict;
    const struct lp_page *page;
};

static void print_cause(void *context, const struct lp_cause *cause, bool is_brief) {
    struct lp_verdict *verdict = ((struct printer *)context)->verdict;
    const struct lp_page *page = ((struct printer *)context)->page;
    char *subject = lp_cause_subject(cause), *source = lp_source_text(verdict, cause->site);
    char *function = lp_cause_function(verdict, cause), *lines = lp_cause_lines(verdict, cause, is_brief, INDENT);
    lp_page_print(page, LP_ALERT, "%-9s", "Failed");
    lp_page_print(page, LP_NAME, "%s", subject);
    fputs(", at ", page->out);
    lp_page_print(page, LP_STRONG, "%s%s%s", function, *source ? "  " : "", source);
    fprintf(page->out, "\n%s\n", lines);
    free(lines);
    free(function);
    free(source);
    free(subject);
}

void lp_verdict_text(struct lp_verdict *verdict, FILE *out) {
    struct lp_page page = lp_page_for(out);
    size_t hidden = lp_show_causes(verdict, SIZE_MAX, print_cause, &(struct printer){verdict, &page});
    if (hidden > 0)
        fprintf(out, INDENT "and %s more place%s in the same tests, which --json lists\n\n", lp_show_count(hidden).text,
                lp_plural(hidden, "s"));
    LP_VECTOR_EACH (result, &verdict->results)
        for (size_t i = result->has_inherited_doubt; i < result->doubts.count; i++)
            print_line(&page, LP_ALERT, "Unknown", result->test->name, result->doubts.items[i]);
    LP_VECTOR_EACH (doubt, &verdict->doubts)
        print_line(&page, LP_ALERT, "Unknown", NULL, *doubt);
    char *failure = lp_program_failure_text(verdict), *headline = lp_verdict_headline(verdict);
    if (failure)
        print_line(&page, LP_ALERT, "Failed", NULL, failure);
    lp_verdict_remarks(verdict, print_remark, &page);
    lp_page_print(&page, lp_verdict_outcome(verdict) == LP_PASSED ? LP_STRONG : LP_ALERT, "limpet check %s", headline);
    fputc('\n', out);
    free(headline);
    free(failure);
}
