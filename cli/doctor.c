/* `limpet doctor`. */
#include "cli/doctor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/symbol_options.h"
#include "injector/agent_path.h"
#include "injector/program.h"
#include "profiler/capture/reader.h"
#include "profiler/collect/station.h"
#include "profiler/event/secrets.h"

static const struct lp_syntax SYNTAX = {
    .command = "doctor",
    .operands = "[PROGRAM]",
    .purpose = "Says what will and will not work on this machine, and for this program, and the\n"
               "cure. It does not run the program. Exits with 1 if nothing could be recorded.",
    .examples = "limpet doctor\nlimpet doctor ./app",
};

void lp_doctor_find(struct lp_examination *examination, enum lp_health verdict, const char *cure, const char *format,
                    ...) {
    static const char *const words[] = {[LP_FINE] = "ok", [LP_LIMITED] = "limited", [LP_BROKEN] = "broken"};
    va_list arguments;
    va_start(arguments, format);
    char *text = lp_vformat(format, arguments), *finding = lp_mask_text(text);
    va_end(arguments);
    free(text);
    lp_page_print(&examination->page, verdict == LP_FINE ? LP_FAINT : LP_ALERT, "%-9s", words[verdict]);
    lp_page_print(&examination->page, LP_PLAIN, "%s", finding);
    putchar('\n');
    if (cure)
        printf("%-9sCure: %s\n", "", cure);
    free(finding);
    examination->has_found_broken |= verdict == LP_BROKEN;
}

static bool trial_succeeds(void) {
    char *limpet = lp_os_own_path();
    int fd = limpet ? lp_doctor_begin_trial(limpet) : -1;
    free(limpet);
    if (fd < 0)
        return false;
    struct lp_catalog catalog;
    lp_catalog_init(&catalog);
    lp_error_destroy(lp_capture_read(fd, "the trial", &catalog, &(struct lp_outlet){0}));
    bool has_recorded = catalog.processes.count > 1 && catalog.recording.state == LP_RECORDING_COMPLETE;
    lp_catalog_deinit(&catalog);
    close(fd);
    return has_recorded;
}

static void examine_agent(struct lp_examination *examination) {
    char *path = NULL;
    struct lp_error *error = lp_agent_path(&path);
    if (error)
        lp_doctor_find(examination, LP_BROKEN, NULL, "%s", error->message);
    else if (trial_succeeds())
        lp_doctor_find(examination, LP_FINE, NULL, "A trial recording worked, with the agent %s", path);
    else
        lp_doctor_find(examination, LP_BROKEN, lp_cure_for_failed_trial, "A trial recording failed, with the agent %s",
                       path);
    lp_error_destroy(error);
    free(path);
}

static void examine_station(struct lp_examination *examination) {
    struct lp_station *station;
    struct lp_error *error = lp_station_create((struct lp_settings){0}, &station);
    if (error) {
        lp_doctor_find(examination, LP_BROKEN, NULL, "%s", error->message);
        lp_error_destroy(error);
        return;
    }
    const struct lp_settings *settings = lp_station_settings(station);
    if (settings->uses_cycle_counter)
        lp_doctor_find(examination, LP_FINE, NULL, "Events are timed by the processor's cycle counter");
    else
        lp_doctor_find(examination, LP_LIMITED, lp_cure_for_no_clock,
                       "The kernel does not keep time by the cycle counter, so each event costs more");
    lp_doctor_examine_system(examination, settings);
    lp_station_destroy(station);
}

