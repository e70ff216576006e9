#include "agent/linux/module.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"
#include "system_call.h"

static struct lp_range memory_of(const struct lp_module *module, const Elf64_Phdr *header) {
    uintptr_t start = module->object->l_addr + header->p_vaddr;
    return (struct lp_range){start, start + header->p_memsz};
}

static bool is_loader(const struct lp_module *module) {
    return module->object->l_addr == _r_debug.r_ldbase && module->object != lp_first_object();
}

static bool find_headers(const struct dl_find_object *found, struct lp_module *module) {
    if (module->object == lp_first_object()) {
        module->headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
        module->header_count = getauxval(AT_PHNUM);
        return true;
    }
    /* Objects that the kernel mapped may have gaps, and are then reported a segment at a time. */
    const Elf64_Ehdr *file = is_loader(module) ? (const void *)_r_debug.r_ldbase : found->dlfo_map_start;
    size_t mapped = (uintptr_t)found->dlfo_map_end - (uintptr_t)file;
    if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_phoff + file->e_phnum * sizeof(Elf64_Phdr) > mapped)
        return false;
    module->headers = (const Elf64_Phdr *)((uintptr_t)file + file->e_phoff);
    module->header_count = file->e_phnum;
    return true;
}

/* Where segments are aligned to more than a page, the loader has a gap, into which the kernel puts the vDSO and small
 * mappings. glibc may then take those for the loader, and not find the loader's data. */
static bool find_object(uintptr_t address, struct dl_find_object *ret) {
    enum {
        LOADER_SIZE_MAX = 1 << 20
    };
    return _dl_find_object((void *)address, ret) == 0 ||
           (address - _r_debug.r_ldbase < LOADER_SIZE_MAX && _dl_find_object((void *)_r_debug.r_ldbase, ret) == 0);
}

struct module_search {
    uintptr_t address;
    struct lp_module *found;
};

static void keep_if_holder(const struct lp_module *module, void *context) {
    const struct module_search *search = context;
    if (lp_module_segment_at(module, search->address, 0).end)
        *search->found = *module;
}

static bool find_by_loader(uintptr_t address, struct lp_module *ret) {
    *ret = (struct lp_module){0};
    lp_each_module_by_loader(keep_if_holder, &(struct module_search){address, ret});
    return ret->object;
}

bool lp_module_at(uintptr_t address, struct lp_module *ret) {
    if (LP_UNLIKELY(!lp_libc_is_supported()))
        return find_by_loader(address, ret);
    struct dl_find_object found;
    if (!find_object(address, &found))
        return false;
    *ret = (struct lp_module){.object = found.dlfo_link_map};
    if (!find_headers(&found, ret))
        return false;
    for (size_t i = 0; i < ret->header_count; i++) {
        if (ret->headers[i].p_type != PT_LOAD)
            continue;
        struct lp_range segment = memory_of(ret, &ret->headers[i]);
        if (is_loader(ret) && ret->range.end && segment.start - ret->range.end >= 2 * (size_t)LP_SMALL_PAGE)
            break;
        ret->range = (struct lp_range){ret->range.end ? ret->range.start : segment.start, segment.end};
    }
    return lp_range_has(ret->range, address) || lp_module_segment_at(ret, address, 0).end;
}

void lp_each_module(void (*visit)(const struct lp_module *module)) {
    struct lp_module module;
    for (const struct link_map *object = lp_first_object(); object; object = object->l_next)
        if (object->l_ld != _DYNAMIC && lp_module_at((uintptr_t)object->l_ld, &module))
            visit(&module);
}

struct module_visitor {
    void (*visit)(const struct lp_module *module, void *context);
    void *context;
};

static int visit_listed(struct dl_phdr_info *listed, size_t size, void *context) {
    (void)size;
    const struct module_visitor *visitor = context;
    struct lp_module module = {.headers = listed->dlpi_phdr, .header_count = listed->dlpi_phnum};
    for (module.object = lp_first_object(); module.object; module.object = module.object->l_next)
        if (module.object->l_addr == listed->dlpi_addr &&
            (uintptr_t)module.object->l_ld == lp_module_segment(&module, PT_DYNAMIC).start)
            visitor->visit(&module, visitor->context);
    return 0;
}

