#include "cli/sheets.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "profiler/report/report.h"

void lp_prepare_sheet(struct lp_loaded_capture *capture, struct lp_breakdown *breakdown, bool has_timeline) {
    lp_breakdown_init(breakdown, &capture->profile, capture->pool, has_timeline);
    capture->needs_catalog_first = capture->profile.zones.keeps_paths = true;
    capture->profile.journal.messages_kept = LP_VIEW_TOP;
}

/* The system's headers come last, as they give nothing away. */
static int compare_sources(const void *a, const void *b) {
    const char *first = *(const char *const *)a, *second = *(const char *const *)b;
    int order = lp_glob_matches("/usr/*include/*", first) - lp_glob_matches("/usr/*include/*", second);
    return order ? order : strcmp(first, second);
}

static void tell_of_sources(const struct lp_strings *sources) {
    enum {
        LISTED_MAX = 10
    };
    LP_VECTOR(const char *) paths = {0};
    LP_VECTOR_EACH (path, &sources->texts)
        LP_VECTOR_PUSH(&paths, *path);
    LP_VECTOR_SORT(&paths, compare_sources);
    if (paths.count > 0)
        lp_say("the page embeds lines of %zu source file%s; --no-source leaves them out", paths.count,
               paths.count == 1 ? "" : "s");
    for (size_t i = 0; i < LP_MIN(paths.count, LISTED_MAX); i++)
        lp_say("  %s", paths.items[i]);
    if (paths.count > LISTED_MAX)
        lp_say("  and %zu more", paths.count - LISTED_MAX);
    LP_VECTOR_DEINIT(&paths);
}

struct lp_error *lp_write_page(struct lp_loaded_capture *capture, bool withholds_source,
                               struct lp_output_file *output) {
    struct lp_breakdown breakdown;
    lp_prepare_sheet(capture, &breakdown, true);
    struct lp_error *error = lp_loaded_capture_read(capture);
    size_t count = capture->arguments.operands.count;
    char *name =
        count > 1 ? lp_format("%zu captures", count) : lp_strdup(lp_path_name(*capture->arguments.operands.items));
    struct lp_strings sources = {0};
    struct lp_sheet sheet = {{&capture->profile, capture->shown}, &breakdown, name, withholds_source ? NULL : &sources};
    if (!error && lp_output_file_open(output))
        lp_export_page(&sheet, 1, output->file);
    tell_of_sources(&sources);
    lp_strings_deinit(&sources);
    free(name);
    lp_breakdown_deinit(&breakdown);
    return error;
}
