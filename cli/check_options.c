#include "cli/check_options.h"

#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "cli/output_file.h"
#include "cli/selection_options.h"
#include "cli/symbol_options.h"
#include "injector/program.h"
#include "profiler/check/tools.h"

static const struct lp_syntax SYNTAX = {
    .command = "check",
    .operands = "CAPTURE... | -- PROGRAM [ARG...]",
    .purpose = "Holds each test to the gates. A test is a process with its descendants, or a\n"
               "--zone; harnesses, shells and compilers are left out. A LIMIT is absolute, or\n"
               "above the baseline, as +5%. Exits with 0 if all gates hold and the program\n"
               "succeeded, 1 if not, and 2 if it cannot judge.\n\n"
               "The recording options of 'limpet run' work here too. --cpu and --locks are off.",
    .examples = "limpet check --no-leaks -- meson test -C build\n"
                "limpet check --save-baseline base.json -- ctest -j8\n"
                "limpet check --baseline base.json --max-allocations +5% --junit out.xml -- make check\n"
                "limpet check --no-leaks --zone '*::TestBody' -- ./unit_tests\n"
                "limpet check --no-allocations-in mix --max-zone-time 'draw_*=16ms' -- ./game\n"
                "meson test --wrapper 'limpet check -q --no-leaks --'",
};

static struct lp_error *take_no_leaks(void *settings, const char *value) {
    (void)value;
    struct lp_check_options *options = settings;
    options->gates.forbids_leaks = true;
    options->gates.allows_known_leaks = false;
    options->recording.settings.scans_leaks = true;
    return NULL;
}

/* With --no-leaks as well, in either order, the stricter one holds. */
static struct lp_error *take_no_new_leaks(void *settings, const char *value) {
    struct lp_gates *gates = &((struct lp_check_options *)settings)->gates;
    bool allows_known_leaks = gates->allows_known_leaks || !gates->forbids_leaks;
    struct lp_error *error = take_no_leaks(settings, value);
    gates->allows_known_leaks = allows_known_leaks;
    return error;
}

static struct lp_error *add_heap_limit(struct lp_check_options *options, enum lp_quantity quantity, const char *text) {
    struct lp_limit limit;
    struct lp_error *error = lp_limit_parse(&limit, quantity, text);
    LP_VECTOR_PUSH(&options->gates.heap_limits, limit);
    return error;
}

static struct lp_error *take_max_peak(void *settings, const char *value) {
    return add_heap_limit(settings, LP_QUANTITY_PEAK_BYTES, value);
}

static struct lp_error *take_max_allocations(void *settings, const char *value) {
    return add_heap_limit(settings, LP_QUANTITY_ALLOCATIONS, value);
}

/* A gate hooks its own functions. A list in a file makes a gate for each. */
static struct lp_error *add_zone_gates(struct lp_check_options *options, const char *option, const char *glob,
                                       struct lp_zone_gate gate) {
    struct lp_hook_choices *hooks = &options->recording.hooks;
    gate.choice = hooks->list.count;
    struct lp_error *error = lp_choose_zone(hooks, glob);
    for (; gate.choice < hooks->list.count; gate.choice++) {
        struct lp_hook_choice *choice = &hooks->list.items[gate.choice];
        char *label = lp_format("--%s%s", option, strchr(choice->label, ' '));
        free(choice->label);
        gate.label = choice->label = label;
        choice->includes_regions = gate.role == LP_ZONE_MUST_NOT_ALLOCATE;
        choice->purpose.has_stack = gate.role == LP_ZONE_IS_TIMED;
        LP_VECTOR_PUSH(&options->gates.zones, gate);
    }
    return error;
}

static struct lp_error *take_zone(void *settings, const char *value) {
    return add_zone_gates(settings, "zone", value, (struct lp_zone_gate){LP_ZONE_IS_TEST});
}

static struct lp_error *take_max_zone_time(void *settings, const char *value) {
    const char *divider = strrchr(value, '=');
    if (!divider)
        return lp_errorf("expected GLOB=LIMIT, as in 'parse_*=5ms'");
    struct lp_zone_gate gate = {LP_ZONE_IS_TIMED};
    char *glob = lp_memdup(value, (size_t)(divider - value));
    struct lp_error *error = lp_limit_parse(&gate.limit, LP_QUANTITY_TIME, divider + 1 + strspn(divider + 1, " "));
    error = error ? error : add_zone_gates(settings, "max-zone-time", glob, gate);
    free(glob);
    return error;
}

static struct lp_error *take_no_allocations_in(void *settings, const char *value) {
    return add_zone_gates(settings, "no-allocations-in", value, (struct lp_zone_gate){LP_ZONE_MUST_NOT_ALLOCATE});
}

static struct lp_error *take_suppressions(void *settings, const char *value) {
    struct lp_check_options *options = settings;
    LP_VECTOR_PUSH(&options->inputs, value);
    return lp_suppressions_read(&options->gates.suppressions, value);
}

