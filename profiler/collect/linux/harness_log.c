#include "profiler/collect/harness_log.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/json.h"
#include "base/linux/files.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/units.h"

typedef LP_VECTOR(const char *) word_list;

/* The place of the first argument if the command runs this program, directly or as a script; otherwise 0. */
static size_t arguments_of(const lp_command_words *command, const char *const *programs) {
    for (size_t i = 0; i < LP_MIN(command->count, 2); i++)
        if (lp_glob_matches_any(programs, lp_path_name(command->items[i])))
            return i + 1;
    return 0;
}

/* The folder that the option names, or else the one that the harness started in. The caller frees it. */
static char *build_folder(struct lp_harness_run run, const char *option) {
    const char *folder = ".";
    size_t length = strlen(option);
    for (size_t i = 1; i < run.command->count; i++) {
        const char *word = run.command->items[i];
        if (strcmp(word, option) == 0 && i + 1 < run.command->count)
            folder = run.command->items[++i];
        else if (strncmp(word, option, length) == 0)
            folder = word + length + (word[length] == '=');
    }
    return *folder == '/' ? lp_strdup(folder) : lp_format("%s/%s", run.directory, folder);
}

static bool is_written_by(struct lp_harness_run run, const char *path) {
    enum {
        FILE_CLOCK_LAG = 20 * LP_MILLISECOND,
        CLOCK_ERROR = 2 * LP_MILLISECOND /* less than the next run takes to write its log */
    };
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    uint64_t time = lp_modified_at(&status);
    return time + FILE_CLOCK_LAG >= run.start && time <= run.end + CLOCK_ERROR;
}

/* Options add to a log's name, so it is known by its time. NULL if there is none. */
static FILE *open_log(struct lp_harness_run run, const char *option, const char *subfolder, const char *const *globs) {
    char *build = build_folder(run, option), *folder = lp_format("%s/%s", build, subfolder);
    DIR *listing = opendir(folder);
    FILE *file = NULL;
    for (const struct dirent *entry; listing && !file && (entry = readdir(listing));) {
        char *path = lp_format("%s/%s", folder, entry->d_name);
        if (lp_glob_matches_any(globs, entry->d_name) && is_written_by(run, path))
            file = fopen(path, "re");
        free(path);
    }
    if (listing)
        closedir(listing);
    free(folder);
    free(build);
    return file;
}

static void add_meson_test(struct lp_harness_log *log, struct json_object *result) {
    const char *name = json_object_get_string(json_object_object_get(result, "name"));
    struct json_object *command = json_object_object_get(result, "command");
    if (!name || !json_object_is_type(command, json_type_array))
        return;
    word_list words = {0};
    for (size_t i = 0; i < json_object_array_length(command); i++) {
        const char *word = json_object_get_string(json_object_array_get_idx(command, i));
        LP_VECTOR_PUSH(&words, word ? word : "");
    }
    LP_VECTOR_PUSH(&log->tests, {.name = lp_strdup(name),
                                 .command = lp_mask_command(words.items, words.count),
                                 .order = json_object_get_double(json_object_object_get(result, "starttime"))});
    LP_VECTOR_DEINIT(&words);
}

/* Each line is a JSON object. */
static void read_meson_log(struct lp_harness_log *log, FILE *file) {
    log->is_by_start = true;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        struct json_object *result = json_tokener_parse(line);
        add_meson_test(log, result);
        json_object_put(result);
    }
    free(line);
}

/* Each word stands in double quotes, and nothing is escaped. It changes the text. */
static lp_command_words split_ctest_command(char *text) {
    static const char DIVIDER[] = "\" \"";
    char *end = strrchr(text, '"');
    if (end)
        *end = '\0';
    word_list words = {0};
    for (char *next; text; text = next ? next + strlen(DIVIDER) : NULL) {
        if ((next = strstr(text, DIVIDER)))
            *next = '\0';
        LP_VECTOR_PUSH(&words, text);
    }
    lp_command_words masked = lp_mask_command(words.items, words.count);
    LP_VECTOR_DEINIT(&words);
    return masked;
}

static char *behind(char *line, const char *prefix) {
    return line && strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

/* A test's part begins with the lines `3/7 Test: NAME`, `Command: "WORD" "WORD"` and `Directory: PATH`. */
static void read_ctest_log(struct lp_harness_log *log, FILE *file) {
    char *lines[3] = {0}; /* the last that were read */
    for (;;) {
        free(lines[0]);
        lines[0] = lines[1];
        lines[1] = lines[2];
        lines[2] = NULL;
        if (getline(&lines[2], &(size_t){0}, file) <= 0)
            break;
        lines[2][strcspn(lines[2], "\n")] = '\0';
        char *name = lines[0] ? behind(lines[0] + strspn(lines[0], "0123456789/"), " Test: ") : NULL;
        char *command = behind(lines[1], "Command: \""), *directory = behind(lines[2], "Directory: ");
        if (name && command && directory)
            LP_VECTOR_PUSH(&log->tests, {lp_strdup(name), split_ctest_command(command), lp_os_real_path(directory),
                                         (double)log->tests.count});
    }
    for (size_t i = 0; i < LP_COUNT(lines); i++)
        free(lines[i]);
}

struct lp_harness_log lp_harness_log_read(struct lp_harness_run run) {
    size_t of_meson = arguments_of(run.command, (const char *[]){"meson", "meson.py", NULL});
    bool is_meson = of_meson && of_meson < run.command->count && strcmp(run.command->items[of_meson], "test") == 0;
    FILE *file = NULL;
    if (is_meson)
        file = open_log(run, "-C", "meson-logs", (const char *[]){"*.json", NULL});
    else if (arguments_of(run.command, (const char *[]){"ctest", NULL}))
        file =
            open_log(run, "--test-dir", "Testing/Temporary", (const char *[]){"LastTest.log", "LastTest_*.log", NULL});
    struct lp_harness_log log = {0};
    if (file) {
        (is_meson ? read_meson_log : read_ctest_log)(&log, file);
        fclose(file);
    }
    return log;
}