void lp_each_module_by_loader(void (*visit)(const struct lp_module *module, void *context), void *context) {
    static _Atomic(void *) cache;
    __typeof__(dl_iterate_phdr) *iterate = lp_libc_function(&cache, "dl_iterate_phdr");
    iterate(visit_listed, &(struct module_visitor){visit, context});
}

struct lp_range lp_module_segment(const struct lp_module *module, uint32_t type) {
    for (size_t i = 0; i < module->header_count; i++)
        if (module->headers[i].p_type == type)
            return memory_of(module, &module->headers[i]);
    return (struct lp_range){0};
}

struct lp_range lp_module_segment_at(const struct lp_module *module, uintptr_t address, uint32_t flags) {
    for (size_t i = 0; i < module->header_count; i++) {
        const Elf64_Phdr *header = &module->headers[i];
        if (header->p_type == PT_LOAD && (header->p_flags & flags) == flags &&
            lp_range_has(memory_of(module, header), address))
            return memory_of(module, header);
    }
    return (struct lp_range){0};
}

bool lp_module_overwrite(const struct lp_module *module, const uintptr_t *word, uintptr_t value) {
    uintptr_t address = (uintptr_t)word, page = address & -lp_page_size();
    struct lp_range relro = lp_module_segment(module, PT_GNU_RELRO);
    bool is_sealed = !lp_module_segment_at(module, address, PF_W).end ||
                     (page + lp_page_size() > relro.start && page + lp_page_size() <= relro.end);
    int rights = PROT_READ | (lp_module_segment_at(module, address, PF_X).end ? lp_module_code_protection(module) : 0);
    if (is_sealed && LP_CALL(mprotect, page, lp_page_size(), rights | PROT_WRITE) < 0)
        return false;
    __atomic_store_n((uintptr_t *)address, value, __ATOMIC_RELAXED);
    if (is_sealed)
        LP_CALL(mprotect, page, lp_page_size(), rights);
    return true;
}

struct note_kind {
    const char *owner;
    uint32_t owner_size, type;
};

static struct lp_range search_notes(struct lp_reader notes, uint64_t alignment, struct note_kind kind) {
    while (notes.at < notes.end) {
        uint64_t name_size = lp_read_fixed(&notes, 4), size = lp_read_fixed(&notes, 4), type = lp_read_fixed(&notes, 4);
        struct lp_reader name = lp_read_part(&notes, name_size);
        lp_read_part(&notes, -notes.at % alignment);
        struct lp_reader id = lp_read_part(&notes, size);
        if (!notes.failed && type == kind.type && name_size == kind.owner_size &&
            memcmp((const void *)name.at, kind.owner, name_size) == 0)
            return (struct lp_range){id.at, id.end};
        lp_read_part(&notes, -notes.at % alignment);
    }
    return (struct lp_range){0};
}

static struct lp_range find_note(const struct lp_module *module, struct note_kind kind) {
    struct lp_range id = {0};
    for (size_t i = 0; i < module->header_count && !id.start; i++) {
        const Elf64_Phdr *header = &module->headers[i];
        if (header->p_type != PT_NOTE)
            continue;
        uintptr_t start = memory_of(module, header).start;
        struct lp_reader segment = lp_reader_at(lp_module_segment_at(module, start, PF_R), start);
        id = search_notes(lp_read_part(&segment, header->p_memsz), header->p_align == 8 ? 8 : 4, kind);
    }
    return id;
}

struct lp_range lp_module_build_id(const struct lp_module *module) {
    return find_note(module, (struct note_kind){"GNU", 4, NT_GNU_BUILD_ID});
}

int lp_module_code_protection(const struct lp_module *module) {
    struct lp_range properties = find_note(module, (struct note_kind){"GNU", 4, NT_GNU_PROPERTY_TYPE_0});
    return PROT_EXEC | lp_code_protection((const void *)properties.start, properties.end - properties.start);
}

bool lp_module_has_go(const struct lp_module *module) {
    enum {
        GO_BUILD_ID = 4
    };
    return find_note(module, (struct note_kind){"Go\0", 4, GO_BUILD_ID}).start != 0;
}

struct limpet_link *lp_module_link(const struct lp_module *module) {
    struct lp_range note = find_note(module, (struct note_kind){"limpet", sizeof "limpet", 1});
    uintptr_t link = note.end - note.start == 4 ? note.start + (uintptr_t) * (const int32_t *)note.start : 0;
    return link && lp_module_segment_at(module, link, PF_W).end ? (struct limpet_link *)link : NULL;
}