static struct lp_error *take_baseline(void *settings, const char *value) {
    struct lp_check_options *options = settings;
    LP_VECTOR_PUSH(&options->inputs, options->baseline_path = value);
    return lp_is_capture(value) ? lp_errorf("that is a capture; --save-baseline makes a baseline from it")
                                : lp_baseline_read(&options->baseline, value);
}

static struct lp_error *take_json(void *settings, const char *value) {
    return lp_take_file(&((struct lp_check_options *)settings)->outputs[LP_FORM_JSON], value ? value : "-");
}

static const struct lp_option OPTIONS[] = {
    {"output", 'o', "FILE", "Keep the capture", LP_FILE(struct lp_check_options, recording.output)},
    {"quiet", 'q', NULL, "Print nothing if it passes and no test is new",
     LP_FLAG(struct lp_check_options, recording.is_quiet)},
    {"as-wrapper", 0, NULL, "A harness runs limpet for each test", LP_FLAG(struct lp_check_options, is_wrapper)},
    {LP_HEADING("Gates")},
    {"no-leaks", 0, NULL, "No test may lose a block", take_no_leaks},
    {"no-new-leaks", 0, NULL, "No test may leak more than in the baseline", take_no_new_leaks},
    {"max-peak", 0, "LIMIT", "The most that a test's heap may hold", take_max_peak},
    {"max-allocations", 0, "LIMIT", "The most allocations that a test may make", take_max_allocations},
    {"max-zone-time", 0, "GLOB=LIMIT", "The longest call of these functions", take_max_zone_time},
    {"no-allocations-in", 0, "GLOB", "These functions must not allocate", take_no_allocations_in},
    {"zone", 0, "[MODULE:]GLOB", "Each of these functions is a test", take_zone},
    {"suppressions", 0, "FILE", "Leaks to excuse, in LeakSanitizer's format", take_suppressions},
    {"allow-unscanned", 0, NULL, "Excuse killed, left-running or unwatched processes",
     LP_FLAG(struct lp_check_options, gates.allows_unscanned)},
    {"allow-inlined", 0, NULL, "Excuse inlined calls that a gate cannot see",
     LP_FLAG(struct lp_check_options, gates.allows_inlined)},
    {LP_HEADING("Baselines and verdicts")},
    {"baseline", 0, "FILE", "The figures to compare with", take_baseline},
    {"save-baseline", 0, "FILE", "Write this run's figures", LP_FILE(struct lp_check_options, new_baseline_path)},
    {"junit", 0, "FILE", "Write the verdict as JUnit XML", LP_FILE(struct lp_check_options, outputs[LP_FORM_JUNIT])},
    {"markdown", 0, "FILE", "Write it as Markdown, for a job's summary",
     LP_FILE(struct lp_check_options, outputs[LP_FORM_MARKDOWN])},
    {"sarif", 0, "FILE", "Write it as SARIF, for code scanning",
     LP_FILE(struct lp_check_options, outputs[LP_FORM_SARIF])},
    {"json", 0, "[=FILE]", "Write it as JSON (to stdout)", take_json},
    {0},
};

static bool matches_zone(const void *context, size_t choice, const char *function, const char *path, uint64_t address) {
    return lp_choice_names(&((const struct lp_hook_choices *)context)->list.items[choice], function, path, address);
}

struct lp_error *lp_check_ask_for_dashes(const char *operand) {
    char *program = lp_program_find(operand);
    struct lp_error *error = program ? lp_errorf("'check' reads captures; to run %s, put -- before it", operand) : NULL;
    free(program);
    return error;
}

/* A program's own options would be taken for limpet's. */
static struct lp_error *check_dashes(const struct lp_arguments *arguments) {
    const char *first = arguments->operands.items[0];
    return !first || arguments->follow_dashes || lp_os_has_content(first) ? NULL : lp_check_ask_for_dashes(first);
}

static struct lp_error *check_operands(struct lp_check_options *options) {
    const struct lp_arguments *arguments = &options->arguments;
    if (arguments->operands.count == 0)
        return lp_errorf("nothing to check; name a capture, or a program as in 'limpet check --no-leaks -- ./app'");
    if (arguments->follow_dashes)
        return NULL;
    struct lp_error *error = arguments->operands.count > 1 ? check_dashes(arguments) : NULL;
    if (error)
        return error;
    LP_VECTOR_EACH (path, &arguments->operands)
        LP_VECTOR_PUSH(&options->inputs, *path);
    return options->recording.output ? lp_errorf("-o keeps the capture of a program, and none is run; drop it") : NULL;
}

/* `replaceable` is an input that it may replace, or NULL. */
static struct lp_error *check_output(const struct lp_check_options *options, const char *path,
                                     const char *replaceable) {
    LP_VECTOR_EACH (input, &options->inputs)
        if (*input != replaceable && lp_os_has_content(path) && lp_os_is_same_file(path, *input))
            return lp_errorf("%s is an input, and would be lost; write to another file", path);
    int cause = lp_os_try_writing(path);
    return cause ? lp_errorf("cannot write %s: %s", path, strerror(cause)) : NULL;
}