/* A program that was built without debug information may get some from a library that is linked into it. */
static void report_lines(struct lp_examination *examination, const char *path, struct lp_binary_survey survey) {
    enum {
        ENOUGH_PERCENT = 90
    };
    if (survey.code_size == 0) {
        lp_doctor_find(examination, LP_FINE, NULL, "%s has debug information: functions, inline frames and lines",
                       path);
        return;
    }
    unsigned percent = (unsigned)(100 * survey.size_with_lines / survey.code_size);
    const char *aside = survey.has_toolchain_lines ? " outside Rust's standard library" : "";
    if (percent >= ENOUGH_PERCENT)
        lp_doctor_find(examination, LP_FINE, NULL,
                       "%s has debug information: inline frames and lines for %u%% of its code%s", path, percent,
                       aside);
    else
        lp_doctor_find(examination, LP_LIMITED, lp_cure_for_no_lines,
                       "%s has names, but lines and inline frames for only %u%% of its code%s", path, percent, aside);
}

static void report_survey(struct lp_examination *examination, const char *path, struct lp_binary_survey survey) {
    if (survey.defines_malloc && !survey.has_sanitizer)
        lp_doctor_find(examination, LP_FINE, NULL, "%s has malloc linked into it, which will be hooked", path);
    if (survey.has_sanitizer)
        lp_doctor_find(examination, LP_LIMITED, "profile a plain build",
                       "%s is built with a sanitizer, so its heap will not be recorded", path);
    if (survey.has_lines)
        report_lines(examination, path, survey);
    else
        lp_doctor_find(examination, LP_LIMITED, lp_cure_for_no_lines, "%s %s", path,
                       survey.has_names ? "has names, but no lines or inline frames"
                                        : "is stripped, so most functions will be shown by address");
}

static void examine_binary(struct lp_examination *examination, const char *path) {
    struct lp_binary *binary = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct lp_error *error =
        fd < 0 ? lp_errorf("%s cannot be read (%s), so its code will be shown by address", path, strerror(errno))
               : lp_binary_create(fd, path, &examination->symbols, &binary);
    if (binary)
        report_survey(examination, path, lp_binary_survey(binary));
    const char *trouble = binary ? lp_binary_trouble(binary) : NULL;
    if (error || trouble)
        lp_doctor_find(examination, LP_LIMITED, NULL, "%s", error ? error->message : trouble);
    lp_binary_destroy(binary);
    lp_error_destroy(error);
    if (fd >= 0)
        close(fd);
}

static void examine_program(struct lp_examination *examination, const char *name) {
    char *path = lp_program_find(name), *binary = lp_program_binary(name);
    struct lp_program_obstacle obstacle = lp_program_obstacle(name);
    if (!path || !binary || !lp_program_is_executable(path)) {
        int status;
        struct lp_error *error =
            lp_program_failure(name, binary || (!path && access(name, F_OK) == 0) ? EACCES : ENOENT, &status);
        lp_doctor_find(examination, LP_BROKEN, NULL, "%s", error->message);
        lp_error_destroy(error);
    } else if (obstacle.code) {
        lp_doctor_find(examination, LP_BROKEN, obstacle.cure, "%s %s, so it will run unrecorded", binary,
                       obstacle.reason);
    } else {
        lp_doctor_find(examination, LP_FINE, NULL, "%s can take the agent", binary);
        examine_binary(examination, binary);
    }
    free(path);
    free(binary);
}

int lp_command_doctor(char **argv) {
    struct lp_examination examination = {.page = lp_page_for(stdout)};
    struct lp_arguments arguments;
    const struct lp_option_group groups[] = {{lp_debug_search_option_table, &examination.symbols}, {0}};
    struct lp_error *error = lp_arguments_init(&arguments, &SYNTAX, groups, argv);
    if (!error && arguments.operands.count > 1)
        error = lp_errorf("'doctor' looks at one program, without its arguments");
    if (!error && !arguments.helped) {
        examine_agent(&examination);
        examine_station(&examination);
        if (arguments.operands.count > 0)
            examine_program(&examination, arguments.operands.items[0]);
    }
    lp_arguments_deinit(&arguments);
    LP_VECTOR_DEINIT(&examination.symbols.debug_dirs);
    if (error)
        return lp_exit_with(LP_EXIT_WRONG_CALL, error);
    return examination.has_found_broken ? LP_EXIT_FAILURE : LP_EXIT_OK;
}
