/* The moments at which a recording was marked, paused and resumed, and the period that a report is about. */
#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "profiler/report/json_parts.h"
#include "profiler/report/parts.h"

static const char *const KIND_NAMES[LP_MARK_KIND_COUNT] = {"mark", "pause", "resume"};

static void put_mark(struct lp_buffer *line, const struct lp_catalog *catalog, const struct lp_mark *mark) {
    enum {
        TEXT_WIDTH = 24
    };
    char *printable = lp_text_printable(lp_catalog_text(catalog, mark->text));
    char *text = lp_text_shorten(printable, TEXT_WIDTH, false);
    char *part = lp_format("%s'%s' at %s", line->size ? ", " : "", text, lp_show_time(mark->time).text);
    lp_buffer_put_text(line, part);
    free(part);
    free(text);
    free(printable);
}

char *lp_marks_text(const struct lp_catalog *catalog) {
    enum {
        SHOWN = 3
    };
    struct lp_buffer line = {0};
    size_t count = 0;
    LP_VECTOR_EACH (mark, &catalog->marks)
        if (mark->kind == LP_MARK_TEXT && count++ < SHOWN)
            put_mark(&line, catalog, mark);
    char *rest = count > SHOWN ? lp_format(", and %s more", lp_show_count(count - SHOWN).text) : lp_strdup("");
    lp_buffer_put_text(&line, rest);
    free(rest);
    return lp_buffer_take_text(&line);
}

static char *moment_text(const struct lp_moment *moment, uint64_t time) {
    return moment->mark ? lp_format("'%s' at %s", moment->mark, lp_show_time(time).text)
                        : lp_strdup(lp_show_time(time).text);
}

char *lp_period_text(const struct lp_profile *profile) {
    const struct lp_period *period = &profile->selection->period;
    if (lp_period_is_all(period))
        return lp_strdup("");
    uint64_t start = period->from.time, end = lp_period_end(period, profile->catalog);
    char *from = start ? moment_text(&period->from, start) : lp_strdup("the start");
    char *to = end == lp_period_limit(period) ? moment_text(&period->to, end) : lp_strdup("the end");
    char *text = lp_format("%s, from %s to %s", lp_show_time(end - start).text, from, to);
    free(from);
    free(to);
    return text;
}

void lp_json_set_period(struct json_object *object, const struct lp_profile *profile) {
    const struct lp_period *period = &profile->selection->period;
    lp_json_set_seconds(object, "paused_seconds", lp_profile_pauses(profile).time);
    if (lp_period_is_all(period)) {
        lp_json_set_null(object, "range");
        return;
    }
    struct json_object *range = lp_json_add_object(object, "range");
    lp_json_set_seconds(range, "from_seconds", period->from.time);
    lp_json_set_seconds(range, "to_seconds", lp_period_end(period, profile->catalog));
}

void lp_report_marks(struct lp_report *report) {
    const struct lp_catalog *catalog = report->catalog;
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){"At", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"What", LP_LEFT});
    lp_table_add_column(&table, (struct lp_table_column){"Text", LP_LEFT_CUT, LP_NAME});
    size_t shown = LP_MIN(catalog->marks.count, report->top);
    for (size_t i = 0; i < shown; i++) {
        const struct lp_mark *mark = &catalog->marks.items[i];
        lp_table_add(&table, "%.3f s", (double)mark->time / LP_SECOND);
        lp_table_add(&table, "%s", KIND_NAMES[mark->kind]);
        lp_table_add(&table, "%s", lp_catalog_text(catalog, mark->text));
    }
    lp_print_totals(report, 0);
    lp_print_titled(report, "Marks", &table);
    if (catalog->marks.count == 0)
        fputs("\nThere are no marks; 'limpet ctl PID mark TEXT' sets one while recording.\n", report->page.out);
    if (catalog->marks.count > shown)
        fprintf(report->page.out, "and %s more\n", lp_show_count(catalog->marks.count - shown).text);
    lp_print_warnings(report, SIZE_MAX);
}

void lp_json_add_marks(const struct lp_report *report, struct json_object *document) {
    const struct lp_catalog *catalog = report->catalog;
    struct json_object *list = lp_json_add_array(document, "marks");
    LP_VECTOR_EACH (mark, &catalog->marks) {
        struct json_object *entry = lp_json_append_object(list);
        lp_json_set_seconds(entry, "seconds", mark->time);
        lp_json_set_text(entry, "kind", KIND_NAMES[mark->kind]);
        lp_json_set_string(entry, "text", catalog, mark->text);
    }
}
