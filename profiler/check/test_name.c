#include "profiler/check/test_name.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

const struct lp_naming LP_NAMINGS[] = {{0, 0}, {0, 1}, {1, 0}, {0, 2}, {2, 0}, {1, 1}, {2, 2}};

static const char SEPARATORS[] = "=:,; ";

static bool starts_path(const char *text) {
    return (text[0] == '/' && text[1] != '/') || strncmp(text, "./", 2) == 0 || strncmp(text, "../", 3) == 0;
}

/* What mktemp and its like have made up. */
static bool is_temporary(const char *path) {
    static const char *const names[] = {"tmp.??????????*", "tmp????????", "tmp????????.*", ".tmp??????", NULL};
    static const char *const folders[] = {"/tmp/", "/var/tmp/", "/dev/shm/", "/dev/fd/", "/proc/self/fd/", NULL};
    const char *name = lp_path_name(path);
    char *folder = lp_memdup(path, (size_t)(name - path));
    bool is_one = lp_glob_matches_any(names, name) || lp_glob_matches_any(folders, folder);
    free(folder);
    return is_one;
}

/* The innermost of the path's folders, each with its slash. It stops at one that is temporary. */
static void put_folders(struct lp_buffer *word, const char *path, unsigned count) {
    const char *name = lp_path_name(path), *start = name;
    for (bool is_lasting = true; is_lasting && count > 0 && start > path + 1; count--) {
        char *folder = lp_memdup(path, (size_t)(start - 1 - path));
        is_lasting =
            !is_temporary(folder) && !lp_glob_matches_any((const char *[]){".", "..", NULL}, lp_path_name(folder));
        start = is_lasting ? path + (lp_path_name(folder) - folder) : start;
        free(folder);
    }
    lp_buffer_put(word, start, (size_t)(name - start));
}

static void put_path(struct lp_buffer *word, const char *start, size_t length, const char *program, unsigned folders) {
    while (length > 1 && start[length - 1] == '/')
        length--;
    char *path = lp_memdup(start, length);
    bool holds_program = strncmp(program, path, length) == 0 && program[length] == '/';
    if (!holds_program && !is_temporary(path))
        put_folders(word, path, folders);
    lp_buffer_put_text(word, holds_program         ? "DIR"
                             : is_temporary(path)  ? "TMP"
                             : *lp_path_name(path) ? lp_path_name(path)
                                                   : path);
    free(path);
}

/* A folder's name may have spaces, so a path that starts a word or a value runs on to its last slash. */
static size_t path_length(const char *path) {
    size_t length = strcspn(path, "=:,;");
    for (const char *space = path; (space = strchr(space, ' ')) && space < path + length; space++)
        if (starts_path(space + 1))
            return (size_t)(space - path);
    return length;
}

static char *without_folders(const char *argument, const char *program, unsigned folders) {
    struct lp_buffer word = {0};
    for (const char *at = argument; *at;) {
        bool follows_letter_option = at == argument + 2 && argument[0] == '-'; /* as in -I/usr/include */
        bool is_path = starts_path(at) && (at == argument || follows_letter_option || strchr(SEPARATORS, at[-1]));
        size_t length = is_path ? path_length(at) : 1;
        if (is_path)
            put_path(&word, at, length, program, folders);
        else
            lp_buffer_put(&word, at, length);
        at += length;
    }
    return lp_buffer_take_text(&word);
}

/* libtool and cargo add to a program's name. */
static void put_program(struct lp_buffer *name, const char *path) {
    const char *file = lp_path_name(path);
    bool has_hash = lp_glob_matches("*/deps/*-????????????????", path) && strlen(file) > 17;
    file += lp_glob_matches("*.libs/lt-*", path) && strncmp(file, "lt-", 3) == 0 ? 3 : 0;
    lp_buffer_put(name, file, strlen(file) - (has_hash && strlen(file) > 17 ? 17 : 0));
}

