#include "cli/sheets.h"

#include "base/memory.h"
#include "base/text.h"
#include "profiler/report/report.h"

void lp_prepare_sheet(struct lp_loaded_capture *capture, struct lp_breakdown *breakdown, bool has_timeline) {
    lp_breakdown_init(breakdown, &capture->profile, capture->pool, has_timeline);
    capture->needs_catalog_first = capture->profile.zones.keeps_paths = true;
    capture->profile.journal.messages_kept = LP_VIEW_TOP;
}

struct lp_error *lp_write_page(struct lp_loaded_capture *capture, bool withholds_source,
                               struct lp_output_file *output) {
    struct lp_breakdown breakdown;
    lp_prepare_sheet(capture, &breakdown, true);
    struct lp_error *error = lp_loaded_capture_read(capture);
    size_t count = capture->arguments.operands.count;
    char *name =
        count > 1 ? lp_format("%zu captures", count) : lp_strdup(lp_path_name(*capture->arguments.operands.items));
    if (!error && lp_output_file_open(output))
        lp_export_page(&(struct lp_sheet){{&capture->profile, capture->shown}, &breakdown, name, withholds_source}, 1,
                       output->file);
    free(name);
    lp_breakdown_deinit(&breakdown);
    return error;
}
