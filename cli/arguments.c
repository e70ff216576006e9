#include "cli/arguments.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

static const struct lp_option HELP = {"help", 'h', NULL, "Show this help", NULL};

struct known_option {
    const struct lp_option *option;
    void *settings;
};

struct parser {
    const struct lp_syntax *syntax;
    const struct lp_option_group *groups;
    LP_VECTOR(struct known_option) known;
    char **next;
    bool wants_help;
};

const char *lp_nearest_choice(const char *word, const char *const *choices, size_t count) {
    const char *nearest = NULL;
    size_t least = strlen(word) < 5 ? 2 : 3;
    for (size_t i = 0; i < count; i++) {
        bool is_prefix = strlen(word) > 2 && strncmp(word, choices[i], strlen(word)) == 0;
        size_t distance = is_prefix ? 0 : lp_text_distance(word, choices[i]);
        if (distance < least || (is_prefix && strlen(choices[i]) < strlen(nearest))) {
            least = distance;
            nearest = choices[i];
        }
    }
    return nearest;
}

struct lp_error *lp_choose(const char *word, const char *const *choices, size_t count, size_t *ret) {
    for (*ret = 0; *ret < count; ++*ret)
        if (strcmp(word, choices[*ret]) == 0)
            return NULL;
    *ret = 0;

    struct lp_buffer list = {0};
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            lp_buffer_put_text(&list, i + 1 < count ? ", " : " or ");
        lp_buffer_put_text(&list, choices[i]);
    }
    const char *nearest = lp_nearest_choice(word, choices, count);
    struct lp_error *error = nearest ? lp_errorf("expected %s; did you mean '%s'?", (char *)list.bytes, nearest)
                                     : lp_errorf("expected %s", (char *)list.bytes);
    lp_buffer_deinit(&list);
    return error;
}

struct lp_error *lp_take_flag(void *flag, const char *value) {
    (void)value;
    *(uint8_t *)flag = true;
    return NULL;
}

struct lp_error *lp_take_file(void *path, const char *value) {
    *(const char **)path = value;
    return *value ? NULL : lp_errorf("expected a file's name");
}

struct lp_error *lp_take_rows(void *count, const char *value) {
    return lp_parse_count(value, count) && *(uint64_t *)count ? NULL : lp_errorf("expected a number of rows, from 1");
}

struct lp_error *lp_take_time(void *time, const char *value) {
    return lp_parse_time(value, time) ? NULL : lp_errorf("expected a time with its unit, such as 50us, 250ms or 10s");
}

static bool is_heading(const struct lp_option *option) {
    return !*option->name;
}

static bool has_optional_value(const struct lp_option *option) {
    return option->value && strncmp(option->value, "[=", 2) == 0;
}

static void print_option(const struct lp_option *option) {
    enum {
        SPELLING_WIDTH = 28
    };
    char letter[] = {'-', option->letter, ',', '\0'};
    char *spelling = lp_format("%-3s --%s%s%s", option->letter ? letter : "", option->name,
                               has_optional_value(option) ? "" : " ", option->value ? option->value : "");
    if (strlen(spelling) > SPELLING_WIDTH)
        printf("  %s\n  %*s %s\n", spelling, SPELLING_WIDTH, "", option->help);
    else
        printf("  %-*s %s\n", SPELLING_WIDTH, spelling, option->help);
    free(spelling);
}

/* The help's own option ends the first section. */
static void print_options(const struct parser *parser) {
    bool has_shown_help = false;
    puts("Options:");
    for (const struct lp_option_group *group = parser->groups; group->options; group++) {
        for (const struct lp_option *option = group->options; option->name && !group->is_unlisted; option++) {
            if (is_heading(option) && !has_shown_help)
                print_option(&HELP);
            has_shown_help |= is_heading(option);
            if (is_heading(option))
                printf("\n%s:\n", option->help);
            else if (!lp_option_lack(option->name))
                print_option(option);
        }
    }
    if (!has_shown_help)
        print_option(&HELP);
}

static void print_help(const struct parser *parser) {
    const struct lp_syntax *syntax = parser->syntax;
    printf("Usage: limpet %s [OPTION...] %s\n\n%s\n\n", syntax->command, syntax->operands, syntax->purpose);
    print_options(parser);
    puts("\nExamples:");
    for (const char *line = syntax->examples; *line;) {
        size_t length = strcspn(line, "\n");
        char *example = lp_memdup(line, length);
        lp_print_example(example);
        free(example);
        line += length + (line[length] == '\n');
    }
}

