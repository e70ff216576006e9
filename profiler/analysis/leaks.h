/* Lost blocks, in groups. Ownership: a zeroed list is empty, and owns its storage. Context: one thread. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "profiler/event/event.h"

struct lp_leak {
    uint32_t owner; /* a process, or whatever else the list is kept by */
    uint32_t stack;
    uint32_t leader; /* as in LP_EVENT_LEAK: 0 if it is lost directly */
    uint32_t thread; /* the one that has scanned, which tells the process */
    uint64_t blocks, bytes;
};

struct lp_leaks {
    LP_VECTOR(struct lp_leak) list;
    struct lp_map place; /* plus one */
};

void lp_leaks_add(struct lp_leaks *leaks, uint32_t owner, const struct lp_event *event);
void lp_leaks_deinit(struct lp_leaks *leaks);
