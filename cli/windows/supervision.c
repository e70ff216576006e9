/* Nothing here kills a group of processes at once, so limpet is its own collector. */
#include "cli/supervision.h"

#include "cli/commands.h"
#include "cli/windows/interrupts.h"
#include "injector/windows/launch.h"

struct run {
    struct lp_supervision *supervision;
    struct lp_suspended_program program;
    struct lp_recorder recorder;
    struct lp_capture_output output;
};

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
    lp_suspended_program_resume(&run->program);
    lp_recorder_run(recorder);
    lp_collector_await_root(recorder->collector);
    if (!run->supervision->goes_on)
        lp_recorder_tell(recorder);
    lp_recorder_see_viewers_off(recorder, true);
    if (wait)
        UnregisterWaitEx(wait, INVALID_HANDLE_VALUE);
    lp_interrupts_dismiss(NULL);
    if (run->supervision->goes_on && recorder->options->output)
        run->supervision->capture = lp_capture_output_reopen(&run->output);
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
