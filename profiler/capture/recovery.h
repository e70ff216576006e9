/* Gives a name again to a capture that was deleted, replaced or moved while it was open.
 * Context: one thread, once nothing more is written. */
#pragma once

#include "profiler/capture/file.h"

/* Returns NULL if the capture is in place. Otherwise it is followed or copied, never over another file, and the
 * output's paths name the result; the message, which the caller frees, says what happened. */
char *lp_capture_recover(struct lp_capture_output *output);

/* The message for a capture that cannot be recovered, since something has written over it. The caller frees it. */
char *lp_capture_describe_overwrite(const struct lp_capture_output *output);
