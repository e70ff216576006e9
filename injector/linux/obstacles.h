/* Why a process cannot be traced. Each message follows "cannot attach to PID: ". Context: any thread. */
#pragma once

#include "injector/attach.h"

/* What shows without touching the process; NULL if nothing does. */
struct lp_error *lp_tracing_obstacle(uint32_t pid);

bool lp_has_shadow_stack(uint32_t tid);

/* Whether limpet is in the same one of this kind, as /proc/PID/ns names them. */
bool lp_shares_namespace(uint32_t tid, const char *kind);

/* For what lp_hold_begin() has returned. */
struct lp_error *lp_hold_failure(uint32_t pid, int error);
