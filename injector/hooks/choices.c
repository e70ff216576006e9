#include "injector/hooks/choices.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/text_file.h"
#include "injector/hooks/refusals.h"
#include "injector/program.h"
#include "symbolizer/demangle.h"
#include "symbolizer/openmp.h"
#include "symbolizer/short_names.h"

static const char SPACES[] = " \t";

static char *trimmed(const char *start, const char *end) {
    while (start < end && strchr(SPACES, *start))
        start++;
    while (end > start && strchr(SPACES, end[-1]))
        end--;
    return lp_memdup(start, (size_t)(end - start));
}

static bool parse_address(const char *text, uint64_t *ret) {
    char *end;
    *ret = strtoull(text, &end, 16);
    return strncmp(text, "0x", 2) == 0 && isxdigit((unsigned char)text[2]) && !*end;
}

void lp_choices_add(struct lp_hook_choices *choices, const char *label, const char *text,
                    struct lp_hook_purpose purpose) {
    struct lp_hook_choice choice = {label ? lp_strdup(label) : NULL, .purpose = purpose};
    const char *plus = strrchr(text, '+');
    bool is_stripped = plus && plus > text && parse_address(plus + 1, &choice.address); /* as reports name it */
    const char *divider = is_stripped ? plus : lp_module_colon(text), *function = divider ? divider + 1 : text;
    if (divider && divider > text) {
        char *module = lp_name_unescape(trimmed(text, divider)), *program = label ? lp_program_find(module) : NULL;
        choice.module = lp_name_to_glob(module);
        choice.module_path = label ? lp_os_real_path(program ? program : module) : NULL;
        free(program);
        free(module);
    }
    if (!parse_address(function, &choice.address)) {
        char *name = lp_name_unescape(trimmed(function, function + strlen(function)));
        choice.glob = lp_name_to_glob(name);
        choice.name = lp_literal_name(name);
        free(name);
    }
    LP_VECTOR_PUSH(&choices->list, choice);
}

static struct lp_error *add_chosen(struct lp_hook_choices *choices, const char *option, const char *start,
                                   const char *end, struct lp_hook_purpose purpose) {
    char *text = trimmed(start, end), *label = lp_format("--%s '%s'", option, text);
    const char *colon = lp_module_colon(text);
    const char *name = colon ? colon + 1 : text;
    bool has_name = *name && lp_could_be_name(name);
    if (has_name)
        lp_choices_add(choices, label, text, purpose);
    free(label);
    free(text);
    return has_name ? NULL
                    : lp_errorf("expected a function's name, as in parse_*, libfoo:parse or 'parse(string) -> int'");
}

/* Reads "(word, word)", which must fill the range, into the place of each word among `words`. False if it is not so. */
static bool parse_arguments(const char *start, const char *end, const char *const *words, uint8_t *places) {
    if (end - start < 2 || *start != '(' || end[-1] != ')')
        return false;
    bool is_sound = true;
    for (uint8_t place = 1; start < end - 1 && is_sound; place++) {
        const char *comma = start + 1 + strcspn(start + 1, ",)");
        char *word = trimmed(start + 1, comma);
        size_t index = 0;
        while (words[index] && strcmp(words[index], word) != 0)
            index++;
        is_sound = strcmp(word, "_") == 0 || (words[index] && !places[index] && place <= LP_ARGUMENTS_MAX);
        if (words[index])
            places[index] = place;
        free(word);
        start = comma;
    }
    return is_sound;
}

static const char *end_without_spaces(const char *start, const char *end) {
    while (end > start && strchr(SPACES, end[-1]))
        end--;
    return end;
}

/* Returns where the text ends without its "-> int" or "-> long". */
static const char *parse_result(const char *text, struct lp_hook_purpose *purpose) {
    const char *end = text + strlen(text), *arrow = strrchr(text, '>');
    if (!arrow || arrow == text || arrow[-1] != '-')
        return end;
    char *type = trimmed(arrow + 1, end);
    purpose->result_type = strcmp(type, "int") == 0    ? LP_VALUE_INT
                           : strcmp(type, "long") == 0 ? LP_VALUE_LONG
                                                       : LP_VALUE_NONE;
    free(type);
    return purpose->result_type ? arrow - 1 : end;
}

static struct lp_error *choose_one_zone(struct lp_hook_choices *choices, const char *text) {
    static const char *const words[] = {"int", "long", "string", NULL};
    struct lp_hook_purpose purpose = {.is_zone = true};
    const char *end = end_without_spaces(text, parse_result(text, &purpose)),
               *bracket = memrchr(text, '(', (size_t)(end - text));
    bool has_arguments = bracket && end[-1] == ')' && !lp_brackets_end_name(text, bracket, end);
    if (has_arguments && end - bracket == 2) {
        end = bracket;
    } else if (has_arguments) {
        uint8_t places[3] = {0};
        if (!parse_arguments(bracket, end, words, places) || (places[0] && places[1]))
            return lp_errorf(
                "expected each argument to be _, or one of the first six to be int or long and one string, as in open(string, int)");
        purpose.value_argument = places[0] | places[1];
        purpose.value_type = places[0] ? LP_VALUE_INT : places[1] ? LP_VALUE_LONG : LP_VALUE_NONE;
        purpose.text_argument = places[2];
        end = bracket;
    }
    choices->has_zones = true;
    return add_chosen(choices, "zone", text, end, purpose);
}

