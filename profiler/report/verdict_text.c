#include "profiler/report/table.h"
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

static void print_offences(struct lp_verdict *verdict, const struct lp_page *page) {
    enum {
        DETAILED_MAX = 20 /* the log stays short when everything fails */
    };
    size_t count = 0;
    LP_VECTOR_EACH (result, &verdict->results) {
        LP_VECTOR_EACH (offence, &result->offences) {
            print_line(page, LP_ALERT, "Failed", result->test->name, offence->message);
            struct lp_detail detail =
                count++ < DETAILED_MAX ? (struct lp_detail){3, 8, INDENT} : (struct lp_detail){1, 2, INDENT};
            char *lines = lp_culprit_lines(verdict, offence, detail);
            fprintf(page->out, "%s\n", lines);
            free(lines);
        }
    }
}

void lp_verdict_text(struct lp_verdict *verdict, FILE *out) {
    struct lp_page page = lp_page_for(out);
    print_offences(verdict, &page);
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