static struct lp_error *unknown_option(const struct parser *parser, const char *dashes, const char *name) {
    LP_VECTOR(const char *) names = {0};
    LP_VECTOR_EACH (known, &parser->known)
        LP_VECTOR_PUSH(&names, known->option->name);
    const char *nearest = lp_nearest_choice(name, names.items, names.count);
    LP_VECTOR_DEINIT(&names);
    if (nearest)
        return lp_errorf("unknown option %s%s; did you mean --%s?", dashes, name, nearest);
    return lp_errorf("unknown option %s%s; 'limpet %s --help' lists the options", dashes, name,
                     parser->syntax->command);
}

/* Whether the word behind an option whose value is optional was surely meant as that value. */
static bool is_stray_value(const struct parser *parser, const struct lp_option *option) {
    const char *word = *parser->next;
    if (!word || parser->syntax->takes_number)
        return false;
    return strstr(option->value, "FILE") ? lp_glob_matches("*.json", word)
                                         : isdigit((unsigned char)*word) && !word[strspn(word, "0123456789.")];
}

/* `value` is what was joined to the option's name, or NULL. */
static struct lp_error *apply(struct parser *parser, const struct known_option *known, const char *value) {
    const struct lp_option *option = known->option;
    if (lp_option_lack(option->name))
        return lp_errorf("--%s %s", option->name, lp_option_lack(option->name));
    if (!option->value && value)
        return lp_errorf("--%s takes no value", option->name);
    if (!value && has_optional_value(option) && is_stray_value(parser, option))
        return lp_errorf("--%s takes its value only after an equals sign; write --%s=%s", option->name, option->name,
                         *parser->next);
    if (option->value && !value && !has_optional_value(option)) {
        if (!*parser->next)
            return lp_errorf("--%s needs a value, as in --%s %s", option->name, option->name, option->value);
        value = *parser->next++;
    }
    if (option == &HELP) {
        parser->wants_help = true;
        return NULL;
    }

    struct lp_error *cause = option->take(known->settings, value);
    if (!cause)
        return NULL;
    struct lp_error *error = lp_errorf("--%s '%s': %s", option->name, value ? value : "", cause->message);
    lp_error_destroy(cause);
    return error;
}

static struct lp_error *parse_long(struct parser *parser, const char *word) {
    size_t length = strcspn(word, "=");
    LP_VECTOR_EACH (known, &parser->known)
        if (strlen(known->option->name) == length && strncmp(known->option->name, word, length) == 0)
            return apply(parser, known, word[length] ? word + length + 1 : NULL);
    char *name = lp_memdup(word, length);
    struct lp_error *error = unknown_option(parser, "--", name);
    free(name);
    return error;
}

static const struct known_option *find_letter(const struct parser *parser, char letter) {
    LP_VECTOR_EACH (known, &parser->known)
        if (known->option->letter == letter)
            return known;
    return NULL;
}

static struct lp_error *parse_letters(struct parser *parser, const char *letters) {
    for (const char *at = letters; *at; at++) {
        const struct known_option *known = find_letter(parser, *at);
        if (!known)
            return unknown_option(parser, "-", letters);
        if (known->option->value)
            return apply(parser, known, at[1] ? at + 1 : NULL);
        struct lp_error *error = apply(parser, known, NULL);
        if (error)
            return error;
    }
    return NULL;
}

static struct lp_error *parse(struct parser *parser, struct lp_arguments *arguments) {
    struct lp_error *error = NULL;
    bool options_ended = false;
    while (*parser->next && !error && !parser->wants_help) {
        char *word = *parser->next++;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            LP_VECTOR_PUSH(&arguments->operands, word);
            options_ended |= parser->syntax->ends_at_operand;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
            arguments->follow_dashes = arguments->operands.count == 0;
        } else {
            error = word[1] == '-' ? parse_long(parser, word + 2) : parse_letters(parser, word + 1);
        }
    }
    return error;
}

struct lp_error *lp_arguments_init(struct lp_arguments *arguments, const struct lp_syntax *syntax,
                                   const struct lp_option_group *groups, char **argv) {
    struct parser parser = {.syntax = syntax, .groups = groups, .next = argv};
    for (const struct lp_option_group *group = groups; group->options; group++)
        for (const struct lp_option *option = group->options; option->name; option++)
            if (!is_heading(option))
                LP_VECTOR_PUSH(&parser.known, {option, (char *)group->settings + option->offset});
    LP_VECTOR_PUSH(&parser.known, {&HELP, NULL});

    *arguments = (struct lp_arguments){0};
    struct lp_error *error = parse(&parser, arguments);
    LP_VECTOR_PUSH(&arguments->operands, NULL);
    arguments->operands.count--;
    arguments->helped = parser.wants_help;
    if (parser.wants_help)
        print_help(&parser);
    LP_VECTOR_DEINIT(&parser.known);
    return error;
}

void lp_arguments_deinit(struct lp_arguments *arguments) {
    LP_VECTOR_DEINIT(&arguments->operands);
}