static struct lp_error *choose_one_frame(struct lp_hook_choices *choices, const char *text) {
    choices->has_frames = true;
    return add_chosen(choices, "frame", text, text + strlen(text), (struct lp_hook_purpose){.ends_frame = true});
}

static struct lp_error *choose_listed(struct lp_hook_choices *choices, const char *path,
                                      struct lp_error *(*choose)(struct lp_hook_choices *, const char *)) {
    lp_lines lines;
    struct lp_error *error = lp_read_lines(path, &lines), *cause = NULL;
    size_t before = choices->list.count;
    for (size_t i = 0; i < lines.count && !error; i++)
        if (*lines.items[i] && *lines.items[i] != '#' && (cause = choose(choices, lines.items[i])))
            error = lp_errorf("line %zu: %s", i + 1, cause->message);
    lp_error_destroy(cause);
    lp_lines_deinit(&lines);
    return error || choices->list.count > before ? error
                                                 : lp_errorf("the file names no function; put one on each line");
}

struct lp_error *lp_choose_zone(struct lp_hook_choices *choices, const char *text) {
    return *text == '@' ? choose_listed(choices, text + 1, choose_one_zone) : choose_one_zone(choices, text);
}

struct lp_error *lp_choose_frame(struct lp_hook_choices *choices, const char *text) {
    return *text == '@' ? choose_listed(choices, text + 1, choose_one_frame) : choose_one_frame(choices, text);
}

/* Takes `name`. */
static struct lp_error *find_pool(struct lp_hook_choices *choices, char *name, uint8_t *ret) {
    size_t index = 0;
    while (choices->pools[index] && strcmp(choices->pools[index], name) != 0)
        index++;
    bool is_heap = strcmp(name, "heap") == 0;
    *ret = is_heap ? LP_POOL_HEAP : (uint8_t)(LP_POOL_MMAP + 1 + index);
    struct lp_error *error = NULL;
    if (!*name || strcmp(name, "mmap") == 0)
        error = lp_errorf("expected a name for the pool, other than mmap");
    else if (*ret == LP_HOOKED_POOLS_MAX)
        error = lp_errorf("there can be at most %zu pools", index);
    if (error || is_heap || choices->pools[index])
        free(name);
    else
        choices->pools[index] = name;
    return error;
}

static bool repeats_a_label(const struct lp_hook_choices *choices) {
    const struct lp_hook_choice *last = &choices->list.items[choices->list.count - 1];
    for (const struct lp_hook_choice *other = choices->list.items; other < last; other++)
        if (other->label && strcmp(other->label, last->label) == 0)
            return true;
    return false;
}

/* Reads one "name(words)" and moves `*text` past it. */
static struct lp_error *choose_pool_function(struct lp_hook_choices *choices, const char **text, uint8_t pool,
                                             bool *allocates) {
    static const char *const words[] = {"ptr", "size", "count", "int size", "int count", NULL};
    const char *start = *text, *close = strchr(start, ')');
    const char *bracket = close ? memrchr(start, '(', (size_t)(close - start)) : NULL;
    uint8_t places[5] = {0};
    if (!bracket)
        return lp_errorf("expected a function and its arguments, as in pool_get(_, size), at '%s'",
                         start + strspn(start, SPACES));
    int length = (int)(close + 1 - (start += strspn(start, SPACES)));
    if (!parse_arguments(bracket, close + 1, words, places) || (places[1] && places[3]) || (places[2] && places[4]))
        return lp_errorf(
            "in %.*s, expected each argument to be _, or among the first six and once only, size, count or ptr", length,
            start);
    struct lp_allocator_role role = {
        pool, places[0], places[1] | places[3], places[2] | places[4], .size_is_int = places[3], places[4]};
    if (!role.size && (!role.pointer || role.count))
        return lp_errorf("%.*s needs a size, or else only a ptr", length, start);
    *allocates |= role.size != 0;
    *text = close + 1 + strspn(close + 1, SPACES);
    struct lp_error *error =
        add_chosen(choices, "allocator", start, bracket, (struct lp_hook_purpose){.allocator = role});
    return error || !repeats_a_label(choices) ? error
                                              : lp_errorf("%.*s is described twice", (int)(bracket - start), start);
}

