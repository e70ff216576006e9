#include "profiler/collect/harness_names.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

static void set_name(struct lp_harness_names *names, uint32_t process, const char *name) {
    lp_map_put(&names->name_of_process, process, lp_strings_intern(&names->unmasked, name));
}

/* A harness that has started limpet itself names none of the tests below it. */
static bool is_new(const char *const *values, enum lp_test_variable variable) {
    const char *inherited = getenv(lp_test_variable_name(variable));
    return *values[variable] && !(inherited && strcmp(inherited, values[variable]) == 0);
}

/* NULL if they give none. The caller frees it. */
static char *name_in_variables(const char *const *values) {
    if (*values[LP_TEST_OF_USER])
        return lp_strdup(values[LP_TEST_OF_USER]);
    if (is_new(values, LP_TEST_OF_PYTEST)) {
        const char *name = values[LP_TEST_OF_PYTEST];
        return lp_memdup(name, strlen(name) - (lp_glob_matches("* (call)", name) ? strlen(" (call)") : 0));
    }
    if (is_new(values, LP_TEST_OF_BATS))
        return lp_strdup(values[LP_TEST_OF_BATS]);
    if (is_new(values, LP_TEST_OF_NEXTEST))
        return lp_format("%s %s", values[LP_BINARY_OF_NEXTEST], values[LP_TEST_OF_NEXTEST]);
    return NULL;
}

void lp_harness_names_begin(struct lp_harness_names *names, uint32_t process, const char *directory,
                            const char *const values[LP_TEST_VARIABLE_COUNT]) {
    if (*directory)
        lp_map_put(&names->directory_of_process, process, lp_strings_intern(&names->directories, directory));
    char *name = name_in_variables(values);
    if (name)
        set_name(names, process, name);
    free(name);
}

void lp_harness_names_note_command(struct lp_harness_names *names, uint32_t process, const char *const *words,
                                   size_t count) {
    lp_command_words values = lp_command_secrets(words, count);
    if (values.count > 0)
        LP_VECTOR_PUSH(&names->secrets, {process, values});
}

/* Empty for a process that began by fork. */
static const char *directory_of(const struct lp_harness_names *names, uint32_t process) {
    return lp_strings_get(&names->directories, (uint32_t)lp_map_get(&names->directory_of_process, process));
}

void lp_harness_names_end(struct lp_harness_names *names, const struct lp_catalog *catalog, uint32_t id) {
    const struct lp_process *process = &catalog->processes.items[id];
    if (!*directory_of(names, id))
        return;
    lp_command_words command = {0};
    LP_VECTOR_EACH (word, &process->command)
        LP_VECTOR_PUSH(&command, (char *)lp_catalog_text(catalog, *word));
    uint64_t origin = catalog->recording.started_at;
    struct lp_harness_log log = lp_harness_log_read((struct lp_harness_run){
        &command, directory_of(names, id), origin + process->start_time, origin + process->end_time});
    LP_VECTOR_DEINIT(&command);
    if (log.tests.count > 0)
        LP_VECTOR_PUSH(&names->harnesses, {id, log});
}

/* A test in a log, or a child of the harness. Those with one key are paired in their order. */
struct launch {
    uint64_t key;
    double order;
    const char *name; /* of the first kind */
    uint32_t process; /* of the second, as is the next */
    double settled;   /* a child that starts after this time comes later in the log */
};

typedef LP_VECTOR(struct launch) launch_list;

static int compare_launches(const void *a, const void *b) {
    const struct launch *first = a, *second = b;
    int order = LP_COMPARE(first->key, second->key);
    return order ? order : LP_COMPARE(first->order, second->order);
}

static uint64_t key_of(const char *directory, const char *program, char *const *arguments, size_t count) {
    struct lp_buffer text = {0};
    lp_buffer_put_text(&text, directory);
    lp_buffer_put_text(&text, "\n");
    lp_buffer_put_text(&text, lp_path_name(program));
    for (size_t i = 0; i < count; i++) {
        lp_buffer_put_text(&text, "\n");
        lp_buffer_put_text(&text, arguments[i]);
    }
    uint64_t key = lp_text_hash((const char *)text.bytes);
    lp_buffer_deinit(&text);
    return key;
}

static launch_list list_logged(const struct lp_harness_log *log) {
    launch_list list = {0};
    LP_VECTOR_EACH (test, &log->tests) {
        const lp_command_words *words = &test->command;
        if (words->count > 0)
            LP_VECTOR_PUSH(&list, {key_of(test->directory ? test->directory : "", words->items[0], words->items + 1,
                                          words->count - 1),
                                   test->order, test->name});
    }
    LP_VECTOR_SORT(&list, compare_launches);
    return list;
}

/* The kernel puts a script's interpreter, and perhaps an option, before what the harness passed. */
static uint64_t key_of_process(const struct lp_catalog *catalog, uint32_t id, const char *directory) {
    const char *path = lp_catalog_text(catalog, catalog->processes.items[id].path);
    lp_command_words words = lp_process_command(catalog, id);
    size_t program = 0;
    while (program < LP_MIN(words.count, 3) && strcmp(words.items[program], path) != 0)
        program++;
    size_t first = LP_MIN(program < LP_MIN(words.count, 3) ? program + 1 : 1, words.count);
    uint64_t key = key_of(directory, path, words.count ? words.items + first : NULL, words.count - first);
    lp_command_words_deinit(&words);
    return key;
}

