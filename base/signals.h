/* How processes die, as a capture holds it: by Linux's signals and by Windows' exceptions, whichever system reads it.
 * Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Such as "SEGV"; NULL for a signal without a name. */
const char *lp_signal_name(uint32_t signal);

bool lp_signal_is_crash(uint32_t signal);

/* Whether an exit status of Windows is the code of an exception that has ended the process. */
static inline bool lp_status_is_exception(uint32_t status) {
    return status >> 16 == 0xc000 || status >> 16 == 0x8000;
}

/* Such as "access violation"; NULL for one without a name. */
const char *lp_exception_name(uint32_t status);
