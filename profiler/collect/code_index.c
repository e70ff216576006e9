#include "profiler/collect/code_index.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/text.h"
#include "profiler/collect/station.h"

void lp_code_index_init(struct lp_code_index *index, struct lp_catalog *catalog, struct lp_resolver *resolver) {
    *index = (struct lp_code_index){.catalog = catalog, .resolver = resolver};
    LP_VECTOR_PUSH(&index->files, {.fd = -1});
    for (uint32_t marker = 1; marker < LP_MARKER_COUNT; marker++)
        lp_map_put(&index->stack_of_call, lp_pair(0, marker), marker);
}

void lp_code_index_deinit(struct lp_code_index *index) {
    LP_VECTOR_EACH (file, &index->files) {
        if (file->fd >= 0)
            close(file->fd);
        lp_frame_table_destroy(file->table);
        lp_map_deinit(&file->frame_of_address);
    }
    LP_VECTOR_DEINIT(&index->files);
    lp_map_deinit(&index->module_of_identity);
    lp_map_deinit(&index->stack_of_call);
}

/* Takes `fd`. */
static uint32_t add_module(struct lp_code_index *index, struct lp_module module, int fd) {
    LP_VECTOR_PUSH(&index->catalog->modules, module);
    LP_VECTOR_PUSH(&index->files, {.fd = fd});
    return (uint32_t)index->files.count - 1;
}

static uint64_t with_text(uint64_t identity, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), identity);
}

/* Takes `fd`. */
static uint32_t add_file(struct lp_code_index *index, const struct lp_loaded_module *module, const char *link, int fd) {
    char *real_path = lp_module_file_real_path(module);
    struct lp_module entry = {module->kind, lp_strings_intern(&index->catalog->strings, link ? link : real_path),
                              module->build_id, link ? lp_strings_intern(&index->catalog->strings, real_path) : 0};
    free(real_path);
    uint32_t id = add_module(index, entry, fd);
    if (!lp_resolver_postpones(index->resolver, id))
        lp_resolver_provide(index->resolver, id, fd >= 0 ? dup(fd) : -1);
    return id;
}

static uint32_t find_or_add(struct lp_code_index *index, const struct lp_loaded_module *module, const char *link) {
    const struct lp_build_id *build_id = &module->build_id;
    uint64_t identity = build_id->size ? XXH3_64bits(build_id->bytes, build_id->size) : module->file_stamp;
    if (module->started_as[0]) /* one program may run under several names */
        identity = with_text(identity, lp_path_name(link ? link : module->path));
    uint64_t id = lp_map_get(&index->module_of_identity, identity);
    if (id)
        return (uint32_t)id;

    /* The resolver makes copies of each. */
    unsigned reserve =
        LP_DESCRIPTORS_FOR_DOOR + (unsigned)LP_MIN(2 * index->files.count, LP_DESCRIPTORS_FOR_MODULES / 2);
    struct lp_module_file file = lp_module_file_open_loaded(module);
    int fd = lp_os_keep_descriptor(file.fd, reserve);
    if (fd < 0 || !file.is_verified) {
        /* It gets an identity of its own, so that a later process can still bring the real file. */
        identity = with_text(identity, module->path);
        id = lp_map_get(&index->module_of_identity, identity);
    }
    if (!id)
        lp_map_put(&index->module_of_identity, identity, id = add_file(index, module, link, fd));
    else if (fd >= 0)
        close(fd);
    return (uint32_t)id;
}

uint32_t lp_code_index_module(struct lp_code_index *index, const struct lp_loaded_module *module) {
    char *link = lp_module_file_link(module);
    uint32_t id = find_or_add(index, module, link);
    free(link);
    return id;
}

uint32_t lp_code_index_generated_module(struct lp_code_index *index) {
    return add_module(index, (struct lp_module){.kind = LP_MODULE_GENERATED}, -1);
}

uint32_t lp_code_index_frame(struct lp_code_index *index, uint32_t module, uint64_t address) {
    struct lp_map *frames = &index->files.items[module].frame_of_address;
    uint64_t id = lp_map_get(frames, address);
    if (!id) {
        id = index->catalog->frames.count;
        LP_VECTOR_PUSH(&index->catalog->frames, {.address = address, .module = module});
        lp_map_put(frames, address, id);
    }
    return (uint32_t)id;
}

uint32_t lp_code_index_stack(struct lp_code_index *index, uint32_t caller, uint32_t frame) {
    uint64_t id = lp_map_get(&index->stack_of_call, lp_pair(caller, frame));
    if (!id) {
        id = index->catalog->stacks.count;
        LP_VECTOR_PUSH(&index->catalog->stacks, {caller, frame});
        lp_map_put(&index->stack_of_call, lp_pair(caller, frame), id);
    }
    return (uint32_t)id;
}

struct lp_frame_table *lp_code_index_frame_table(struct lp_code_index *index, uint32_t module) {
    struct lp_code_file *file = &index->files.items[module];
    if (!file->has_tried_table && file->fd >= 0)
        file->table = lp_frame_table_create(file->fd);
    file->has_tried_table = true;
    return file->table;
}
