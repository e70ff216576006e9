/* Runs a program and records it. Context: the main thread of a process that has no others. */
#pragma once

#include "cli/recording_options.h"
#include "injector/launch.h"
#include "profiler/capture/file.h"

struct lp_supervision {
    /* Borrowed, and filled in by the caller. Without an output, the capture has no name and goes when it is closed. */
    struct lp_recording_options *options;
    char **command;
    bool goes_on; /* the caller reads the capture, and speaks for itself; so it gets its signals back */

    struct lp_launch launch;
    int failure_status; /* for an error, as env would give it */
    int capture;        /* if it goes on: a descriptor, which the caller closes; or -1 */
};

/* Returns once the program has ended and the capture is finished. An error means that the program never started
 * or, if the caller goes on, that the recording has failed. */
struct lp_error *lp_supervise(struct lp_supervision *supervision);

/* The rest is for that. */
struct lp_error *lp_supervision_open_output(struct lp_supervision *supervision, const char *program, uint32_t pid,
                                            struct lp_capture_output *ret);

/* Whether a caller that goes on may yet write to this inherited descriptor, since one of its options names it: by a
 * path such as /dev/fd/3, or for stdout by "-" or a bare --json. */
bool lp_supervision_needs_descriptor(const struct lp_supervision *supervision, int fd);
