#include "profiler/check/suite.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "profiler/check/tools.h"
#include "profiler/event/secrets.h"

void lp_suite_init(struct lp_suite *suite, const struct lp_catalog *catalog, const struct lp_selection *selection) {
    *suite = (struct lp_suite){catalog, selection};
    LP_VECTOR_EXTEND(&suite->tests, 1);
}

void lp_suite_deinit(struct lp_suite *suite) {
    LP_VECTOR_EACH (test, &suite->tests) {
        free(test->name);
        free(test->harness_name);
        for (size_t i = 0; i < LP_HEAP_QUANTITIES; i++)
            LP_VECTOR_DEINIT(&test->stacks[i]);
        LP_VECTOR_DEINIT(&test->longest_calls);
        LP_VECTOR_DEINIT(&test->forbidden_allocations);
        LP_VECTOR_DEINIT(&test->other_allocations);
        lp_map_deinit(&test->place_of_other);
        lp_map_deinit(&test->place_of_call);
        lp_map_deinit(&test->place_of_forbidden);
    }
    LP_VECTOR_DEINIT(&suite->tests);
    LP_VECTOR_DEINIT(&suite->members);
    LP_VECTOR_DEINIT(&suite->zone_has_run);
    lp_leaks_deinit(&suite->leaks);
    lp_map_deinit(&suite->test_of_zone);
}

static const char *word_of(const struct lp_catalog *catalog, const struct lp_process *process, size_t index) {
    return index < process->command.count ? lp_catalog_text(catalog, process->command.items[index]) : "";
}

/* A script's command begins with the full path of its interpreter. */
static enum lp_tool tool_of(const struct lp_catalog *catalog, const struct lp_process *process) {
    const char *first = word_of(catalog, process, 0);
    enum lp_tool tool = lp_tool_at(lp_catalog_text(catalog, process->path));
    enum lp_tool interpreter = *first == '/' ? lp_tool_at(first) : LP_TOOL_NONE;
    return LP_MAX(tool, interpreter);
}

static bool is_wanted(const struct lp_selection *selection, enum lp_mention mention, bool is_tool, bool is_in_test) {
    bool is_open = is_in_test || selection->included.count + selection->pids.count == 0;
    return mention == LP_INCLUDED || (mention == LP_UNMENTIONED && is_open && !is_tool);
}

static bool is_chosen_tool(const struct lp_suite *suite, uint32_t id) {
    const struct lp_process *processes = suite->catalog->processes.items;
    uint32_t part = processes[id].part,
             tool = suite->chosen_tools && part < suite->chosen_tools->count ? suite->chosen_tools->items[part] : 0;
    return tool && id >= tool && processes[id].path == processes[tool].path;
}

/* As by #!/usr/bin/env. The interpreter comes by an exec of its own. */
static bool is_started_by_env(const struct lp_catalog *catalog, const struct lp_process *process) {
    return strcmp(lp_path_name(word_of(catalog, process, 0)), "env") == 0 &&
           strcmp(lp_path_name(lp_catalog_text(catalog, process->path)), "env") != 0;
}

static struct lp_member decide(struct lp_suite *suite, uint32_t id, uint32_t test) {
    const struct lp_catalog *catalog = suite->catalog;
    const struct lp_process *process = &catalog->processes.items[id];
    enum lp_tool tool = is_chosen_tool(suite, id) ? LP_TOOL_NONE : tool_of(catalog, process);
    const struct lp_process *parent = &catalog->processes.items[process->parent < id ? process->parent : 0];
    bool follows_env = lp_process_came_by_exec(catalog, id) && is_started_by_env(catalog, parent);
    enum lp_mention mention = lp_selection_mention(suite->selection, catalog, id);
    if (mention == LP_UNMENTIONED && follows_env && tool != LP_TOOL_SHELL)
        mention = lp_selection_mention(suite->selection, catalog, process->parent);
    if (process->is_zone_socket || !is_wanted(suite->selection, mention, tool, test))
        return (struct lp_member){test};
    if (!test) {
        test = (uint32_t)suite->tests.count;
        LP_VECTOR_PUSH(&suite->tests, {.process = id, .whole = test});
    }
    /* To choose a shell script is to choose what it runs. */
    const char *first = word_of(catalog, process, 0);
    bool is_script = is_started_by_env(catalog, process) ||
                     (tool == LP_TOOL_SHELL && lp_tool_at(lp_catalog_text(catalog, process->path)) != LP_TOOL_SHELL);
    return (struct lp_member){
        test, !is_script || lp_selection_mention_of(suite->selection, first, first, process->pid) == LP_INCLUDED};
}

