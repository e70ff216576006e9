/* Where a command writes. It is opened only once there is something to write, so that a failure leaves an old file
 * alone. Ownership: borrows the paths. Context: the main thread. */
#pragma once

#include <stdio.h>

#include "base/derived_file.h"
#include "cli/arguments.h"
#include "profiler/capture/file.h"

struct lp_output_file {
    const char *path;             /* NULL or "-" for stdout */
    struct lp_originals captures; /* it is made no more readable than these */
    FILE *file;
    int error;
};

bool lp_output_is_stdout(const struct lp_output_file *output);

bool lp_is_capture(const char *path);

/* Refuses a file that holds something else: if the value of -o is forgotten, that is the program itself. */
struct lp_error *lp_open_for_capture(struct lp_capture_output *output, const char *path);

/* The same for a name that the user has not chosen. If the working folder is read-only, the capture goes elsewhere, and
 * this says where. */
struct lp_error *lp_open_for_default_capture(struct lp_capture_output *output, const char *name);

/* Refuses a path that holds a capture: a pattern gives its first one to an option whose value was forgotten. */
struct lp_error *lp_spare_capture(const char *path);

/* Refuses that, and a path that is one of the operands. Takes those as the captures that the file is made from. */
struct lp_error *lp_output_file_prepare(struct lp_output_file *output, const struct lp_arguments *arguments);

/* Takes a struct lp_output_file. NULL for a failure, which lp_output_file_close() then reports. */
FILE *lp_output_file_open(void *context);

/* Returns `earlier`, if that is an error. */
struct lp_error *lp_output_file_close(struct lp_output_file *output, struct lp_error *earlier);
