/* An order, as it comes to the collector's door in place of a hello. The answer is a struct lp_standing. */
#pragma once

#include "profiler/collect/control.h"

/* The arena's file is called this, and then as the door is. So a process's list of mappings leads to its collector,
 * whatever its environment holds. */
#define LP_ARENA_NAME_PREFIX "limpet-"

struct lp_control_message {
    uint32_t version;
    uint32_t kind;            /* enum lp_order_kind */
    uint32_t pid, sender_pid; /* both as the sender sees them */
    char text[LP_MARK_SIZE_MAX + 4];
};
