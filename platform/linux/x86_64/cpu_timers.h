/* From this release of Linux on, a POSIX CPU timer sends its signal only as the thread returns to user code. Before, it
 * could do so inside a system call, and end that early. */
#pragma once

#define LP_FIRST_SAFE_POSIX_TIMER "5.9"
