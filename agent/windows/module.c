#include "agent/windows/module.h"

#include "agent/instrumentation/instrumentation.h"
#include "agent/unwind/rule_cache.h"
#include "agent/windows/area.h"
#include "agent/windows/patches.h"

enum {
    REASON_LOADED = 1,
    PATH_ROOM = 4096
};

static struct known_module {
    struct lp_module module;
    _Atomic bool is_loaded;
} known[4096];
static _Atomic size_t known_count;

struct lp_turn lp_modules_turn;
static void *registration;
static _Atomic bool is_frozen, is_announced;

extern const char __ImageBase[];

static const IMAGE_NT_HEADERS64 *headers_of(const void *start) {
    return (const IMAGE_NT_HEADERS64 *)((const char *)start + ((const IMAGE_DOS_HEADER *)start)->e_lfanew);
}

bool lp_is_agent_code(uintptr_t pc) {
    return pc - (uintptr_t)__ImageBase < headers_of(__ImageBase)->OptionalHeader.SizeOfImage;
}

static const void *loaded_bytes_at(const struct lp_pe *pe, uint32_t address, uint32_t size) {
    struct lp_range range = ((const struct lp_unwind_tables *)pe)->range;
    return (uint64_t)address + size <= range.end - range.start ? (const void *)(range.start + address) : NULL;
}

/* Not every way of loading one tells of its going. */
static bool is_there(const struct known_module *each) {
    uintptr_t start = each->module.tables.range.start;
    MEMORY_BASIC_INFORMATION region = lp_region_at(start);
    return each->is_loaded && region.Type == MEM_IMAGE && (uintptr_t)region.AllocationBase == start;
}

bool lp_module_tables(uintptr_t pc, struct lp_ring *ring, struct lp_unwind_tables *ret) {
    (void)ring;
    for (const struct known_module *each = known; each < known + known_count; each++) {
        if (each->is_loaded && lp_range_has(each->module.tables.range, pc)) {
            *ret = each->module.tables;
            return is_there(each);
        }
    }
    return false;
}

const struct lp_module *lp_module_after(const struct lp_module *module) {
    const struct known_module *each = module ? (const struct known_module *)module + 1 : known;
    while (each < known + known_count && !is_there(each))
        each++;
    return each < known + known_count ? &each->module : NULL;
}

bool lp_module_is_named(const struct lp_module *module, const char *name) {
    size_t length = strlen(name), path_length = module->path->Length / sizeof(wchar_t);
    if (path_length <= length)
        return false;
    const wchar_t *tail = module->path->Buffer + path_length - length;
    for (size_t i = 0; i < length; i++)
        if ((tail[i] >= L'A' && tail[i] <= L'Z' ? tail[i] - L'A' + L'a' : tail[i]) != name[i])
            return false;
    return tail[-1] == L'\\';
}

uintptr_t lp_module_export(const struct lp_module *module, const char *name) {
    const char *exported;
    uint32_t address;
    for (uint32_t i = 0; lp_pe_export(&module->tables.pe, i, &exported, &address); i++)
        if (exported && strcmp(exported, name) == 0)
            return module->tables.range.start + address;
    return 0;
}

struct limpet_link *lp_module_link(const struct lp_module *module) {
    const IMAGE_NT_HEADERS64 *headers = module->tables.pe.headers;
    const IMAGE_SECTION_HEADER *sections = IMAGE_FIRST_SECTION(headers);
    for (const IMAGE_SECTION_HEADER *each = sections; each < sections + headers->FileHeader.NumberOfSections; each++)
        if (memcmp(each->Name, ".limpet", sizeof each->Name) == 0 && each->Characteristics & IMAGE_SCN_MEM_WRITE &&
            each->Misc.VirtualSize >= sizeof(struct limpet_link))
            return (struct limpet_link *)(module->tables.range.start + each->VirtualAddress);
    return NULL;
}

