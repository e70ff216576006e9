/* What has been put right in one process's instrumentation, or left out of it. Context: one thread. */
#pragma once

#include "profiler/event/catalog.h"

enum lp_repair {
    LP_REPAIR_STRAY_END,
    LP_REPAIR_OVERLAP,
    LP_REPAIR_LEFT_OPEN,
    LP_REPAIR_TOO_DEEP,
    LP_REPAIR_STRAY_DETAIL,
    LP_REPAIR_FRAME,
    LP_REPAIR_IMAGE,
    LP_REPAIR_PLOT,
    LP_REPAIR_STRAY_FREE,
    LP_REPAIR_DOUBLE_ALLOCATION,
    LP_REPAIR_NO_POOL,
    LP_REPAIR_NO_TEXT,
    LP_REPAIR_STRAY_GPU_STEP,
    LP_REPAIR_GPU_ZONE,
    LP_REPAIR_COUNT
};

struct lp_repairs {
    uint64_t of[LP_REPAIR_COUNT];
};

/* A warning for each kind that there was. */
void lp_repairs_report(const struct lp_repairs *repairs, struct lp_catalog *catalog, uint32_t process);
