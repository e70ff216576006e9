/* Nothing here kills a group of processes at once, so limpet is its own collector. */
#include "cli/supervision.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/signals.h"
#include "base/windows/system.h"
#include "cli/commands.h"
#include "cli/windows/interrupts.h"
#include "injector/windows/launch.h"

struct run {
    struct lp_supervision *supervision;
    struct lp_suspended_program program;
    struct lp_recorder recorder;
    struct lp_capture_output output;
    HANDLE thread; /* the collector's */
};

/* For the handlers below, which take no argument. */
static struct run *current_run;

/* No other process monitors this one. */
void lp_recorder_report(enum lp_recorder_status status, const struct lp_capture_output *output) {
    (void)status;
    (void)output;
}

/* Lets the program run on, and ends as that does. Another thread may hold any lock, so this takes none. */
static void outlast_collector(const char *cause) {
    enum {
        CANNOT_JUDGE = 2 /* the status of `limpet check` */
    };
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_begun))
        Sleep(INFINITE);
    const struct run *run = current_run;
    const char *parts[] = {"limpet: warning: the collector ", cause, ", so the capture ends early\n"};
    for (size_t i = 0; i < LP_COUNT(parts); i++)
        WriteFile(GetStdHandle(STD_ERROR_HANDLE), parts[i], (DWORD)strlen(parts[i]), &(DWORD){0}, NULL);
    if (GetThreadId(run->thread) != GetCurrentThreadId())
        SuspendThread(run->thread);
    lp_station_arena(run->recorder.station)->closed = true;
    DWORD status = LP_EXIT_OWN_FAILURE;
    WaitForSingleObject(run->program.child.hProcess, INFINITE);
    GetExitCodeProcess(run->program.child.hProcess, &status);
    TerminateProcess(GetCurrentProcess(), run->supervision->goes_on ? CANNOT_JUDGE : status);
}

static void on_out_of_memory(void) {
    outlast_collector("ran out of memory");
}

static void on_abort(int number) {
    (void)number;
    outlast_collector("crashed (abort)");
}

static LONG WINAPI on_crash(EXCEPTION_POINTERS *exception) {
    const char *name = lp_exception_name(exception->ExceptionRecord->ExceptionCode);
    char cause[80];
    snprintf(cause, sizeof cause, "crashed (%s)", name ? name : "exception");
    outlast_collector(cause);
    return EXCEPTION_CONTINUE_SEARCH;
}

static void guard_against_failure(struct run *run) {
    current_run = run;
    run->thread = OpenThread(THREAD_SUSPEND_RESUME | THREAD_QUERY_LIMITED_INFORMATION, FALSE, GetCurrentThreadId());
    lp_on_out_of_memory(on_out_of_memory);
    signal(SIGABRT, on_abort);
    SetUnhandledExceptionFilter(on_crash);
}

static void end_guard(const struct run *run) {
    SetUnhandledExceptionFilter(NULL);
    signal(SIGABRT, SIG_DFL);
    lp_on_out_of_memory(NULL);
    lp_close_handle(run->thread);
}

/* So that a pipe ends when the program closes it. One that is stderr too stays open, for the summary. */
static void release_pipe(const struct run *run, int fd) {
    HANDLE handle = lp_handle_of(fd);
    if (GetFileType(handle) != FILE_TYPE_PIPE || handle == lp_handle_of(STDERR_FILENO) ||
        lp_supervision_needs_descriptor(run->supervision, fd))
        return;
    int nothing = lp_open_file("NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0, false);
    if (nothing < 0)
        return;
    dup2(nothing, fd);
    close(nothing);
}

/* The very file that was written, whatever its name leads to by now; or -1. */
static int reopen_capture(struct run *run) {
    int fd = run->recorder.has_lost_file ? -1 : dup(run->output.fd);
    if (fd >= 0)
        lseek(fd, 0, SEEK_SET);
    return fd;
}

/* Until the program has ended, Ctrl-C is meant for that. */
static void CALLBACK heed_interrupts(void *station, BOOLEAN has_timed_out) {
    (void)has_timed_out;
    lp_interrupts_dismiss(station);
}

static void record(struct run *run) {
    struct lp_recorder *recorder = &run->recorder;
    HANDLE wait = NULL;
    RegisterWaitForSingleObject(&wait, run->program.child.hProcess, heed_interrupts, recorder->station, INFINITE,
                                WT_EXECUTEONLYONCE);
    release_pipe(run, STDIN_FILENO);
    release_pipe(run, STDOUT_FILENO);
    guard_against_failure(run);
    lp_suspended_program_resume(&run->program);
    lp_recorder_run_to_program_end(recorder);
    if (!run->supervision->goes_on)
        lp_recorder_tell(recorder);
    lp_recorder_see_viewers_off(recorder, true);
    end_guard(run);
    if (wait)
        UnregisterWaitEx(wait, INVALID_HANDLE_VALUE);
    lp_interrupts_dismiss(NULL);
    if (run->supervision->goes_on && recorder->options->output)
        run->supervision->capture = reopen_capture(run);
}

static struct lp_error *see_through(struct run *run) {
    struct lp_recorder *recorder = &run->recorder;
    struct lp_error *error =
        lp_supervision_open_output(run->supervision, recorder->program, recorder->pid, &run->output);
    if (error)
        return error;
    if (!(error = lp_recorder_listen(recorder->options, &run->output, &recorder->server))) {
        lp_station_watch(recorder->station, recorder->pid);
        if (!(error = lp_recorder_begin(recorder)))
            record(run);
        lp_recorder_see_viewers_off(recorder, false);
        lp_recorder_deinit(recorder);
    }
    if (error)
        lp_capture_output_abandon(&run->output);
    lp_capture_output_close(&run->output);
    return error;
}

/* The loader gives up before the agent starts, and prints nothing, so the blame would fall on limpet. */
static void explain_missing_dll(const char *name, uint32_t status) {
    if (status == STATUS_DLL_NOT_FOUND)
        fprintf(stderr, "limpet: %s ended for want of a DLL; put what it needs beside it, or on the PATH\n", name);
}

struct lp_error *lp_supervise(struct lp_supervision *supervision) {
    struct lp_recording_options *options = supervision->options;
    struct run run = {supervision};
    struct lp_station *station;
    supervision->failure_status = LP_EXIT_OWN_FAILURE;
    supervision->capture = -1;
    if (options->settings.scans_leaks)
        return lp_errorf("--no-leaks is not available on Windows, where no leaks are scanned for");
    struct lp_error *error = lp_station_create(options->settings, &station);
    if (error)
        return error;
    lp_recorder_harden();
    error = lp_suspended_program_init(&run.program, supervision->command, lp_station_address(station),
                                      &supervision->failure_status);
    if (!error) {
        run.recorder = (struct lp_recorder){options,
                                            station,
                                            &run.output,
                                            NULL,
                                            run.program.path,
                                            run.program.child.dwProcessId,
                                            .summarizes = !supervision->goes_on && !options->is_quiet};
        if ((error = see_through(&run)))
            lp_suspended_program_cancel(&run.program);
        uint32_t status = lp_suspended_program_deinit(&run.program);
        explain_missing_dll(supervision->command[0], status);
        supervision->launch.end.wait_status = (int)status;
    }
    lp_interrupts_stand_down();
    lp_station_destroy(station);
    return error;
}