struct lp_error *lp_choose_allocator(struct lp_hook_choices *choices, const char *text) {
    const char *at = lp_module_colon(text);
    if (!at || memchr(text, '(', (size_t)(at - text)))
        return lp_errorf("expected a name and functions, as in 'POOL: pool_get(_, size), pool_put(_, ptr)'");
    uint8_t pool;
    bool allocates = false;
    struct lp_error *error = find_pool(choices, trimmed(text, at), &pool);
    for (char divider = ':'; !error && *at; divider = ',')
        error = *at++ == divider ? choose_pool_function(choices, &at, pool, &allocates)
                                 : lp_errorf("expected a comma before '%s'", at - 1);
    return error || allocates ? error
                              : lp_errorf("no function allocates; name one with a size, as in pool_get(_, size)");
}

void lp_hook_choices_deinit(struct lp_hook_choices *choices) {
    LP_VECTOR_EACH (choice, &choices->list) {
        free(choice->label);
        free(choice->module);
        free(choice->module_path);
        free(choice->glob);
        free(choice->name);
    }
    LP_VECTOR_DEINIT(&choices->list);
    for (char **name = choices->pools; *name; name++)
        free(*name);
}

/* libfoo, libfoo.so and libfoo.so.1 all name libfoo.so.1.2, and libfoo names libfoo-1.2.so too. */
static bool names_file(const char *glob, const char *name) {
    bool matches = false;
    for (size_t length = strlen(name); length > 0 && !matches; length--) {
        if (name[length] && name[length] != '.' && !(name[length] == '-' && isdigit((unsigned char)name[length + 1])))
            continue;
        char *part = lp_memdup(name, length);
        matches = (lp_is_windows_module(name) ? lp_glob_matches_in_any_case : lp_glob_matches)(glob, part);
        free(part);
    }
    return matches;
}

static bool names_module(const struct lp_hook_choice *choice, const char *path) {
    return names_file(choice->module, lp_path_name(path)) ||
           (strchr(choice->module, '/') && lp_glob_matches(choice->module, path)) ||
           (choice->module_path && strcmp(choice->module_path, path) == 0);
}

/* A program that was started through a symbolic link has both names. */
static bool names_target_of_link(const struct lp_hook_choice *choice, const char *path) {
    char *real_path = *path == '/' ? lp_os_real_path(path) : NULL;
    bool names_it = real_path && names_module(choice, real_path);
    free(real_path);
    return names_it;
}

bool lp_choice_is_wide(const struct lp_hook_choice *choice) {
    return choice->glob && strpbrk(choice->glob, "*?");
}

bool lp_choice_tries_glob_in(const struct lp_hook_choice *choice, const char *module) {
    bool has_star_in_name = choice->name && strchr(choice->name, '*') && !lp_name_is_cut(choice->name);
    return !has_star_in_name || choice->module || !lp_module_is_runtime(module);
}

bool lp_choice_covers(const struct lp_hook_choice *choice, const char *path, bool is_executable) {
    const char *name = lp_path_name(path);
    if (choice->module)
        return names_module(choice, path) || (is_executable && names_target_of_link(choice, path));
    if (!choice->glob || strcmp(choice->glob, "*") == 0)
        return is_executable;
    bool is_pattern = lp_choice_is_wide(choice) && !choice->name;
    return is_pattern ? !lp_module_is_runtime(name) : !lp_glob_matches("ld-linux*", name);
}

/* The host of a region in a template may be known only without its arguments. */
static bool is_instance_of(const char *name, const char *shortened) {
    char *own = strstr(shortened, "…") ? lp_without_template_arguments(name) : NULL;
    bool is_one = own && strcmp(own, shortened) == 0;
    free(own);
    return is_one;
}

bool lp_choice_matches(const struct lp_hook_choice *choice, const char *function) {
    char *readable = lp_readable_name(choice->glob);
    char *host = choice->includes_regions ? lp_region_host(function) : NULL;
    bool matches = lp_glob_matches_name(choice->glob, function) || strcmp(readable, function) == 0 ||
                   (host && (lp_choice_matches(choice, host) || is_instance_of(readable, host)));
    free(host);
    free(readable);
    return matches;
}

static bool matches_one_that_shares(const struct lp_hook_choice *choice, const char *names) {
    if (!strstr(names, LP_FOLDED_DIVIDER))
        return choice->name && strcmp(choice->name, names) == 0;
    bool matches = false;
    while (names && !matches) {
        char *name = lp_take_folded_name(&names);
        matches = lp_choice_matches(choice, name) || (choice->name && strcmp(choice->name, name) == 0);
        free(name);
    }
    return matches;
}

bool lp_choice_names(const struct lp_hook_choice *choice, const char *zone, const char *path, uint64_t address) {
    bool is_library = lp_module_matches_any((const char *const[]){"*.so", "*.so.*", "*.dll", NULL}, lp_path_name(path));
    if (!lp_choice_covers(choice, path, !is_library))
        return false;
    if (!choice->glob)
        return choice->address == address;
    if (*path && !lp_choice_tries_glob_in(choice, lp_path_name(path)))
        return strcmp(choice->name, zone) == 0 || is_instance_of(zone, choice->name);
    /* An instrumented zone, which has no module, may have any words in its name. */
    return lp_choice_matches(choice, zone) || (*path && matches_one_that_shares(choice, zone));
}
