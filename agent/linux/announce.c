#include "agent/linux/announce.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "agent/agent.h"
#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/environment.h"
#include "agent/mailbox.h"
#include "agent/unwind/rule_cache.h"

enum {
    MODULES_MAX = 4096
};
enum {
    VACANT,
    BEING_FILLED
};

static struct known_module {
    _Atomic uint64_t fingerprint; /* or one of the two values above */
    const struct link_map *object;
    uintptr_t start;
    uint64_t file_stamp;
} known[MODULES_MAX];
static _Atomic size_t known_count;
static _Atomic bool has_overflowed;
static _Atomic uintptr_t received_ids[32]; /* the first word of each build id */

static struct lp_range own_code;

/* The program's file, a NUL, and what was passed to exec. They are kept, since a child may have neither /proc nor the
 * same directory. */
static char program_paths[2 * LP_PATH_ROOM + 1];
static size_t program_paths_size;

/* A library loaded after another was unloaded often gets the same addresses, and even the same link map. */
static uint64_t fingerprint_of(const struct lp_module *module) {
    uint64_t hash = lp_mix(lp_mix(lp_mix(1, (uintptr_t)module->object), module->range.start), module->range.end);
    struct lp_range id = lp_module_build_id(module);
    if (id.end - id.start >= sizeof(uintptr_t))
        return lp_mix(hash, lp_word_at(id.start)) | 2;
    for (const char *at = module->object->l_name; *at; at++)
        hash = lp_mix(hash, (uint8_t)*at);
    return hash | 2;
}

static bool is_known(uint64_t fingerprint) {
    for (size_t i = 0, count = known_count; i < count; i++)
        if (known[i].fingerprint == fingerprint)
            return true;
    return false;
}

static void remember(const struct lp_module *module, uint64_t fingerprint, uint64_t file_stamp) {
    for (size_t i = 0; i < MODULES_MAX; i++) {
        uint64_t vacant = VACANT;
        if (known[i].fingerprint != VACANT ||
            !atomic_compare_exchange_strong(&known[i].fingerprint, &vacant, BEING_FILLED))
            continue;
        known[i].object = module->object;
        known[i].start = module->range.start;
        known[i].file_stamp = file_stamp;
        known[i].fingerprint = fingerprint;
        for (size_t count = known_count; count <= i && !atomic_compare_exchange_weak(&known_count, &count, i + 1);)
            continue;
        return;
    }
    has_overflowed = true;
}

static bool retire(struct known_module *module, uint64_t fingerprint, struct lp_ring *ring) {
    uintptr_t start = module->start;
    if (!atomic_compare_exchange_strong(&module->fingerprint, &fingerprint, VACANT))
        return false;
    struct lp_unload_record *unload = ring ? lp_ring_begin(ring, LP_RECORD_UNLOAD, sizeof *unload, 0) : NULL;
    if (unload) {
        unload->start = start;
        lp_ring_end(ring, &unload->record);
    }
    return true;
}

static bool is_still_loaded(const struct known_module *module) {
    struct dl_find_object found;
    return _dl_find_object((void *)module->start, &found) == 0 && found.dlfo_link_map == module->object;
}

/* Retires what is no longer loaded, and what `newcomer` has replaced if that is not NULL. */
static bool retire_stale(const struct lp_module *newcomer, uint64_t its_fingerprint, struct lp_ring *ring) {
    bool any = false;
    for (size_t i = 0, count = known_count; i < count; i++) {
        uint64_t fingerprint = known[i].fingerprint;
        if (fingerprint <= BEING_FILLED || fingerprint == its_fingerprint)
            continue;
        if ((newcomer && known[i].object == newcomer->object) || !is_still_loaded(&known[i]))
            any |= retire(&known[i], fingerprint, ring);
    }
    return any;
}

void lp_modules_retire_unloaded(struct lp_ring *ring) {
    if (retire_stale(NULL, VACANT, ring) || has_overflowed)
        lp_forget_code();
}

static uint32_t flags_of(const struct lp_module *module) {
    if (module->object->l_ld == _DYNAMIC)
        return LP_MODULE_AGENT;
    /* Only the vDSO's name is not a path. */
    const char *name = module->object->l_name;
    return strncmp(name, "linux-", 6) == 0 && !strchr(name, '/') ? LP_MODULE_VDSO : 0;
}

static const char *path_of(const struct lp_module *module) {
    if (module->object->l_ld == _DYNAMIC) /* it may have been loaded from a copy that is gone */
        return lp_environment_agent_path();
    return module->object == lp_first_object() ? program_paths : module->object->l_name;
}

/* Taken as soon after loading as can be, so that the collector can tell if the file has been replaced since. */
static uint64_t file_stamp_of(const struct lp_module *module) {
    struct stat file = {0};
    if (lp_module_build_id(module).start || LP_CALL(newfstatat, AT_FDCWD, path_of(module), &file, 0) < 0)
        return 0;
    return lp_file_stamp(file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_mtim.tv_sec,
                         (uint64_t)file.st_mtim.tv_nsec);
}

uint64_t lp_module_identity(const struct lp_module *module) {
    struct lp_range id = lp_module_build_id(module);
    uint64_t hash = 1;
    for (uintptr_t at = id.start; at < id.end; at++)
        hash = lp_mix(hash, *(const uint8_t *)at);
    return id.start ? hash | 1 : file_stamp_of(module);
}

