/* Command lines in the GNU manner, from one table that also gives `--help`.
 * Ownership: values and operands are borrowed from argv. Context: the main thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vector.h"

struct lp_option {
    const char *name;  /* without dashes; NULL ends a table */
    char letter;       /* or 0 */
    const char *value; /* what the help calls its value; NULL if it takes none, and [=NAME] if it may */
    const char *help;
    /* Stores the option in `settings`. An error says what the value should have been. */
    struct lp_error *(*take)(void *settings, const char *value);
    size_t offset; /* of what `take` gets, within its group's settings */
};

/* An entry that starts a section of the help. */
#define LP_HEADING(title) "", 0, NULL, title

/* The last two fields of an option that only fills in one member of its group's settings. */
#define LP_FLAG(type, member) lp_take_flag, LP_OFFSET_AS(type, member, bool : 0, uint8_t : 0)
#define LP_FILE(type, member) lp_take_file, LP_OFFSET_AS(type, member, const char * : 0)
#define LP_ROWS(type, member) lp_take_rows, LP_OFFSET_AS(type, member, uint64_t : 0)
#define LP_TIME(type, member) lp_take_time, LP_OFFSET_AS(type, member, uint64_t : 0)
#define LP_OFFSET_AS(type, member, ...) (offsetof(type, member) + _Generic(((type *)NULL)->member, __VA_ARGS__))

struct lp_error *lp_take_flag(void *flag, const char *value);
struct lp_error *lp_take_file(void *path, const char *value);
struct lp_error *lp_take_rows(void *count, const char *value);
struct lp_error *lp_take_time(void *time, const char *value);

/* Options that several commands share come as a group of their own. */
struct lp_option_group {
    const struct lp_option *options; /* NULL ends a list of groups */
    void *settings;
    bool is_unlisted; /* another command's help has them */
};

struct lp_syntax {
    const char *command;  /* "report" */
    const char *operands; /* "CAPTURE" */
    const char *purpose;  /* a paragraph "VIEW is a, b or c." in it gives the shells their completions */
    const char *examples; /* one a line */
    bool ends_at_operand; /* the first operand starts another program's command line */
    bool takes_number;    /* as its operand */
};

struct lp_arguments {
    LP_VECTOR(char *) operands; /* with a NULL behind the last one */
    bool follow_dashes;         /* the first of them came after -- */
    bool helped;                /* --help was given and answered: there is nothing more to do */
};

/* Parses the NULL-terminated `argv`, which starts after the command's name. */
struct lp_error *lp_arguments_init(struct lp_arguments *arguments, const struct lp_syntax *syntax,
                                   const struct lp_option_group *groups, char **argv);
void lp_arguments_deinit(struct lp_arguments *arguments);

/* Finds `word` among `count` choices. The error lists them, and suggests the nearest. */
struct lp_error *lp_choose(const char *word, const char *const *choices, size_t count, size_t *ret);

/* The choice that `word` is probably a slip for, or NULL. */
const char *lp_nearest_choice(const char *word, const char *const *choices, size_t count);

/* Prints a line of `examples`, which are written for Linux, as it would be typed on this system, if it can be. */
void lp_print_example(const char *example);

/* Why this system has no option of that name, as static text that follows the name; or NULL. */
const char *lp_option_lack(const char *name);
