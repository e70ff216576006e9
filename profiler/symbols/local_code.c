#include "profiler/symbols/local_code.h"

#include <unistd.h>

#include "base/os.h"
#include "base/units.h"
#include "profiler/symbols/module_file.h"
#include "profiler/symbols/module_names.h"
#include "symbolizer/machine_code.h"

struct lp_local_module {
    struct lp_module_names *names;
    uint64_t names_read_at;
    struct lp_machine_code *bytes;
    bool has_sought_bytes;
};

void lp_local_code_deinit(struct lp_local_code *code) {
    LP_VECTOR_EACH (module, &code->modules) {
        lp_module_names_destroy(module->names);
        lp_machine_code_destroy(module->bytes);
    }
    LP_VECTOR_DEINIT(&code->modules);
}

static int open_file(const struct lp_catalog *catalog, const struct lp_module *module) {
    return lp_module_file_open(module->kind, lp_module_real_path(catalog, module), &module->build_id);
}

struct lp_symbols lp_local_code_symbolize(struct lp_local_code *code, uint32_t module, uint64_t address,
                                          uint32_t process) {
    const struct lp_catalog *catalog = code->catalog;
    const struct lp_module *entry = &catalog->modules.items[module];
    const struct lp_process *owner = &catalog->processes.items[process];
    LP_VECTOR_EXTEND(&code->modules, catalog->modules.count);
    struct lp_local_module *local = &code->modules.items[module];
    bool is_generated = entry->kind == LP_MODULE_GENERATED;
    /* A runtime goes on naming its code for as long as it runs. */
    if (!local->names || (is_generated && lp_os_now() - local->names_read_at > (uint64_t)100 * LP_MILLISECOND)) {
        int fd = !is_generated ? open_file(catalog, entry)
                               : lp_perf_map_open(owner->pid, owner->pid, lp_process_started_at(catalog, process));
        lp_module_names_destroy(local->names);
        local->names = lp_module_names_create(entry->kind, lp_catalog_text(catalog, entry->path), fd, code->options);
        lp_module_names_find(local->names, address);
        local->names_read_at = lp_os_now();
    }
    return lp_module_names_find(local->names, address);
}

struct lp_cursor lp_local_code_bytes(struct lp_local_code *code, uint32_t module, uint64_t address) {
    const struct lp_module *entry = &code->catalog->modules.items[module];
    LP_VECTOR_EXTEND(&code->modules, code->catalog->modules.count);
    struct lp_local_module *local = &code->modules.items[module];
    int fd = local->has_sought_bytes || entry->kind == LP_MODULE_GENERATED ? -1 : open_file(code->catalog, entry);
    local->has_sought_bytes = true;
    if (fd >= 0) {
        lp_error_destroy(
            lp_machine_code_create(fd, lp_catalog_text(code->catalog, entry->path), code->options, &local->bytes));
        if (local->bytes)
            lp_machine_code_read(local->bytes);
        close(fd);
    }
    return local->bytes ? lp_machine_code_bytes(local->bytes, address) : (struct lp_cursor){0};
}
