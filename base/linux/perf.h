/* Which timers this process may use. Context: any thread. */
#pragma once

#include <stdbool.h>

/* Opens a task clock that counts nothing, or returns -1 and sets errno. */
int lp_perf_open_idle_event(void);

/* Under a seccomp filter the attempt itself could be fatal. A child makes it first. */
bool lp_perf_is_safe_to_try(void);

/* False if its signal could end a system call of the program's. */
bool lp_posix_timer_is_safe(void);
