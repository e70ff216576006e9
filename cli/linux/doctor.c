/* `limpet doctor`. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/linux/perf.h"
#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/units.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/symbol_options.h"
#include "injector/agent_path.h"
#include "injector/program.h"
#include "profiler/capture/reader.h"
#include "profiler/collect/station.h"
#include "profiler/report/table.h"
#include "symbolizer/symbolizer.h"

static const struct lp_syntax SYNTAX = {
    .command = "doctor",
    .operands = "[PROGRAM]",
    .purpose = "Says what will and will not work on this machine, and for this program, and the\n"
               "cure. It does not run the program. Exits with 1 if nothing could be recorded.",
    .examples = "limpet doctor\nlimpet doctor ./app",
};

enum verdict {
    FINE,
    LIMITED,
    BROKEN
};

struct examination {
    struct lp_page page;
    struct lp_symbol_options symbols;
    bool has_found_broken;
};

/* `cure` may be NULL. */
LP_PRINTF(4, 5)
static void find(struct examination *examination, enum verdict verdict, const char *cure, const char *format, ...) {
    static const char *const words[] = {[FINE] = "ok", [LIMITED] = "limited", [BROKEN] = "broken"};
    va_list arguments;
    va_start(arguments, format);
    char *finding = lp_vformat(format, arguments);
    va_end(arguments);
    lp_page_print(&examination->page, verdict == FINE ? LP_FAINT : LP_ALERT, "%-9s", words[verdict]);
    lp_page_print(&examination->page, LP_PLAIN, "%s", finding);
    putchar('\n');
    if (cure)
        printf("%-9sCure: %s\n", "", cure);
    free(finding);
    examination->has_found_broken |= verdict == BROKEN;
}