static struct lp_error *check_outputs(const struct lp_check_options *options) {
    const char *patterns[LP_FORM_COUNT + 2] = {options->new_baseline_path, options->recording.output};
    memcpy(patterns + 2, options->outputs, sizeof options->outputs);
    struct lp_error *error = NULL;
    for (size_t i = 0; i < LP_COUNT(patterns) && !error; i++) {
        for (size_t k = 0; k < i && patterns[i]; k++)
            if (patterns[k] && strcmp(patterns[i], patterns[k]) == 0)
                return lp_errorf("two outputs would go to %s; give each a file of its own", patterns[i]);
        if (!patterns[i] || strcmp(patterns[i], "-") == 0)
            continue;
        char *path =
            i == 0 ? lp_strdup(patterns[i]) : lp_output_path(patterns[i], options->arguments.operands.items[0], 0);
        error = check_output(options, path, i == 0 ? options->baseline_path : NULL);
        if (!error && patterns[i] != options->recording.output)
            error = lp_spare_capture(path);
        free(path);
    }
    return error;
}

static bool is_run_by_harness(const struct lp_arguments *arguments) {
    char *parent = lp_os_parent_name();
    bool is_harness = strcmp(parent, "meson") == 0 || strcmp(parent, "ctest") == 0;
    free(parent);
    return is_harness && arguments->follow_dashes && lp_tool_at(arguments->operands.items[0]) != LP_TOOL_HARNESS;
}

/* These look like gates, and by themselves would pass anything. */
static struct lp_error *check_for_gate(const struct lp_check_options *options) {
    const struct lp_gates *gates = &options->gates;
    if (gates->forbids_leaks || gates->heap_limits.count || options->new_baseline_path ||
        lp_gates_have_role(gates, LP_ZONE_IS_TIMED | LP_ZONE_MUST_NOT_ALLOCATE))
        return NULL;
    if (options->recording.settings.scans_leaks)
        return lp_errorf("--leaks only records them; to fail on leaks, use --no-leaks");
    return options->baseline_path ? lp_errorf("--baseline has no limit to serve; add one, as --max-allocations +5%%")
                                  : NULL;
}

static struct lp_error *finish(struct lp_check_options *options) {
    const struct lp_limit *relative = lp_gates_relative_limit(&options->gates);
    if (relative && !options->baseline_path && !options->new_baseline_path)
        return lp_errorf("the limit %s needs a baseline; name one with --baseline", relative->text);
    if (options->gates.allows_known_leaks && !options->baseline_path && !options->new_baseline_path)
        return lp_errorf("--no-new-leaks needs a baseline; name one with --baseline, or make one with --save-baseline");
    struct lp_error *error;
    if ((error = check_for_gate(options)) || (error = check_operands(options)) ||
        (error = lp_recording_options_finish(&options->recording)))
        return error;
    options->recording.symbols.postpones_system = !options->recording.output;
    if (lp_gates_have_role(&options->gates, LP_ZONE_MUST_NOT_ALLOCATE)) /* that gate reads the inlined frames */
        options->recording.symbols.no_inline = false;
    options->gates.matcher = (struct lp_zone_matcher){matches_zone, &options->recording.hooks};
    options->is_wrapper = options->is_wrapper || is_run_by_harness(&options->arguments);
    return check_outputs(options);
}

struct lp_error *lp_check_options_init(struct lp_check_options *options, char **argv) {
    *options = (struct lp_check_options){0};
    struct lp_recording_options *recording = &options->recording;
    lp_recording_options_init(recording);
    recording->output = NULL;
    recording->settings.sample_period = 0;
    recording->settings.locks = LP_LOCKS_OFF;
    const struct lp_option_group groups[] = {{OPTIONS, options},
                                             {lp_selection_option_table, &options->selection},
                                             {lp_recording_option_table, recording, .is_unlisted = true},
                                             {lp_symbol_option_table, &recording->symbols},
                                             {0}};
    struct lp_error *error = lp_arguments_init(&options->arguments, &SYNTAX, groups, argv);
    struct lp_error *deeper_cause = error ? check_dashes(&options->arguments) : NULL;
    if (deeper_cause) {
        lp_error_destroy(error);
        return deeper_cause;
    }
    return error || options->arguments.helped ? error : finish(options);
}

void lp_check_options_deinit(struct lp_check_options *options) {
    lp_arguments_deinit(&options->arguments);
    lp_recording_options_deinit(&options->recording);
    lp_selection_deinit(&options->selection);
    lp_gates_deinit(&options->gates);
    lp_baseline_deinit(&options->baseline);
    LP_VECTOR_DEINIT(&options->inputs);
}
