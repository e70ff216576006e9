/* How processes die, as a capture holds it: by Linux's signals and by Windows' exceptions, whichever system reads it.
 * Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Such as "SEGV"; NULL for a signal without a name. */
const char *lp_signal_name(uint32_t signal);

bool lp_signal_is_crash(uint32_t signal);

/* What a crash on Windows has for a code if it is an abort(). */
enum {
    LP_WINDOWS_ABORT = 0x40000015
};

/* Whether an exit status of Windows may be the code of an exception: a warning or an error, the system's or not. */
static inline bool lp_status_is_exception(uint32_t status) {
    return status >> 31;
}

/* Such as "access violation"; NULL for one without a name. */
const char *lp_exception_name(uint32_t status);