/* Records a shell that does nothing, through a pipe. */
static bool trial_succeeds(void) {
    char *limpet = lp_os_own_path(),
         *arguments[] = {limpet, "run", "-q", "-o", "/dev/fd/1", "/bin/sh", "-c", ":", NULL};
    int ends[2];
    pid_t child = -1;
    if (!limpet || pipe2(ends, O_CLOEXEC) != 0) {
        free(limpet);
        return false;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn(&child, limpet, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    free(limpet);

    struct lp_catalog catalog;
    lp_catalog_init(&catalog);
    lp_error_destroy(lp_capture_read(ends[0], "the trial", &catalog, &(struct lp_outlet){0}));
    bool has_recorded = catalog.processes.count > 1 && catalog.recording.state == LP_RECORDING_COMPLETE;
    lp_catalog_deinit(&catalog);
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return has_recorded;
}

static void examine_agent(struct examination *examination) {
    char *path = NULL;
    struct lp_error *error = lp_agent_path(&path);
    if (error)
        find(examination, BROKEN, NULL, "%s", error->message);
    else if (trial_succeeds())
        find(examination, FINE, NULL, "A trial recording worked, with the agent %s", path);
    else
        find(examination, BROKEN, "allow Unix sockets and memfd, on Linux 4.14 and glibc 2.35 or later",
             "A trial recording failed, with the agent %s", path);
    lp_error_destroy(error);
    free(path);
}

static void examine_station(struct examination *examination) {
    struct lp_station *station;
    struct lp_error *error = lp_station_create((struct lp_settings){0}, &station);
    if (error) {
        find(examination, BROKEN, NULL, "%s", error->message);
        lp_error_destroy(error);
        return;
    }
    const struct lp_settings *settings = lp_station_settings(station);
    bool has_all = settings->slot_count == LP_SLOTS_MAX;
    find(examination, has_all ? FINE : LIMITED, has_all ? NULL : "lift the limits that ulimit -v and ulimit -f show",
         "There is room to record %s threads at once", lp_show_count(settings->slot_count).text);
    if (settings->uses_cycle_counter)
        find(examination, FINE, NULL, "Events are timed by the processor's cycle counter");
    else
        find(examination, LIMITED, "boot with clocksource=tsc, if the processor keeps it steady",
             "The kernel does not keep time by the cycle counter, so each event costs more");
    lp_station_destroy(station);
}

static void examine_timer(struct examination *examination) {
    int fd = lp_perf_is_safe_to_try() ? lp_perf_open_idle_event() : -1;
    if (fd >= 0) {
        find(examination, FINE, NULL, "The perf timer can sample at any rate");
        close(fd);
        return;
    }
    char paranoia[16];
    lp_proc_read("/proc/sys/kernel/perf_event_paranoid", paranoia, sizeof paranoia);
    const char *cure = !*paranoia ? "use a kernel that is built with CONFIG_PERF_EVENTS"
                       : strtol(paranoia, NULL, 10) > 2
                           ? "sysctl kernel.perf_event_paranoid=2"
                           : "let the seccomp filter allow perf_event_open; in Docker, --cap-add PERFMON";
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    find(examination, LIMITED, cure, "perf is forbidden, so the POSIX timer samples, at up to %ld Hz",
         LP_SECOND / LP_MAX(tick.tv_nsec, 1));
}

static void report_survey(struct examination *examination, const char *path, struct lp_binary_survey survey) {
    if (survey.defines_malloc && !survey.has_sanitizer)
        find(examination, FINE, NULL, "%s has malloc linked into it, which will be hooked", path);
    if (survey.has_sanitizer)
        find(examination, LIMITED, "profile a plain build",
             "%s is built with a sanitizer, so its heap will not be recorded", path);
    if (survey.has_lines)
        find(examination, FINE, NULL, "%s has debug information: functions, inline frames and lines", path);
    else
        find(examination, LIMITED, "build with -g, or install its debug symbols and pass --debug-dir if need be",
             "%s %s", path,
             survey.has_names ? "has names, but no lines or inline frames"
                              : "is stripped, so most functions will be shown by address");
}

static void examine_binary(struct examination *examination, const char *path) {
    struct lp_binary *binary = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct lp_error *error =
        fd < 0 ? lp_errorf("%s cannot be read (%s), so its code will be shown by address", path, strerror(errno))
               : lp_binary_create(fd, path, &examination->symbols, &binary);
    if (binary)
        report_survey(examination, path, lp_binary_survey(binary));
    const char *trouble = binary ? lp_binary_trouble(binary) : NULL;
    if (error || trouble)
        find(examination, LIMITED, NULL, "%s", error ? error->message : trouble);
    lp_binary_destroy(binary);
    lp_error_destroy(error);
    if (fd >= 0)
        close(fd);
}

static void examine_program(struct examination *examination, const char *name) {
    char *path = lp_program_find(name), *binary = lp_program_binary(name);
    struct lp_program_obstacle obstacle = lp_program_obstacle(name);
    if (!path || !binary || access(path, X_OK) != 0) {
        int status;
        struct lp_error *error =
            lp_program_failure(name, binary || (!path && access(name, F_OK) == 0) ? EACCES : ENOENT, &status);
        find(examination, BROKEN, NULL, "%s", error->message);
        lp_error_destroy(error);
    } else if (obstacle.code) {
        find(examination, BROKEN, obstacle.cure, "%s %s, so it will run unrecorded", binary, obstacle.reason);
    } else {
        find(examination, FINE, NULL, "%s can take the agent", binary);
        examine_binary(examination, binary);
    }
    free(path);
    free(binary);
}

int lp_command_doctor(char **argv) {
    struct examination examination = {.page = lp_page_for(stdout)};
    struct lp_arguments arguments;
    const struct lp_option_group groups[] = {{lp_symbol_option_table, &examination.symbols}, {0}};
    struct lp_error *error = lp_arguments_init(&arguments, &SYNTAX, groups, argv);
    if (!error && arguments.operands.count > 1)
        error = lp_errorf("'doctor' looks at one program, without its arguments");
    if (!error && !arguments.helped) {
        examine_agent(&examination);
        examine_station(&examination);
        examine_timer(&examination);
        if (arguments.operands.count > 0)
            examine_program(&examination, arguments.operands.items[0]);
    }
    lp_arguments_deinit(&arguments);
    LP_VECTOR_DEINIT(&examination.symbols.debug_dirs);
    if (error)
        return lp_exit_with(LP_EXIT_WRONG_CALL, error);
    return examination.has_found_broken ? LP_EXIT_FAILURE : LP_EXIT_OK;
}