struct lp_member lp_suite_member(struct lp_suite *suite, uint32_t process) {
    const struct lp_process *processes = suite->catalog->processes.items;
    LP_VECTOR_EXTEND(&suite->members, suite->catalog->processes.count);
    LP_VECTOR(uint32_t) undecided = {0};
    for (uint32_t id = process; id && !suite->members.items[id].is_decided;
         id = processes[id].parent < id ? processes[id].parent : 0)
        LP_VECTOR_PUSH(&undecided, id);
    while (undecided.count > 0) {
        uint32_t id = undecided.items[--undecided.count], parent = processes[id].parent;
        suite->members.items[id] = decide(suite, id, parent < id ? suite->members.items[parent].test : 0);
        suite->members.items[id].is_decided = true;
    }
    LP_VECTOR_DEINIT(&undecided);
    return suite->members.items[process];
}

uint32_t lp_suite_zone_test(struct lp_suite *suite, uint32_t whole, uint32_t zone) {
    uint64_t key = lp_pair(whole, suite->catalog->zones.items[zone].name), test = lp_map_get(&suite->test_of_zone, key);
    if (!test) {
        lp_map_put(&suite->test_of_zone, key, test = suite->tests.count);
        LP_VECTOR_PUSH(&suite->tests, {.process = suite->tests.items[whole].process, .whole = whole, .zone = zone});
    }
    return (uint32_t)test;
}

bool lp_suite_wants(struct lp_suite *suite, const struct lp_unrecorded_program *program) {
    const char *path = lp_catalog_text(suite->catalog, program->path);
    return is_wanted(suite->selection, lp_selection_mention_of(suite->selection, path, path, 0), lp_tool_at(path),
                     lp_suite_member(suite, program->parent).test);
}

static uint32_t root_of_part(const struct lp_catalog *catalog, uint32_t part) {
    uint64_t pid = catalog->parts.count ? catalog->parts.items[part].root_pid : catalog->recording.root_pid;
    uint32_t root = 0;
    for (uint32_t id = 1; id < catalog->processes.count; id++) {
        const struct lp_process *process = &catalog->processes.items[id];
        if (process->part == part && process->pid == pid && (!root || process->parent == root))
            root = id;
    }
    return root;
}

uint32_t lp_root_process(const struct lp_catalog *catalog) {
    for (uint32_t part = 0; part < catalog->parts.count; part++) {
        uint32_t root = root_of_part(catalog, part);
        if (catalog->processes.items[root].ending != LP_ENDING_EXIT || catalog->processes.items[root].code != 0)
            return root;
    }
    return root_of_part(catalog, 0);
}

static uint32_t last_resort(const struct lp_suite *suite, uint32_t part) {
    const struct lp_catalog *catalog = suite->catalog;
    uint32_t root = root_of_part(catalog, part);
    const struct lp_process *process = &catalog->processes.items[root];
    if (!root || tool_of(catalog, process) != LP_TOOL_OTHER)
        return 0;
    LP_VECTOR_EACH (test, &suite->tests)
        if (test->process && catalog->processes.items[test->process].part == part)
            return 0;
    for (size_t id = root; id < catalog->processes.count && catalog->processes.items[id].part == part; id++)
        if (catalog->processes.items[id].path != process->path) /* it may be only a launcher */
            return 0;
    /* As in python3 -m pytest. */
    for (size_t i = 1; i < 3; i++)
        if (lp_tool_at(word_of(catalog, process, i)) >= LP_TOOL_SHELL)
            return 0;
    return root;
}

bool lp_suite_last_resorts(const struct lp_suite *suite, lp_chosen_tools *ret) {
    bool has_any = false;
    for (uint32_t part = 0; part < LP_MAX(suite->catalog->parts.count, 1); part++) {
        LP_VECTOR_PUSH(ret, last_resort(suite, part));
        has_any |= ret->items[part] != 0;
    }
    return has_any;
}

static int compare_namesakes(const void *a, const void *b) {
    const struct lp_test *first = *(struct lp_test *const *)a, *second = *(struct lp_test *const *)b;
    int order = strcmp(first->name, second->name);
    /* Masked commands may differ, and a rank would hide that one has grown while another has shrunk. */
    for (size_t i = 0; i < LP_HEAP_QUANTITIES && order == 0 && !first->is_masked; i++)
        order = LP_COMPARE(second->figures[i], first->figures[i]);
    return order ? order : LP_COMPARE(first->process, second->process);
}

