/* Aligned text for a terminal or a log. Everything passes through lp_text_printable().
 * Ownership: a table owns its cells. Context: one thread. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/macros.h"
#include "base/vector.h"

struct lp_page {
    FILE *out;
    size_t width; /* 0 for no limit */
    bool has_colour;
};

/* Colour and the width follow the terminal, if `out` is one, and NO_COLOR. */
struct lp_page lp_page_for(FILE *out);

enum lp_style {
    LP_PLAIN,
    LP_STRONG,
    LP_FAINT,
    LP_NAME,
    LP_ALERT
};

/* Text in one style, without a line break. */
LP_PRINTF(3, 4) void lp_page_print(const struct lp_page *page, enum lp_style style, const char *format, ...);

struct lp_table_column {
    const char *title; /* if the first column's is NULL, there is no line of titles */
    enum {
        LP_LEFT,
        LP_RIGHT,
        LP_LEFT_SHRINKING,
        LP_LEFT_CUT
    } alignment; /* the last two lose their middle or end */
    enum lp_style style;
};

enum {
    LP_TABLE_COLUMNS_MAX = 12
};

struct lp_table_cell {
    char *text;
    enum lp_style style;
};

struct lp_table {
    struct lp_table_column columns[LP_TABLE_COLUMNS_MAX];
    size_t column_count;
    LP_VECTOR(struct lp_table_cell) cells; /* row by row */
};

/* A zeroed table has no columns. All are added before the first cell. */
void lp_table_add_column(struct lp_table *table, struct lp_table_column column);

/* Fills the next cell. */
LP_PRINTF(2, 3) void lp_table_add(struct lp_table *table, const char *format, ...);

/* Changes the style of the cell that was filled last. */
void lp_table_restyle(struct lp_table *table, enum lp_style style);

/* Leaves cells empty until the next one is in this column. */
void lp_table_skip_to(struct lp_table *table, size_t column);

/* Prints the table and releases it. */
void lp_table_print(struct lp_table *table, const struct lp_page *page);
