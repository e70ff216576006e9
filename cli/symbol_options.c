#include "cli/symbol_options.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "symbolizer/symbolizer.h"

static struct lp_error *take_debug_dir(void *settings, const char *value) {
    struct lp_symbol_options *options = settings;
    struct stat status;
    if (stat(value, &status) != 0)
        return lp_errorf("%s; name a folder that holds debug files", strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return lp_errorf("not a folder; name the folder that holds the debug file");
    LP_VECTOR_PUSH(&options->debug_dirs, value);
    return NULL;
}

// clang-format off
#define SEARCH_OPTIONS \
    {LP_HEADING("Symbols")}, \
    {"debug-dir", 0, "DIR", "Look for debug files here first; may be repeated", take_debug_dir}, \
    {"debuginfod", 0, NULL, "Download missing ones from DEBUGINFOD_URLS", LP_FLAG(struct lp_symbol_options, debuginfod)}
// clang-format on

const struct lp_option lp_debug_search_option_table[] = {SEARCH_OPTIONS, {0}};

const struct lp_option lp_symbol_option_table[] = {
    SEARCH_OPTIONS,
    {"no-inline", 0, NULL, "Give inlined code to the function around it", LP_FLAG(struct lp_symbol_options, no_inline)},
    {0},
};
