#include "profiler/collect/code_index.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "profiler/collect/station.h"
#include "profiler/symbols/module_file.h"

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

uint32_t lp_code_index_module(struct lp_code_index *index, enum lp_module_kind kind, const char *path,
                              const struct lp_build_id *build_id, uint64_t file_stamp, uint32_t pid) {
    uint64_t identity = build_id->size ? XXH3_64bits(build_id->bytes, build_id->size) : file_stamp;
    uint64_t known = lp_map_get(&index->module_of_identity, identity);
    if (known)
        return (uint32_t)known;

    /* The resolver makes copies of each. */
    unsigned reserve =
        LP_DESCRIPTORS_FOR_DOOR + (unsigned)LP_MIN(2 * index->files.count, LP_DESCRIPTORS_FOR_MODULES / 2);
    int fd = lp_os_keep_descriptor(lp_module_file_open(kind, path, build_id, file_stamp, pid), reserve);
    if (fd < 0) {
        /* It gets an identity of its own, so that a later process can still bring the real file. */
        identity = XXH3_64bits_withSeed(path, strlen(path), identity);
        if ((known = lp_map_get(&index->module_of_identity, identity)))
            return (uint32_t)known;
    }
    char *real_path = lp_module_file_real_path(kind, path);
    uint32_t name = lp_strings_intern(&index->catalog->strings, real_path);
    free(real_path);
    uint32_t id = add_module(index, (struct lp_module){kind, name, *build_id}, fd);
    lp_map_put(&index->module_of_identity, identity, id);
    if (!lp_resolver_postpones(index->resolver, id))
        lp_resolver_provide(index->resolver, id, fd >= 0 ? dup(fd) : -1);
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
