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

static struct lp_error *take_no_inline(void *settings, const char *value) {
    (void)value;
    ((struct lp_symbol_options *)settings)->no_inline = true;
    return NULL;
}

static struct lp_error *take_debuginfod(void *settings, const char *value) {
    (void)value;
    ((struct lp_symbol_options *)settings)->debuginfod = true;
    return NULL;
}

const struct lp_option lp_symbol_option_table[] = {
    {"debug-dir", 0, "DIR", "Look for debug files here first; may be repeated", take_debug_dir},
    {"no-inline", 0, NULL, "Give inlined code to the function around it", take_no_inline},
    {"debuginfod", 0, NULL, "Download missing debug files from DEBUGINFOD_URLS", take_debuginfod},
    {0},
};
