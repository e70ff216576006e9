#include "profiler/collect/heap/scan_helper.h"

#include "base/memory.h"
#include "base/text.h"
#include "dwarf_registers.h"
#include "profiler/collect/image.h"
#include "symbolizer/machine_code.h"

struct char_arrays {
    size_t count;
    struct lp_char_array items[LP_CHAR_ARRAYS_MAX];
};

void lp_scan_helper_deinit(struct lp_scan_helper *helper) {
    lp_binary_destroy(helper->binary);
    LP_MAP_EACH (entry, &helper->arrays_of_frame)
        free(lp_map_get_pointer(&helper->arrays_of_frame, entry->key));
    lp_map_deinit(&helper->arrays_of_frame);
    lp_map_deinit(&helper->address_of_function);
}

static const char *path_of(const struct lp_code_index *code, uint32_t module) {
    return lp_catalog_text(code->catalog, code->catalog->modules.items[module].path);
}

/* NULL if the module's file cannot be read. */
static struct lp_binary *binary_of(struct lp_scan_helper *helper, const struct lp_code_index *code, uint32_t module) {
    if (helper->module == module)
        return helper->binary;
    lp_binary_destroy(helper->binary);
    helper->binary = NULL;
    helper->module = module;
    int fd = code->files.items[module].fd;
    if (fd >= 0)
        lp_error_destroy(lp_binary_create(fd, path_of(code, module), &helper->symbols, &helper->binary));
    return helper->binary;
}

bool lp_frame_is_in(struct lp_image *image, const struct lp_frame *frame, const char *const *functions) {
    struct lp_binary *binary = binary_of(&image->collection->leaks.helper, image->space.index, frame->module);
    struct lp_symbols symbols = binary ? lp_binary_symbolize(binary, frame->address) : (struct lp_symbols){0};
    for (size_t i = 0; i < symbols.count; i++)
        if (lp_glob_matches_any(functions, symbols.items[i].function))
            return true;
    return false;
}

static struct char_arrays *find_char_arrays(struct lp_binary *binary, uint64_t address) {
    struct char_arrays *arrays = LP_NEW(struct char_arrays);
    lp_local_arrays found = binary ? lp_binary_char_arrays(binary, address) : (lp_local_arrays){0};
    LP_VECTOR_EACH (array, &found) {
        enum lp_frame_base base = array->is_from_cfa                     ? LP_BASE_CFA
                                  : array->dwarf_register == LP_DWARF_SP ? LP_BASE_SP
                                  : array->dwarf_register == LP_DWARF_FP ? LP_BASE_FP
                                                                         : LP_BASE_COUNT;
        if (base != LP_BASE_COUNT && arrays->count < LP_CHAR_ARRAYS_MAX)
            arrays->items[arrays->count++] = (struct lp_char_array){base, array->offset, array->size};
    }
    LP_VECTOR_DEINIT(&found);
    return arrays;
}

void lp_answer_char_arrays(struct lp_image *image, struct lp_mailbox *mailbox, uint64_t pc) {
    struct lp_scan_helper *helper = &image->collection->leaks.helper;
    const struct lp_mapping *mapping = lp_address_space_mapping(&image->space, pc);
    mailbox->size = 0;
    if (!mapping)
        return;
    uint64_t key = lp_pair(mapping->module, (uint32_t)(pc - mapping->start));
    struct char_arrays *arrays = lp_map_get_pointer(&helper->arrays_of_frame, key);
    if (!arrays) {
        arrays = find_char_arrays(binary_of(helper, image->space.index, mapping->module), pc - mapping->bias);
        lp_map_put_pointer(&helper->arrays_of_frame, key, arrays);
    }
    memcpy(mailbox->part, arrays->items, sizeof arrays->items);
    mailbox->size = (uint32_t)arrays->count;
}

/* 0 if there is none. */
static uint64_t find_function(const struct lp_scan_helper *helper, const struct lp_code_index *index, uint32_t module,
                              const char *name) {
    struct lp_machine_code *code = NULL;
    int fd = index->files.items[module].fd;
    if (fd >= 0)
        lp_error_destroy(lp_machine_code_create(fd, path_of(index, module), &helper->symbols, &code));
    uint64_t address = 0;
    for (size_t i = 0; code && i < code->symbols.count; i++)
        if (!code->symbols.items[i].is_indirect && strcmp(code->symbols.items[i].name, name) == 0)
            address = code->symbols.items[i].address;
    lp_machine_code_destroy(code);
    return address;
}

void lp_answer_function(struct lp_image *image, struct lp_mailbox *mailbox, uint64_t module_start, const char *name) {
    struct lp_scan_helper *helper = &image->collection->leaks.helper;
    const struct lp_mapping *mapping = lp_address_space_mapping(&image->space, module_start);
    uint64_t address = 0;
    if (mapping) {
        uint64_t key = lp_text_hash(name) + mapping->module;
        if (!lp_map_get(&helper->address_of_function, key))
            lp_map_put(&helper->address_of_function, key,
                       find_function(helper, image->space.index, mapping->module, name) + 1);
        address = lp_map_get(&helper->address_of_function, key) - 1;
        address += address ? mapping->bias : 0;
    }
    memcpy(mailbox->part, &address, sizeof address);
}

void lp_answer_proc_file(struct lp_image *image, struct lp_mailbox *mailbox, uint64_t offset, const char *name) {
    struct lp_buffer *text = &image->scan.proc_file;
    mailbox->flags = 0;
    if (offset == 0) {
        text->size = 0;
        /* In another pid namespace, the threads have other numbers. */
        if (image->identity.pid != image->identity.inner_pid || !lp_process_read_file(image->identity.pid, name, text))
            mailbox->flags = LP_FILE_IS_UNREADABLE;
    }
    if (offset < text->size)
        memcpy(mailbox->part, text->bytes + offset, LP_MIN(text->size - offset, sizeof mailbox->part));
    mailbox->size = (uint32_t)text->size;
}