static char *shortened(const char *name) {
    enum {
        LENGTH_MAX = 200
    };
    if (lp_text_length(name) <= LENGTH_MAX)
        return lp_strdup(name);
    char *ends = lp_text_shorten(name, LENGTH_MAX, true);
    char *unique = lp_format("%s (%08" PRIx32 ")", ends, (uint32_t)lp_text_hash(name));
    free(ends);
    return unique;
}

static char *join_words(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming,
                        const char *const *words, size_t count) {
    const struct lp_process *entry = &catalog->processes.items[process];
    const char *program = lp_catalog_text(catalog, entry->path);
    const char *first = count ? words[0] : "";
    struct lp_buffer name = {0};
    put_folders(&name, program, naming.of_program);
    put_program(&name, *lp_path_name(first) ? first : program);
    for (size_t i = 1; i < count; i++) {
        char *word = without_folders(words[i], program, naming.of_arguments);
        lp_buffer_put_text(&name, " ");
        lp_buffer_put_text(&name, *word ? word : "''");
        free(word);
    }
    char *raw = lp_buffer_take_text(&name), *valid = lp_text_valid_utf8(raw);
    free(raw);
    return valid;
}

char *lp_test_full_name(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming) {
    lp_command_words words = lp_process_command(catalog, process);
    char *name = join_words(catalog, process, naming, (const char *const *)words.items, words.count);
    lp_command_words_deinit(&words);
    return name;
}

char *lp_test_name_with(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming,
                        const char *const *words, size_t count) {
    char *full_name = join_words(catalog, process, naming, words, count), *name = shortened(full_name);
    free(full_name);
    return name;
}

char *lp_test_name(const struct lp_catalog *catalog, uint32_t process, struct lp_naming naming) {
    char *full_name = lp_test_full_name(catalog, process, naming), *name = shortened(full_name);
    free(full_name);
    return name;
}

/* automake's drivers get the name as an option. */
static const char *name_given_to_driver(const struct lp_catalog *catalog, const struct lp_process *process) {
    bool is_driver = false;
    for (size_t i = 0; i + 1 < process->command.count; i++) {
        const char *word = lp_catalog_text(catalog, process->command.items[i]);
        is_driver |= i < 3 && lp_glob_matches("*-driver*", lp_path_name(word));
        if (is_driver && strcmp(word, "--test-name") == 0)
            return lp_catalog_text(catalog, process->command.items[i + 1]);
    }
    return "";
}

char *lp_test_harness_name(const struct lp_catalog *catalog, uint32_t id) {
    const char *name = "";
    for (const struct lp_process *process; id && !*name; id = process->parent < id ? process->parent : 0) {
        process = &catalog->processes.items[id];
        name = process->harness_name ? lp_catalog_text(catalog, process->harness_name)
                                     : name_given_to_driver(catalog, process);
    }
    char *masked = lp_mask_text(name), *valid = *name ? lp_text_valid_utf8(masked) : NULL;
    free(masked);
    return valid;
}

static size_t count_names(const struct lp_catalog *catalog, const uint32_t *processes, size_t count,
                          struct lp_naming naming) {
    struct lp_strings names = {0};
    for (size_t i = 0; i < count; i++) {
        char *name = lp_test_name(catalog, processes[i], naming);
        lp_strings_intern(&names, name);
        free(name);
    }
    size_t distinct = names.texts.count;
    lp_strings_deinit(&names);
    return distinct;
}

struct lp_naming lp_naming_for(const struct lp_catalog *catalog, const uint32_t *processes, size_t count) {
    size_t best = 0, most = 0;
    for (size_t i = 0; i < LP_NAMING_COUNT; i++) {
        size_t distinct = count_names(catalog, processes, count, LP_NAMINGS[i]);
        best = distinct > most ? i : best;
        most = LP_MAX(most, distinct);
    }
    return LP_NAMINGS[best];
}
