#include "cli/loaded_capture.h"

#include <unistd.h>

#include "cli/selection_options.h"
#include "cli/symbol_options.h"
#include "profiler/analysis/clipper.h"
#include "profiler/capture/file.h"
#include "profiler/capture/reader.h"
#include "profiler/capture/several.h"
#include "profiler/symbols/resolver.h"

static struct lp_error *take_pool(void *settings, const char *value) {
    ((struct lp_loaded_capture *)settings)->pool = value;
    return NULL;
}

static struct lp_error *take_suppressions(void *settings, const char *value) {
    return lp_suppressions_read(&((struct lp_loaded_capture *)settings)->suppressions, value);
}

static const struct lp_option HEAP_OPTIONS[] = {
    {"pool", 0, "NAME", "Show mmap or a program's pool, not the heap", take_pool},
    {"suppressions", 0, "FILE", "Leaks to excuse, in LeakSanitizer's format", take_suppressions},
    {0},
};

static struct lp_error *choose_pool(struct lp_loaded_capture *capture) {
    const char *names[LP_POOLS_MAX];
    size_t count = 0, pool = LP_POOL_HEAP;
    for (; count < capture->catalog.pools.count && (count == LP_POOL_HEAP || capture->profile.pools[count]); count++)
        names[count] = lp_catalog_text(&capture->catalog, capture->catalog.pools.items[count]);
    struct lp_error *cause = capture->pool && count ? lp_choose(capture->pool, names, count, &pool) : NULL;
    struct lp_error *error = cause ? lp_errorf("--pool '%s': %s", capture->pool, cause->message) : NULL;
    lp_error_destroy(cause);
    capture->shown = pool == LP_POOL_HEAP ? &capture->profile : capture->profile.pools[pool];
    return error;
}

void lp_loaded_capture_init(struct lp_loaded_capture *capture) {
    *capture = (struct lp_loaded_capture){.fd = -1};
    lp_catalog_init(&capture->catalog);
    lp_profile_init(&capture->profile, &capture->catalog, &capture->selection);
}

struct lp_error *lp_loaded_capture_parse(struct lp_loaded_capture *capture, const struct lp_syntax *syntax,
                                         struct lp_option_group own_options, char **argv) {
    const struct lp_option_group groups[] = {own_options,
                                             {HEAP_OPTIONS, capture},
                                             {lp_selection_option_table, &capture->selection},
                                             {lp_period_option_table, &capture->selection.period},
                                             {lp_symbol_option_table, &capture->symbols},
                                             {0}};
    struct lp_error *error = lp_arguments_init(&capture->arguments, syntax, groups, argv);
    if (!error)
        error = lp_period_check(&capture->selection.period);
    bool is_settled = error || capture->arguments.helped || capture->arguments.operands.count > 0;
    return is_settled ? error : lp_expect_one_capture(&capture->arguments, syntax);
}

struct lp_error *lp_expect_one_capture(const struct lp_arguments *arguments, const struct lp_syntax *syntax) {
    size_t count = arguments->operands.count;
    if (count == 0)
        return lp_errorf("no capture to read; name one, as in 'limpet %s app.limpet'", syntax->command);
    return count == 1 ? NULL
                      : lp_errorf("'%s' reads one capture, and %zu were named; choose one", syntax->command, count);
}

void lp_loaded_capture_deinit(struct lp_loaded_capture *capture) {
    lp_profile_deinit(&capture->profile);
    lp_catalog_deinit(&capture->catalog);
    LP_VECTOR_DEINIT(&capture->symbols.debug_dirs);
    lp_selection_deinit(&capture->selection);
    lp_suppressions_deinit(&capture->suppressions);
    lp_arguments_deinit(&capture->arguments);
}

static struct lp_error *read_events(struct lp_loaded_capture *capture, char *const *paths, size_t count,
                                    const struct lp_symbol_options *symbols, struct lp_outlet *outlet) {
    if (capture->fd >= 0)
        return lp_capture_read(capture->fd, *paths, &capture->catalog, outlet);
    if (count > 1 || capture->needs_catalog_first)
        return lp_captures_read(paths, count, symbols, &capture->catalog, outlet);
    int fd;
    struct lp_error *error = lp_capture_file_open(*paths, &fd);
    if (error)
        return error;
    error = lp_capture_read(fd, *paths, &capture->catalog, outlet);
    close(fd);
    return error;
}

static const char *name_of(char *const *paths, size_t count) {
    return count == 1 ? *paths : LP_SEVERAL_CAPTURES;
}

const char *lp_loaded_capture_name(const struct lp_loaded_capture *capture) {
    return name_of(capture->arguments.operands.items, capture->arguments.operands.count);
}

static struct lp_error *read_files(struct lp_loaded_capture *capture, char *const *paths, size_t count,
                                   const struct lp_symbol_options *symbols) {
    const char *path = name_of(paths, count);
    struct lp_outlet outlet = {0};
    struct lp_period *period = &capture->selection.period;
    struct lp_clipper clipper;
    lp_clipper_init(&clipper, &capture->profile, period);
    lp_outlet_add_sink(&outlet, lp_period_is_all(period) ? &capture->profile.sink : &clipper.sink);
    struct lp_error *error = read_events(capture, paths, count, symbols, &outlet);
    if (error || (error = lp_period_settle(period, &capture->catalog, path)))
        return error;
    if (!lp_selection_is_all(&capture->selection) && lp_profile_population(&capture->profile).processes == 0)
        return lp_errorf("no process in %s matches%s; 'limpet report --view processes' lists them", path,
                         lp_period_is_all(period) ? "" : " in that range");
    lp_clipper_warn(&clipper, &capture->catalog);
    lp_resolve_missing(&capture->catalog, symbols);
    if (symbols->no_inline)
        lp_catalog_drop_inlined(&capture->catalog);
    lp_profile_count_leaks(&capture->profile, &capture->suppressions);
    lp_journal_settle(&capture->profile.journal);
    lp_profile_find_growth(&capture->profile);
    return choose_pool(capture);
}

struct lp_error *lp_loaded_capture_read(struct lp_loaded_capture *capture) {
    return read_files(capture, capture->arguments.operands.items, capture->arguments.operands.count, &capture->symbols);
}

struct lp_error *lp_loaded_capture_read_file(struct lp_loaded_capture *capture, const char *path,
                                             const struct lp_symbol_options *symbols) {
    return read_files(capture, (char *[]){(char *)path}, 1, symbols);
}
