/* The plots view and the messages view, and their JSON. */
#include <math.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "profiler/report/json_parts.h"
#include "profiler/report/parts.h"

static const char *const SEVERITY_NAMES[LP_SEVERITY_COUNT] = {"trace", "debug", "info", "warning", "error", "fatal"};
static const char *const UNIT_NAMES[LP_PLOT_UNIT_COUNT] = {"number", "bytes", "percent", "watts"};

enum {
    FIRST_ALARMING_SEVERITY = 3
};

char *lp_messages_text(const struct lp_journal *journal) {
    struct lp_buffer text = {0};
    for (size_t severity = LP_SEVERITY_COUNT; severity-- > 0;) {
        if (journal->count_of_severity[severity] == 0)
            continue;
        char *part = lp_format("%s%s %s", text.size ? ", " : "",
                               lp_show_count(journal->count_of_severity[severity]).text, SEVERITY_NAMES[severity]);
        lp_buffer_put_text(&text, part);
        free(part);
    }
    return lp_buffer_take_text(&text);
}

static void add_value(struct lp_table *table, const struct lp_plot *plot, double value) {
    static const char *const suffixes[LP_PLOT_UNIT_COUNT] = {"", " B", "%", " W"};
    bool is_countable = fabs(value) < 0x1p53;
    const char *sign = value < 0 ? "-" : "";
    if (is_countable && plot->unit == LP_PLOT_OF_BYTES)
        lp_table_add(table, "%s%s", sign, lp_show_bytes((uint64_t)llround(fabs(value))).text);
    else if (is_countable && (value == floor(value) || fabs(value) >= 10000))
        lp_table_add(table, "%s%s%s", sign, lp_show_count((uint64_t)llround(fabs(value))).text, suffixes[plot->unit]);
    else
        lp_table_add(table, "%.4g%s", value, suffixes[plot->unit]);
}

void lp_report_plots(struct lp_report *report) {
    struct lp_table table = {0};
    lp_add_number_columns(&table, (const char *[]){"Points", "Least", "Mean", "Most", "Last", NULL});
    lp_table_add_column(&table, (struct lp_table_column){"Plot", LP_LEFT_SHRINKING, LP_NAME});
    size_t count = 0;
    LP_VECTOR_EACH (plot, &report->profile->journal.plots) {
        if (plot->count == 0 || count++ >= report->top)
            continue;
        lp_table_add(&table, "%s", lp_show_count(plot->count).text);
        const double values[] = {plot->least, plot->mean, plot->most, plot->last};
        for (size_t i = 0; i < LP_COUNT(values); i++)
            add_value(&table, plot, values[i]);
        lp_table_add(&table, "%s", lp_catalog_text(report->catalog, plot->name));
    }
    lp_print_totals(report, 0);
    lp_print_titled(report, "Plots", &table);
    if (count == 0)
        fputs("\nThere are no plots; LIMPET_PLOT() in limpet.h makes one.\n", report->page.out);
    if (count > report->top)
        fprintf(report->page.out, "and %s more\n", lp_show_count(count - report->top).text);
    lp_print_warnings(report, SIZE_MAX);
}

static void print_app_info(const struct lp_report *report) {
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_CUT});
    LP_VECTOR_EACH (text, &report->profile->journal.app_info)
        lp_table_add(&table, "%s", lp_catalog_text(report->catalog, *text));
    lp_print_titled(report, "About the program", &table);
}

void lp_report_messages(struct lp_report *report) {
    const struct lp_journal *journal = &report->profile->journal;
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){"At", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Severity", LP_LEFT});
    lp_table_add_column(&table, (struct lp_table_column){"Thread", LP_LEFT, LP_FAINT});
    lp_table_add_column(&table, (struct lp_table_column){"Text", LP_LEFT_CUT});
    LP_VECTOR_EACH (message, &journal->messages) {
        lp_table_add(&table, "%.6f s", (double)message->time / LP_SECOND);
        lp_table_add(&table, "%s", SEVERITY_NAMES[message->severity]);
        lp_table_restyle(&table, message->severity >= FIRST_ALARMING_SEVERITY ? LP_ALERT : LP_PLAIN);
        lp_table_add(&table, "%s",
                     lp_catalog_text(report->catalog, report->catalog->threads.items[message->thread].name));
        lp_table_add(&table, "%s", message->text);
    }
    lp_print_totals(report, LP_TOTALS_JOURNAL);
    print_app_info(report);
    lp_print_titled(
        report, journal->message_count > journal->messages.count ? "The latest messages; --top shows more" : "Messages",
        &table);
    if (journal->message_count == 0)
        fputs("\nThere are no messages; LIMPET_MESSAGE() in limpet.h sends one.\n", report->page.out);
    lp_print_warnings(report, SIZE_MAX);
}

static void add_plot(const struct lp_catalog *catalog, struct json_object *entry, const struct lp_plot *plot) {
    lp_json_set_string(entry, "name", catalog, plot->name);
    lp_json_set_text(entry, "unit", UNIT_NAMES[plot->unit]);
    lp_json_set_count(entry, "count", plot->count);
    json_object_object_add(entry, "min", json_object_new_double(plot->least));
    json_object_object_add(entry, "mean", json_object_new_double(LP_MAX(plot->least, LP_MIN(plot->mean, plot->most))));
    json_object_object_add(entry, "max", json_object_new_double(plot->most));
    json_object_object_add(entry, "last", json_object_new_double(plot->last));
}

static void add_messages(const struct lp_report *report, struct json_object *messages) {
    const struct lp_journal *journal = &report->profile->journal;
    lp_json_set_count(messages, "count", journal->message_count);
    struct json_object *counts = lp_json_add_object(messages, "by_severity");
    for (size_t severity = 0; severity < LP_SEVERITY_COUNT; severity++)
        lp_json_set_count(counts, SEVERITY_NAMES[severity], journal->count_of_severity[severity]);
    struct json_object *latest = lp_json_add_array(messages, "latest");
    LP_VECTOR_EACH (message, &journal->messages) {
        struct json_object *entry = lp_json_append_object(latest);
        lp_json_set_seconds(entry, "seconds", message->time);
        lp_json_set_text(entry, "severity", SEVERITY_NAMES[message->severity]);
        lp_json_set_text(entry, "text", message->text);
        lp_json_set_thread(entry, report->catalog, message->thread);
        lp_json_set_stack(entry, report->catalog, message->stack);
    }
}

void lp_json_add_journal(const struct lp_report *report, struct json_object *document) {
    const struct lp_journal *journal = &report->profile->journal;
    struct json_object *plots = lp_json_add_array(document, "plots");
    LP_VECTOR_EACH (plot, &journal->plots)
        if (plot->count > 0)
            add_plot(report->catalog, lp_json_append_object(plots), plot);
    add_messages(report, lp_json_add_object(document, "messages"));
    struct json_object *app_info = lp_json_add_array(document, "app_info");
    LP_VECTOR_EACH (text, &journal->app_info)
        json_object_array_add(app_info, lp_json_text(lp_catalog_text(report->catalog, *text)));
}
