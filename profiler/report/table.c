#include "profiler/report/table.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "symbolizer/short_names.h"

enum {
    GAP = 2,
    SHRUNK_WIDTH_MIN = 12
};

struct lp_page lp_page_for(FILE *out) {
    size_t width = lp_os_terminal_width(out);
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool has_colour = width > 0 && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
    return (struct lp_page){out, width, has_colour};
}

static void print_styled(const struct lp_page *page, enum lp_style style, const char *text) {
    static const char *const codes[] = {[LP_STRONG] = "1", [LP_FAINT] = "2", [LP_NAME] = "36", [LP_ALERT] = "1;33"};
    if (page->has_colour && style != LP_PLAIN && *text)
        fprintf(page->out, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, page->out);
}

LP_PRINTF(1, 0) static char *format_printable(const char *format, va_list arguments) {
    char *raw = lp_vformat(format, arguments), *text = lp_text_printable(raw);
    free(raw);
    return text;
}

void lp_page_print(const struct lp_page *page, enum lp_style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_printable(format, arguments);
    va_end(arguments);
    print_styled(page, style, text);
    free(text);
}

void lp_table_add_column(struct lp_table *table, struct lp_table_column column) {
    assert(table->column_count < LP_TABLE_COLUMNS_MAX && table->cells.count == 0);
    table->columns[table->column_count++] = column;
}

static void add_cell(struct lp_table *table, char *text) {
    LP_VECTOR_PUSH(&table->cells, {text, table->columns[table->cells.count % table->column_count].style});
}

void lp_table_add(struct lp_table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, format_printable(format, arguments));
    va_end(arguments);
}

void lp_table_restyle(struct lp_table *table, enum lp_style style) {
    table->cells.items[table->cells.count - 1].style = style;
}

void lp_table_skip_to(struct lp_table *table, size_t column) {
    while (table->cells.count % table->column_count != column)
        add_cell(table, lp_strdup(""));
}

/* Takes from the widest column that may shrink, until the table fits or nothing more can be taken. */
static void fit(const struct lp_table *table, size_t room, size_t widths[]) {
    size_t total = GAP * (table->column_count - 1);
    for (size_t i = 0; i < table->column_count; i++)
        total += widths[i];
    for (; total > room; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].alignment >= LP_LEFT_SHRINKING && widths[i] > (widest ? *widest : SHRUNK_WIDTH_MIN))
                widest = &widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

static void print_row(const struct lp_table *table, const struct lp_page *page, const size_t widths[],
                      const struct lp_table_cell *cells) {
    size_t spaces = 0; /* held back, so that no line ends in any */
    for (size_t i = 0; i < table->column_count; i++) {
        char *text = lp_text_shorten(cells[i].text, widths[i], table->columns[i].alignment != LP_LEFT_CUT);
        size_t padding = widths[i] - lp_text_length(text);
        bool is_right = table->columns[i].alignment == LP_RIGHT;
        spaces += is_right ? padding : 0;
        if (*text) {
            fprintf(page->out, "%*s", (int)spaces, "");
            print_styled(page, cells[i].style, text);
            spaces = 0;
        }
        spaces += (is_right ? 0 : padding) + GAP;
        free(text);
    }
    fputc('\n', page->out);
}

static void measure(const struct lp_table *table, const struct lp_page *page, size_t widths[]) {
    /* Without a limit, one long name would push every line's later columns out of sight. */
    enum {
        UNLIMITED_WIDTH = 200
    };
    for (size_t i = 0; i < table->column_count; i++) {
        widths[i] = table->columns[i].title ? lp_text_length(table->columns[i].title) : 0;
        for (size_t cell = i; cell < table->cells.count; cell += table->column_count)
            widths[i] = LP_MAX(widths[i], lp_text_length(table->cells.items[cell].text));
    }
    fit(table, page->width ? page->width : UNLIMITED_WIDTH, widths);
}

static void shorten_names(struct lp_table *table, const size_t widths[]) {
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct lp_table_column *column = &table->columns[i % table->column_count];
        char *text = table->cells.items[i].text;
        if (column->alignment == LP_LEFT_SHRINKING && column->style == LP_NAME &&
            lp_text_length(text) > widths[i % table->column_count]) {
            table->cells.items[i].text = lp_without_template_arguments(text);
            free(text);
        }
    }
}

void lp_table_print(struct lp_table *table, const struct lp_page *page) {
    lp_table_skip_to(table, 0);
    size_t widths[LP_TABLE_COLUMNS_MAX] = {0};
    measure(table, page, widths);
    shorten_names(table, widths);
    measure(table, page, widths);

    struct lp_table_cell titles[LP_TABLE_COLUMNS_MAX] = {{0}};
    for (size_t i = 0; i < table->column_count; i++)
        titles[i] = (struct lp_table_cell){table->columns[i].title ? (char *)table->columns[i].title : "", LP_FAINT};
    if (table->columns[0].title && table->cells.count > 0)
        print_row(table, page, widths, titles);
    for (size_t i = 0; i < table->cells.count; i += table->column_count)
        print_row(table, page, widths, &table->cells.items[i]);
    LP_VECTOR_EACH (cell, &table->cells)
        free(cell->text);
    LP_VECTOR_DEINIT(&table->cells);
}