static void announce(const struct lp_module *module, struct lp_ring *ring) {
    struct lp_range range = module->tables.range;
    struct lp_module_record *record = lp_ring_begin(ring, LP_RECORD_MODULE, sizeof *record + PATH_ROOM,
                                                    lp_is_agent_code(range.start) ? LP_MODULE_AGENT : 0);
    if (!record)
        return;
    *record = (struct lp_module_record){record->record, range.start, range.end, .bias = range.start};
    record->build_id_size = lp_pe_build_id(&module->tables.pe, record->build_id);
    size_t size =
        lp_narrow_path_into(record->path, PATH_ROOM, module->path->Buffer, module->path->Length / sizeof(wchar_t));
    record->record.size = (uint32_t)(sizeof *record + size);
    lp_ring_end(ring, &record->record);
}

void lp_modules_announce(struct lp_ring *ring) {
    for (const struct lp_module *module = NULL; (module = lp_module_after(module));)
        announce(module, ring);
    is_announced = true;
}

/* Those that lay in the range. `ring` may be NULL. */
static void remove_modules(struct lp_range range, struct lp_ring *ring) {
    for (struct known_module *each = known; each < known + known_count; each++) {
        struct lp_range its = each->module.tables.range;
        if (!each->is_loaded || its.start >= range.end || its.end <= range.start)
            continue;
        lp_sampler_hold();
        each->is_loaded = false;
        lp_forget_code();
        lp_patches_drop(its.start);
        lp_sampler_release();
        if (ring)
            lp_ring_put(ring, LP_RECORD_UNLOAD, 0, &its.start, sizeof its.start);
    }
}

static const struct lp_module *add_module(const void *start, const UNICODE_STRING *path, struct lp_ring *ring) {
    const IMAGE_NT_HEADERS64 *headers = headers_of(start);
    if (headers->OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC) /* as in a .NET assembly for any processor */
        return NULL;
    struct lp_range range = {(uintptr_t)start, (uintptr_t)start + headers->OptionalHeader.SizeOfImage};
    remove_modules(range, ring);
    struct known_module *each = known;
    while (each < known + known_count && each->is_loaded)
        each++;
    if (each == known + LP_COUNT(known))
        return NULL;
    each->module = (struct lp_module){{{headers, loaded_bytes_at}, range}, path};
    if (ring)
        announce(&each->module, ring);
    each->is_loaded = true;
    known_count += each == known + known_count;
    return &each->module;
}

/* The loader holds its lock, and none of the module's code has run yet. */
static void NTAPI hear_of_module(ULONG reason, const struct lp_module_news *news, void *unused) {
    (void)unused;
    if (is_frozen)
        return;
    lp_turn_take(&lp_modules_turn);
    uint8_t activity = lp_self.activity;
    struct lp_ring *ring = is_announced ? lp_visit_begin_anywhere(&activity) : NULL;
    struct lp_own_work work = lp_own_work_begin();
    work.activity = activity;
    const struct lp_module *newcomer = reason == REASON_LOADED ? add_module(news->start, news->path, ring) : NULL;
    if (reason != REASON_LOADED)
        remove_modules((struct lp_range){(uintptr_t)news->start, (uintptr_t)news->start + 1}, ring);
    if (newcomer && ring) {
        lp_agent_ring_doorbell(); /* so that the file is opened before the program can delete it */
        lp_patches_prepare(newcomer, ring);
        lp_patches_apply(ring);
        lp_instrumentation_connect(lp_module_link(newcomer), ring);
    }
    lp_own_work_end(work);
    lp_turn_end(&lp_modules_turn);
}

static void NTAPI list_module(const LDR_DATA_TABLE_ENTRY *module, void *unused, BOOLEAN *stops) {
    (void)unused;
    *stops = FALSE;
    lp_turn_take(&lp_modules_turn);
    add_module(module->DllBase, &module->FullDllName, NULL);
    lp_turn_end(&lp_modules_turn);
}

bool lp_modules_watch(void) {
    return NT_SUCCESS(LdrRegisterDllNotification(0, hear_of_module, NULL, &registration)) &&
           NT_SUCCESS(LdrEnumerateLoadedModules(NULL, list_module, NULL));
}

void lp_modules_stop_watching(void) {
    if (registration)
        LdrUnregisterDllNotification(registration);
    registration = NULL;
    is_announced = false;
    known_count = 0;
    lp_forget_code();
}

void lp_modules_freeze(void) {
    is_frozen = true;
}
