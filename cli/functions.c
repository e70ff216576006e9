/* `limpet functions`. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/symbol_options.h"
#include "injector/hooks/planner.h"
#include "injector/hooks/targets.h"
#include "injector/program.h"
#include "profiler/report/table.h"

static const struct lp_syntax SYNTAX = {
    .command = "functions",
    .operands = "BINARY [PATTERN]",
    .purpose = "Lists the functions of a program or a library that --zone can hook, and says why\n"
               "not of the rest. Exits with 1 if the pattern matches none.",
    .examples = "limpet functions ./app\n"
                "limpet functions --json /usr/lib/x86_64-linux-gnu/libsqlite3.so.0 'sqlite3_*'",
};

struct job {
    struct lp_symbol_options options;
    bool wants_json;
    struct lp_hook_choices choices;
    struct lp_hook_targets targets;
};

static const struct lp_option OPTIONS[] = {
    {"json", 0, NULL, "Print the list as JSON", LP_FLAG(struct job, wants_json)},
    {0},
};

static void print_json(const struct lp_hook_targets *targets) {
    struct json_object *document = json_object_new_object();
    lp_json_set_count(document, "schema", 1);
    struct json_object *list = lp_json_add_array(document, "functions");
    LP_VECTOR_EACH (target, &targets->list) {
        struct json_object *entry = lp_json_append_object(list);
        char *address = lp_format("0x%" PRIx64, target->hook.address);
        lp_json_set_text(entry, "name", target->hook.name);
        lp_json_set_text(entry, "address", address);
        lp_json_set_flag(entry, "exported", target->is_exported);
        lp_json_set_flag(entry, "hookable", !target->hook.refusal);
        lp_json_set_text(entry, "reason", target->hook.refusal);
        free(address);
    }
    lp_json_print(document, stdout);
}

/* Names are never shortened, since they are there to be copied. */
static void print_list(const struct lp_hook_targets *targets, bool has_all_names) {
    struct lp_page page = lp_page_for(stdout);
    size_t hookable = 0;
    LP_VECTOR_EACH (target, &targets->list) {
        lp_page_print(&page, LP_FAINT, "0x%06" PRIx64 "  ", target->hook.address);
        lp_page_print(&page, LP_NAME, "%s", target->hook.name);
        if (target->hook.refusal)
            lp_page_print(&page, LP_ALERT, "  cannot be hooked: it %s", target->hook.refusal);
        putchar('\n');
        hookable += !target->hook.refusal;
    }
    printf("\n%s of %s can be hooked%s\n", lp_show_count(hookable).text, lp_show_count(targets->list.count).text,
           has_all_names ? "" : "; the binary is stripped, so these are only the exported ones");
}

static struct lp_error *explain(struct job *job, int fd, char *path, const char *pattern) {
    struct lp_planner planner = {&job->choices, &job->options, {&(struct lp_planned_module){path, fd, true}, 1}};
    struct lp_hook_choice *choice = job->choices.list.items;
    free(choice->label);
    choice->label = lp_format("'%s'", pattern);
    char *message = lp_planner_explain(&planner, choice, true);
    struct lp_error *error = lp_errorf("%s", message);
    free(message);
    return error;
}

static struct lp_error *list_functions(struct job *job, int fd, char *path, const char *pattern) {
    struct lp_machine_code *code;
    struct lp_error *error = lp_machine_code_create(fd, path, &job->options, &code);
    if (error)
        return error;
    char *text = lp_format("*:%s", pattern);
    lp_choices_add(&job->choices, "", text, (struct lp_hook_purpose){.is_zone = true});
    free(text);
    struct lp_hook_plan plan = {0};
    if (code->is_native) {
        lp_targets_find(&job->targets, &job->choices, code, path, true);
        lp_targets_patch(&job->targets, code, fd, 0, &plan);
    }
    if (!code->is_native)
        error = lp_errorf("%s is for another kind of processor, so none of its functions can be hooked", path);
    else if (job->targets.list.count == 0)
        error = explain(job, fd, path, pattern);
    else if (job->wants_json)
        print_json(&job->targets);
    else
        print_list(&job->targets, code->has_all_names);
    free(plan.bundle);
    free(plan.moved);
    lp_machine_code_destroy(code);
    return error;
}

static struct lp_error *look_at(struct job *job, const char *name, const char *pattern) {
    char *program = access(name, F_OK) == 0 ? NULL : lp_program_find(name);
    char *path = lp_strdup(program ? program : name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct lp_error *error =
        fd >= 0 ? list_functions(job, fd, path, pattern)
                : lp_errorf("cannot read %s: %s; name a program or a shared library", name, strerror(errno));
    if (fd >= 0)
        close(fd);
    free(path);
    free(program);
    return error;
}

int lp_command_functions(char **argv) {
    struct job job = {0};
    struct lp_arguments arguments;
    const struct lp_option_group groups[] = {{OPTIONS, &job}, {lp_debug_search_option_table, &job.options}, {0}};
    struct lp_error *error = lp_arguments_init(&arguments, &SYNTAX, groups, argv);
    char **operands = arguments.operands.items;
    if (!error && !arguments.helped && (arguments.operands.count == 0 || arguments.operands.count > 2))
        error = lp_errorf("expected a binary and at most one pattern, as in \"limpet functions ./app 'parse_*'\"");
    int status = error || arguments.helped
                     ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                     : lp_exit_with(LP_EXIT_FAILURE, look_at(&job, operands[0], operands[1] ? operands[1] : "*"));
    lp_targets_deinit(&job.targets);
    lp_hook_choices_deinit(&job.choices);
    LP_VECTOR_DEINIT(&job.options.debug_dirs);
    lp_arguments_deinit(&arguments);
    return status;
}
