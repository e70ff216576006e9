#include "profiler/collect/instrumented/repairs.h"

#include "base/units.h"

/* Each reads as "PROGRAM before COUNT noun(s) after". */
static const struct {
    const char *code, *before, *noun, *after;
} TEXTS[LP_REPAIR_COUNT] = {
    [LP_REPAIR_STRAY_END] = {"stray-zone-end", "ended", "zone", "that had not begun; such an end is ignored"},
    [LP_REPAIR_OVERLAP] = {"overlapping-zones", "had", "zone",
                           "outlast a zone or a hooked function further out; each ends with that"},
    [LP_REPAIR_LEFT_OPEN] = {"zone-left-open", "left", "zone",
                             "open; each ends with its process or client, or where its thread was last seen"},
    [LP_REPAIR_TOO_DEEP] = {"zones-too-deep", "began", "zone", "within 200,000 others; each is left out"},
    [LP_REPAIR_STRAY_DETAIL] = {"stray-zone-detail", "described", "zone",
                                "other than the innermost; such a text, name, value or colour is ignored"},
    [LP_REPAIR_FRAME] = {"unmatched-frame", "had", "frame", "with only a beginning or only an end; each is left out"},
    [LP_REPAIR_IMAGE] = {"bad-frame-image", "sent", "frame image",
                         "larger than 960 by 540, or with a side that is no multiple of 4; each is left out"},
    [LP_REPAIR_PLOT] = {"bad-plot-value", "plotted", "NaN or infinite value", "in all; each is left out"},
    [LP_REPAIR_STRAY_FREE] = {"stray-free", "freed", "block", "twice, or in the wrong pool; such a free is ignored"},
    [LP_REPAIR_DOUBLE_ALLOCATION] = {"double-allocation", "allocated", "block",
                                     "where its pool had a live one; that one counts as freed then"},
    [LP_REPAIR_NO_POOL] = {"too-many-pools", "allocated", "block", "in pools past the first 62; each is left out"},
    [LP_REPAIR_NO_TEXT] = {"too-many-texts", "gave", "name or text",
                           "past the first 4 million, or the first 256 MiB; each is left out"},
    [LP_REPAIR_STRAY_GPU_STEP] = {"stray-gpu-event", "sent", "GPU event",
                                  "for no zone, or for a context that it had not made; each is ignored"},
    [LP_REPAIR_GPU_ZONE] = {"unfinished-gpu-zone", "had", "GPU zone",
                            "without both times, or with the end first; each is left out"},
};

void lp_repairs_report(const struct lp_repairs *repairs, struct lp_catalog *catalog, uint32_t process) {
    for (size_t i = 0; i < LP_REPAIR_COUNT; i++)
        if (repairs->of[i] > 0)
            lp_catalog_warn(catalog, process, TEXTS[i].code, "%s %s %s %s%s %s", lp_process_name(catalog, process),
                            TEXTS[i].before, lp_show_count(repairs->of[i]).text, TEXTS[i].noun,
                            lp_plural(repairs->of[i], "s"), TEXTS[i].after);
}
