/* How another process finds a recording in progress, and steers it. Only the collector's user and root are heard.
 * Context: any thread but the collector's own, which gives the answers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum {
    LP_MARK_SIZE_MAX = 1024
};

enum lp_order_kind {
    LP_ORDER_NONE, /* only asks */
    LP_ORDER_PAUSE,
    LP_ORDER_RESUME,
    LP_ORDER_MARK,
    LP_ORDER_KIND_COUNT
};

/* A recording is paused for as long as it has any of these. */
enum lp_pause_reason {
    LP_PAUSED_BY_USER = 1,
    LP_PAUSED_FOR_VIEWER = 2
};

enum lp_relation {
    LP_UNRELATED,
    LP_IS_RECORDED,
    LP_IS_RECORDER /* the collector, or the command that started it */
};

/* What a collector says about a process, once it has carried out the order. It does nothing for an unrelated one. */
struct lp_standing {
    uint32_t relation; /* enum lp_relation; the rest is 0 for an unrelated process */
    uint32_t collector_pid, starter_pid;
    uint32_t pause_reasons;
};

/* Gives the order to the live collector that has to do with `pid`, if there is one, and returns once it is in effect.
 * With LP_ORDER_NONE, this tells whether the process is being recorded, and by whom. `text` is a mark's, or NULL.
 * An error means that it cannot be told: there is no such process, no permission, or no answer. */
struct lp_error *lp_control(uint32_t pid, enum lp_order_kind kind, const char *text, struct lp_standing *ret);
