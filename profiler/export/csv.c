#include "profiler/export/csv.h"

#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "profiler/report/report.h"

#define PLACE "function,file,line,module,"
#define SITE PLACE "allocations,allocated_bytes,temporary_allocations,peak_bytes,unfreed_allocations,unfreed_bytes"

static const struct table {
    const char *section, *list, *columns; /* the section may be the list itself */
} TABLES[LP_MEASURE_COUNT] = {
    {"heap", "by_allocations", SITE},
    {"heap", "by_allocated_bytes", SITE},
    {"heap", "by_peak_bytes", SITE},
    {"heap", "by_unfreed_bytes", SITE},
    {"heap", "by_leaked_bytes", PLACE "leaked_allocations,leaked_bytes,indirectly_leaked_bytes"},
    {"cpu", "by_self", PLACE "samples,seconds"},
    {"locks", NULL, "name,kind,contentions,wait_ns,max_ns,idle_waits,idle_ns,acquisitions,hold_ns"},
    {"zones", NULL,
     "name,file,line,module,count,total_ns,self_ns,min_ns,mean_ns,p50_ns,p99_ns,max_ns,allocations,allocated_bytes,"
     "cpu_ns,lock_wait_ns"},
    {"waits", NULL, "name," PLACE "count,total_ns"},
};

/* A spreadsheet would take a text that starts like a formula for one, even in quotes. */
static void put_text(const char *text, FILE *out) {
    char *printable = lp_text_printable(text);
    const char *first = printable + strspn(printable, " ");
    fputs(*first && strchr("=+-@", *first) ? "\"'" : "\"", out);
    for (const char *at = printable; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
    free(printable);
}

static void put_row(struct json_object *row, const char *columns, FILE *out) {
    while (*columns) {
        size_t length = strcspn(columns, ",");
        char *key = lp_memdup(columns, length);
        struct json_object *value = json_object_object_get(row, key);
        if (json_object_is_type(value, json_type_string))
            put_text(json_object_get_string(value), out);
        else if (value)
            fputs(json_object_to_json_string(value), out);
        fputs(columns[length] ? "," : "\r\n", out);
        columns += length + (columns[length] != 0);
        free(key);
    }
}

void lp_export_csv(struct lp_subject subject, enum lp_measure measure, FILE *out) {
    const struct table *table = &TABLES[measure];
    struct lp_report report;
    lp_report_init(&report, measure < LP_MEASURE_CPU ? subject.memory : subject.whole, out, SIZE_MAX);
    struct json_object *document = lp_report_document(&report),
                       *rows = json_object_object_get(document, table->section);
    rows = table->list ? json_object_object_get(rows, table->list) : rows;
    fprintf(out, "%s\r\n", table->columns);
    for (size_t i = 0; rows && i < json_object_array_length(rows); i++)
        put_row(json_object_array_get_idx(rows, i), table->columns, out);
    json_object_put(document);
    lp_report_deinit(&report);
}