/* Renames tests of one name with as few of their paths' folders as tell the most of them apart. */
static void add_folders(const struct lp_catalog *catalog, struct lp_test **namesakes, size_t count) {
    LP_VECTOR(uint32_t) processes = {0};
    for (size_t i = 0; i < count; i++)
        LP_VECTOR_PUSH(&processes, namesakes[i]->process);
    struct lp_naming naming = lp_naming_for(catalog, processes.items, count);
    for (size_t i = 0; i < count; i++) {
        free(namesakes[i]->name);
        namesakes[i]->naming = naming;
        namesakes[i]->name = lp_test_name(catalog, namesakes[i]->process, naming);
    }
    LP_VECTOR_DEINIT(&processes);
}

static bool has_masked_command(const struct lp_catalog *catalog, uint32_t process) {
    char *full_name = lp_test_full_name(catalog, process, (struct lp_naming){0});
    bool is_masked = strstr(full_name, LP_MASK) != NULL;
    free(full_name);
    return is_masked;
}

/* Tests that overlap may start in another order the next time. */
static bool ran_in_turn(const struct lp_catalog *catalog, struct lp_test *const *tests, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const struct lp_process *earlier = &catalog->processes.items[tests[i - 1]->process],
                                *later = &catalog->processes.items[tests[i]->process];
        if (earlier->part != later->part || earlier->end_time > later->start_time)
            return false;
    }
    return true;
}

static void add_numbers(const struct lp_catalog *catalog, struct lp_test **namesakes, size_t count) {
    bool has_order = namesakes[0]->is_masked && ran_in_turn(catalog, namesakes, count);
    namesakes[0]->namesakes = count - 1;
    for (size_t i = 0; i < count && has_order; i++)
        namesakes[i]->start_order = i + 1;
    for (size_t i = 1; i < count; i++) {
        free(namesakes[i]->name);
        namesakes[i]->name = lp_format("%s #%zu", namesakes[0]->name, i + 1);
    }
}

static void rename_namesakes(const struct lp_catalog *catalog, struct lp_test **tests, size_t count,
                             void (*rename_group)(const struct lp_catalog *, struct lp_test **, size_t)) {
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && strcmp(tests[end]->name, tests[first]->name) == 0)
            end++;
        if (end - first > 1)
            rename_group(catalog, tests + first, end - first);
    }
}

static void name_processes(struct lp_suite *suite) {
    LP_VECTOR(struct lp_test *) wholes = {0};
    LP_VECTOR_EACH (test, &suite->tests) {
        if (test->process && !test->zone) {
            test->name = lp_test_name(suite->catalog, test->process, (struct lp_naming){0});
            test->harness_name = lp_test_harness_name(suite->catalog, test->process);
            test->is_masked = has_masked_command(suite->catalog, test->process);
            LP_VECTOR_PUSH(&wholes, test);
        }
    }
    LP_VECTOR_SORT(&wholes, compare_namesakes);
    rename_namesakes(suite->catalog, wholes.items, wholes.count, add_folders);
    LP_VECTOR_SORT(&wholes, compare_namesakes);
    rename_namesakes(suite->catalog, wholes.items, wholes.count, add_numbers);
    LP_VECTOR_DEINIT(&wholes);
}

void lp_suite_finish(struct lp_suite *suite) {
    const struct lp_catalog *catalog = suite->catalog;
    bool is_partial = lp_catalog_has_pause(catalog) || catalog->recording.heap_interval;
    for (uint32_t id = 1; id < catalog->processes.count; id++) {
        const struct lp_process *process = &catalog->processes.items[id];
        struct lp_member member = lp_suite_member(suite, id);
        suite->tests.items[member.test].lacks_heap |=
            member.is_judged && (is_partial || !process->has_heap || process->has_gaps);
        suite->tests.items[member.test].lacks_scan |=
            member.is_judged && (is_partial || lp_process_lacks_scan(process));
    }
    name_processes(suite);
    LP_VECTOR_EACH (test, &suite->tests) {
        if (!test->zone)
            continue;
        char *zone = lp_text_valid_utf8(lp_catalog_text(catalog, catalog->zones.items[test->zone].name));
        test->name = lp_format("%s: %s", suite->tests.items[test->whole].name, zone);
        free(zone);
    }
}
