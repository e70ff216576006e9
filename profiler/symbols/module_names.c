#include "profiler/symbols/module_names.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/perf_map.h"

struct lp_module_names {
    enum lp_module_kind kind;
    char *path;
    int fd;
    const struct lp_symbol_options *options;

    bool is_open, has_told_trouble;
    struct lp_binary *binary;
    struct lp_perf_map *perf_map;
    struct lp_error *trouble;
    struct lp_symbol symbol;
    char *made_name;
};

struct lp_module_names *lp_module_names_create(enum lp_module_kind kind, const char *path, int fd,
                                               const struct lp_symbol_options *options) {
    struct lp_module_names *names = LP_NEW(struct lp_module_names);
    *names = (struct lp_module_names){.kind = kind, .path = lp_strdup(path), .fd = fd, .options = options};
    return names;
}

static void close_file(struct lp_module_names *names) {
    if (names->fd >= 0)
        close(names->fd);
    names->fd = -1;
}

void lp_module_names_destroy(struct lp_module_names *names) {
    if (!names)
        return;
    close_file(names);
    lp_binary_destroy(names->binary);
    lp_perf_map_destroy(names->perf_map);
    lp_error_destroy(names->trouble);
    free(names->made_name);
    free(names->path);
    free(names);
}

static void open_source(struct lp_module_names *names) {
    if (names->kind == LP_MODULE_GENERATED)
        names->perf_map = names->fd >= 0 ? lp_perf_map_create(names->fd) : NULL;
    else if (names->fd >= 0)
        names->trouble = lp_binary_create(names->fd, names->path, names->options, &names->binary);
    else
        names->trouble = lp_errorf("%s is missing or has been replaced, so its code is shown by address", names->path);
    close_file(names);
    names->is_open = true;
}

struct lp_symbols lp_module_names_find(struct lp_module_names *names, uint64_t address) {
    if (!names->is_open)
        open_source(names);
    if (names->binary)
        return lp_binary_symbolize(names->binary, address);

    if (names->kind == LP_MODULE_GENERATED) {
        const char *name = names->perf_map ? lp_perf_map_find(names->perf_map, address) : NULL;
        names->symbol.function = name ? name : "[generated code]";
    } else {
        free(names->made_name);
        names->symbol.function = names->made_name = lp_format("%s+0x%" PRIx64, lp_path_name(names->path), address);
    }
    return (struct lp_symbols){&names->symbol, 1};
}

const char *lp_module_names_new_trouble(struct lp_module_names *names) {
    const char *trouble = names->trouble ? names->trouble->message : NULL;
    if (names->binary)
        trouble = lp_binary_trouble(names->binary);
    if (!trouble || names->has_told_trouble)
        return NULL;
    names->has_told_trouble = true;
    return trouble;
}