static bool send_record(const struct lp_module *module, uint64_t file_stamp, struct lp_ring *ring) {
    bool is_program = module->object == lp_first_object();
    struct lp_module_record *record =
        lp_ring_begin(ring, LP_RECORD_MODULE, sizeof *record + LP_PATH_ROOM, flags_of(module));
    if (!record)
        return false;
    record->start = module->range.start;
    record->end = module->range.end;
    record->bias = module->object->l_addr;

    struct lp_range id = lp_module_build_id(module);
    record->build_id_size = lp_least(id.end - id.start, sizeof record->build_id);
    if (id.start)
        memcpy(record->build_id, (const void *)id.start, record->build_id_size);

    record->file_stamp = file_stamp;
    struct lp_range tls = lp_module_segment(module, PT_TLS);
    record->tls_size = tls.end - tls.start;
    size_t size =
        is_program ? lp_least(program_paths_size, LP_PATH_ROOM) : lp_copy_full_path(record->path, path_of(module));
    if (is_program)
        memcpy(record->path, program_paths, size);
    record->record.size = (uint32_t)(sizeof *record + size);
    lp_ring_end(ring, &record->record);
    return true;
}

static bool send_and_remember(const struct lp_module *module, uint64_t fingerprint, struct lp_ring *ring) {
    uint64_t file_stamp = file_stamp_of(module);
    /* In this order: another thread that finds the module known will use it at a later time than the record's. */
    if (!send_record(module, file_stamp, ring))
        return false;
    remember(module, fingerprint, file_stamp);
    return true;
}

bool lp_module_announce(const struct lp_module *module, struct lp_ring *ring) {
    uint64_t fingerprint = fingerprint_of(module);
    if (is_known(fingerprint))
        return true;
    if (retire_stale(module, fingerprint, ring))
        lp_forget_code();
    if (!send_and_remember(module, fingerprint, ring))
        return false;
    lp_agent_ring_doorbell(); /* so that the file is opened before the program can delete it */
    return true;
}

static bool is_of_system(const char *path) {
    return strncmp(path, "/usr/", strlen("/usr/")) == 0 || strncmp(path, "/lib", strlen("/lib")) == 0;
}

/* Whether the collector has the file from an earlier loading, which from now on it is taken to have. */
static bool was_received(const struct lp_module *module) {
    struct lp_range id = lp_module_build_id(module);
    uintptr_t word = id.end - id.start >= sizeof word ? lp_word_at(id.start) : 0;
    return word && atomic_exchange(&received_ids[word % LP_COUNT(received_ids)], word) == word;
}

void lp_module_announce_loaded(const struct lp_module *module, struct lp_ring *ring) {
    bool is_new = !is_known(fingerprint_of(module));
    if (!lp_module_announce(module, ring) || !is_new || lp_agent.is_alone || is_of_system(path_of(module)) ||
        was_received(module))
        return;
    struct lp_record *request = lp_request_begin(LP_RECORD_RECEIPT_REQUEST, sizeof *request);
    if (request)
        lp_request_send(request);
}

static void find_program_paths(void) {
    const char *started = (const char *)getauxval(AT_EXECFN);
    /* A program started as an argument of the loader has no interpreter, and /proc names the loader. */
    long length = getauxval(AT_BASE) ? LP_CALL(readlinkat, AT_FDCWD, "/proc/self/exe", program_paths, LP_PATH_ROOM) : 0;
    size_t size = length > 0 ? (size_t)length : lp_copy_full_path(program_paths, started);
    program_paths[size++] = '\0';
    program_paths_size = size + lp_copy_full_path(program_paths + size, started);
}

void lp_modules_announce_all(struct lp_ring *ring) {
    if (known_count > 0) { /* to an earlier collector */
        memset(known, 0, known_count * sizeof *known);
        known_count = 0;
        memset(received_ids, 0, sizeof received_ids);
        lp_forget_code();
    }
    find_program_paths();
    struct lp_module module;
    for (const struct link_map *object = lp_first_object(); object; object = object->l_next) {
        if (!lp_module_at((uintptr_t)object->l_ld, &module))
            continue;
        send_and_remember(&module, fingerprint_of(&module), ring);
        if (flags_of(&module) == LP_MODULE_AGENT)
            own_code = module.range;
    }
}

void lp_modules_announce_again(struct lp_ring *ring) {
    lp_modules_retire_unloaded(NULL);
    struct lp_module module;
    for (size_t i = 0; i < known_count; i++)
        if (known[i].fingerprint > BEING_FILLED && lp_module_at(known[i].start, &module))
            send_record(&module, known[i].file_stamp, ring);
    if (has_overflowed)
        lp_forget_code();
}

bool lp_module_tables(uintptr_t pc, struct lp_ring *ring, struct lp_unwind_tables *ret) {
    struct lp_module module;
    if (!lp_module_at(pc, &module) || !lp_module_announce(&module, ring))
        return false;
    struct lp_range index = lp_module_segment(&module, PT_GNU_EH_FRAME);
    bool is_readable = index.end <= lp_module_segment_at(&module, index.start, PF_R).end;
    ret->code = lp_module_segment_at(&module, pc, PF_R | PF_X);
    ret->rest_is_go = lp_module_has_go(&module);
    ret->index = is_readable ? index : (struct lp_range){0};
    ret->entries = lp_module_segment_at(&module, lp_eh_frame_start(ret->index), PF_R);
    return true;
}

bool lp_is_agent_code(uintptr_t pc) {
    return lp_range_has(own_code, pc);
}
