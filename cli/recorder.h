/* The collector's process, for `run` and for a bare LD_PRELOAD. Context: its main thread. */
#pragma once

#include "cli/recording_options.h"
#include "injector/hooks/planner.h"
#include "profiler/analysis/profile.h"
#include "profiler/capture/file.h"
#include "profiler/collect/collector.h"

struct lp_recorder {
    /* Borrowed, and filled in by the caller. */
    struct lp_recording_options *options;
    struct lp_station *station;
    struct lp_capture_output *output;
    struct lp_server *server; /* NULL if nothing is served */
    const char *program;
    uint32_t pid;   /* 0 if there is no program */
    bool is_loaded; /* the program is known to run */
    bool summarizes;
    struct lp_detacher detacher;

    struct lp_catalog catalog;
    struct lp_selection everything;
    struct lp_profile profile;
    struct lp_planner planner;
    struct lp_collector *collector;
    struct lp_zone_inbox inbox;
    uint64_t finishing_since;
    bool shows_progress;
    uint64_t reported_file; /* the identity of the one that the monitor has */
    bool has_reported_file, has_warned_of_stop, has_warned_of_deletion, has_lost_file;
};

/* Listens for viewers, if any are asked for. They read the output as it grows, so that must be open already. */
struct lp_error *lp_recorder_listen(const struct lp_recording_options *options, const struct lp_capture_output *output,
                                    struct lp_server **ret);

/* For a process that runs already, or for none: makes the station and the output, listens and begins; has `run` call
 * lp_recorder_run(); and clears up. */
struct lp_error *lp_recorder_record(struct lp_recorder *recorder, struct lp_error *(*run)(struct lp_recorder *));

/* Begins the capture, and opens the station. Needs lp_recorder_deinit() even if it fails. */
struct lp_error *lp_recorder_begin(struct lp_recorder *recorder);

/* Returns when the capture is finished. */
void lp_recorder_run(struct lp_recorder *recorder);

/* The same for the launcher's child, and returns once that has ended too. */
void lp_recorder_run_to_program_end(struct lp_recorder *recorder);

/* The summary of a capture that has been written, on stderr. It is read by its descriptor, so it needs no name. False
 * if it cannot be read. */
bool lp_summarize_capture(const struct lp_capture_output *output, const struct lp_symbol_options *symbols);

/* The summary on stderr or, without one, only the warnings that the capture is not what was asked for. */
void lp_recorder_tell(const struct lp_recorder *recorder);

/* Destroys the server, before the station goes. With `waits`, that is once the viewers have what they want, or the user
 * will wait no longer. */
void lp_recorder_see_viewers_off(struct lp_recorder *recorder, bool waits);

void lp_recorder_deinit(struct lp_recorder *recorder);

enum lp_recorder_status {
    LP_RECORDER_HAS_FILE, /* the output holds this recording; again whenever it is another file */
    LP_RECORDER_HAS_LOST_FILE,
    LP_RECORDER_HAS_FINISHED,
    LP_RECORDER_IS_DONE /* its exit is no failure, or it has said why */
};

/* Tells the process that monitors the collector, if there is one. Only LP_RECORDER_HAS_FILE needs the output. */
void lp_recorder_report(enum lp_recorder_status status, const struct lp_capture_output *output);

/* Takes the calling process out of reach of the program's terminal and process group, and lifts its limits. */
void lp_recorder_detach(void);

/* Only blocks all signals, and lifts the limits. */
void lp_recorder_harden(void);

/* Whether the process has been sent SIGTERM or SIGINT, which it keeps blocked. */
bool lp_recorder_is_told_to_end(void);

/* Returns at Ctrl-C or the like, after `duration` unless that is 0, or once another thread has cut it short. */
void lp_recorder_await_end(uint64_t duration);
void lp_recorder_cut_short(pthread_t thread);
