/* Why a process cannot be traced. Each message follows "cannot attach to PID: ". Context: any thread. */
#pragma once

#include "injector/attach.h"

/* What shows without touching the process; NULL if nothing does. */
struct lp_error *lp_tracing_obstacle(uint32_t pid);

/* For what lp_hold_begin() has returned. */
struct lp_error *lp_hold_failure(uint32_t pid, int error);