/* When the last program under its pid ended. */
static uint64_t end_of_pid(const struct lp_catalog *catalog, uint32_t id) {
    const struct lp_process *processes = catalog->processes.items;
    for (uint32_t next = id + 1; next < catalog->processes.count && processes[id].ending == LP_ENDING_EXEC; next++)
        if (processes[next].parent == id && lp_process_came_by_exec(catalog, next))
            id = next;
    return processes[id].end_time;
}

static launch_list list_children(const struct lp_harness_names *names, const struct lp_catalog *catalog,
                                 const struct lp_finished_harness *harness) {
    const struct lp_process *processes = catalog->processes.items;
    launch_list list = {0};
    for (uint32_t id = harness->process + 1; id < catalog->processes.count; id++) {
        uint32_t parent = processes[id].parent;
        bool follows_fork = lp_process_came_by_exec(catalog, id) && !*directory_of(names, parent);
        const struct lp_process *first = &processes[follows_fork ? parent : id];
        if (!*directory_of(names, id) || first->parent != harness->process)
            continue;
        /* meson waits for each exec, so its forks are in the order of its clock readings. */
        bool is_by_start = harness->log.is_by_start;
        LP_VECTOR_PUSH(
            &list, {.key = key_of_process(catalog, id, is_by_start ? "" : directory_of(names, id)),
                    .order = (double)first->start_time,
                    .process = id,
                    .settled = (double)(is_by_start && follows_fork ? first->start_time : end_of_pid(catalog, id))});
    }
    LP_VECTOR_SORT(&list, compare_launches);
    return list;
}

static size_t count_with_key(const launch_list *list, size_t first, uint64_t key) {
    size_t end = first;
    while (end < list->count && list->items[end].key == key)
        end++;
    return end - first;
}

/* Children that overlap may be in the log in either order. Then none gets a name, so that they can be ranked. */
static void name_in_order(struct lp_harness_names *names, const struct launch *children, const struct launch *logged,
                          size_t count) {
    for (size_t i = 1; i < count; i++)
        if (children[i - 1].settled > children[i].order)
            return;
    for (size_t i = 0; i < count; i++)
        if (!lp_map_get(&names->name_of_process, children[i].process))
            set_name(names, children[i].process, logged[i].name);
}

static void name_children(struct lp_harness_names *names, const struct lp_catalog *catalog,
                          const struct lp_finished_harness *harness) {
    launch_list logged = list_logged(&harness->log), children = list_children(names, catalog, harness);
    for (size_t child = 0, test = 0, count; child < children.count; child += count) {
        uint64_t key = children.items[child].key;
        while (test < logged.count && logged.items[test].key < key)
            test++;
        count = count_with_key(&children, child, key);
        if (test < logged.count && count_with_key(&logged, test, key) == count)
            name_in_order(names, children.items + child, logged.items + test, count);
    }
    LP_VECTOR_DEINIT(&logged);
    LP_VECTOR_DEINIT(&children);
}

/* The process's own, or else that of its nearest ancestor; or 0. */
static uint32_t name_above(const struct lp_harness_names *names, const struct lp_catalog *catalog, uint32_t id) {
    while (id && !lp_map_get(&names->name_of_process, id))
        id = catalog->processes.items[id].parent < id ? catalog->processes.items[id].parent : 0;
    return (uint32_t)lp_map_get(&names->name_of_process, id);
}

/* pytest names a test by its parameters, and one of those may be the password in a command that the test runs. */
static void store_names(const struct lp_harness_names *names, struct lp_catalog *catalog) {
    lp_command_words *secrets_of_name = lp_allocate(lp_strings_count(&names->unmasked), sizeof *secrets_of_name);
    LP_VECTOR_EACH (each, &names->secrets) {
        lp_command_words *secrets = &secrets_of_name[name_above(names, catalog, each->process)];
        LP_VECTOR_EACH (value, &each->values)
            LP_VECTOR_PUSH(secrets, *value);
    }
    uint32_t *stored = lp_allocate(lp_strings_count(&names->unmasked), sizeof *stored);
    for (uint32_t name = 1; name < lp_strings_count(&names->unmasked); name++) {
        char *partly = lp_mask_secrets(lp_strings_get(&names->unmasked, name), &secrets_of_name[name]);
        char *masked = lp_mask_text(partly);
        stored[name] = lp_strings_intern(&catalog->strings, masked);
        free(masked);
        free(partly);
    }
    LP_MAP_EACH (entry, &names->name_of_process)
        lp_catalog_edit_process(catalog, (uint32_t)entry->key)->harness_name = stored[entry->value];
    for (size_t name = 0; name < lp_strings_count(&names->unmasked); name++)
        LP_VECTOR_DEINIT(&secrets_of_name[name]);
    free(secrets_of_name);
    free(stored);
}

void lp_harness_names_finish(struct lp_harness_names *names, struct lp_catalog *catalog) {
    LP_VECTOR_EACH (harness, &names->harnesses) {
        name_children(names, catalog, harness);
        lp_harness_log_deinit(&harness->log);
    }
    store_names(names, catalog);
    LP_VECTOR_EACH (each, &names->secrets)
        lp_command_words_deinit(&each->values);
    LP_VECTOR_DEINIT(&names->secrets);
    lp_strings_deinit(&names->unmasked);
    lp_map_deinit(&names->name_of_process);
    LP_VECTOR_DEINIT(&names->harnesses);
    lp_strings_deinit(&names->directories);
    lp_map_deinit(&names->directory_of_process);
}
