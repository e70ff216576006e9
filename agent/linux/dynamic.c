#include "agent/linux/dynamic.h"

#include <sys/auxv.h>

#include "system_call.h"

/* musl's way to what glibc calls _r_debug. */
extern struct r_debug *_dl_debug_addr __attribute__((weak));

const struct link_map *lp_first_object(void) {
    return LP_LIKELY(&_r_debug) ? _r_debug.r_map : _dl_debug_addr->r_map;
}

const struct link_map *lp_own_object(void) {
    const struct link_map *object = lp_first_object();
    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    return object;
}

const Elf64_Dyn *lp_object_entry(const struct link_map *object, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

static uintptr_t dynamic_value(const struct link_map *object, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = lp_object_entry(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* The loader adds the bias to these addresses itself, except where the section is read-only. The comparison is signed,
 * since gVisor's vDSO is linked at a negative address, and a prelinked library can have a negative bias. */
static const void *dynamic_table(const struct link_map *object, Elf64_Sxword tag) {
    uintptr_t address = dynamic_value(object, tag);
    bool lacks_bias = address && (intptr_t)address < (intptr_t)object->l_addr;
    return (const void *)(lacks_bias ? address + object->l_addr : address);
}

const char *lp_object_soname(const struct link_map *object) {
    const char *names = dynamic_table(object, DT_STRTAB);
    return names ? names + dynamic_value(object, DT_SONAME) : "";
}

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool lp_object_needs(const struct link_map *object, const struct link_map *library) {
    const char *names = dynamic_table(object, DT_STRTAB);
    for (const Elf64_Dyn *entry = object->l_ld; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            lp_names_match(file_name(names + entry->d_un.d_val), file_name(library->l_name)))
            return true;
    return false;
}

struct search {
    const char *name, *names;
    const Elf64_Sym *symbols;
    const Elf64_Half *versions;
    bool wants_old;
};

static bool is_definition(const struct search *search, uint32_t index) {
    enum {
        OLD_VERSION = 0x8000
    };
    const Elf64_Sym *symbol = &search->symbols[index];
    bool is_old = search->versions && search->versions[index] & OLD_VERSION;
    return symbol->st_shndx != SHN_UNDEF && is_old == search->wants_old &&
           lp_names_match(search->names + symbol->st_name, search->name);
}

static uint32_t search_gnu_table(const struct search *search, const uint32_t *table) {
    uint32_t hash = 5381;
    for (const char *at = search->name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    uint32_t bucket_count = table[0], first_symbol = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + (size_t)filter_words * 2, *hashes = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t entry = hashes[index - first_symbol];
        if ((entry | 1) == (hash | 1) && is_definition(search, index))
            return index;
        if (entry & 1)
            break;
    }
    return 0;
}

static uint32_t search_old_table(const struct search *search, const uint32_t *table) {
    uint32_t hash = 0;
    for (const char *at = search->name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t bucket_count = table[0];
    const uint32_t *buckets = table + 2, *chain = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !is_definition(search, index))
        index = chain[index];
    return index;
}

static const Elf64_Sym *find_symbol(const struct link_map *object, const char *name, bool wants_old) {
    struct search search = {
        .name = name,
        .names = dynamic_table(object, DT_STRTAB),
        .symbols = dynamic_table(object, DT_SYMTAB),
        .versions = dynamic_table(object, DT_VERSYM),
        .wants_old = wants_old,
    };
    if (!search.names || !search.symbols)
        return NULL;
    const uint32_t *table = dynamic_table(object, DT_GNU_HASH);
    uint32_t index = 0;
    if (table)
        index = search_gnu_table(&search, table);
    else if ((table = dynamic_table(object, DT_HASH)))
        index = search_old_table(&search, table);
    return index ? &search.symbols[index] : NULL;
}

const Elf64_Sym *lp_object_symbol(const struct link_map *object, const char *name) {
    return find_symbol(object, name, false);
}

static void *find_function(const struct link_map *object, const char *name, bool wants_old) {
    const Elf64_Sym *symbol = object ? find_symbol(object, name, wants_old) : NULL;
    if (!symbol)
        return NULL;
    uintptr_t address = object->l_addr + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return (void *)address;
}

void *lp_object_function(const struct link_map *object, const char *name) {
    return find_function(object, name, false);
}

void *lp_object_old_function(const struct link_map *object, const char *name) {
    return find_function(object, name, true);
}

const struct link_map *lp_object_defining(const struct link_map *from, const char *name) {
    while (from && !find_symbol(from, name, false))
        from = from->l_next;
    return from;
}

const struct link_map *lp_libc_object(const struct link_map *from) {
    return lp_object_defining(from, &_r_debug ? "gnu_get_libc_version" : "_dl_debug_addr");
}

bool lp_agent_is_late(void) {
    return !lp_libc_object(lp_own_object());
}

const struct link_map *lp_allocator_ahead(void) {
    const struct link_map *first = lp_object_defining(lp_first_object(), "malloc");
    return first == lp_own_object() || (first != lp_first_object() && lp_agent_is_late()) ? NULL : first;
}

void lp_object_each_function(const struct link_map *object,
                             void (*visit)(const Elf64_Sym *, const char *name, void *context), void *context) {
    const char *names = dynamic_table(object, DT_STRTAB);
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    uint32_t count = ((const uint32_t *)dynamic_table(object, DT_HASH))[1];
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++)
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            visit(symbol, names + symbol->st_name, context);
}

const char *lp_import_version(const struct link_map *object, const struct lp_import *import) {
    const Elf64_Half *versions = dynamic_table(object, DT_VERSYM);
    const char *library = dynamic_table(object, DT_VERNEED);
    for (const Elf64_Verneed *need; versions && (need = (const void *)library);) {
        const char *at = library + need->vn_aux;
        for (size_t i = 0; i < need->vn_cnt; i++, at += ((const Elf64_Vernaux *)at)->vna_next)
            if (((const Elf64_Vernaux *)at)->vna_other == versions[import->symbol])
                return (const char *)dynamic_table(object, DT_STRTAB) + ((const Elf64_Vernaux *)at)->vna_name;
        library = need->vn_next ? library + need->vn_next : NULL;
    }
    return "";
}

void lp_object_each_import(const struct link_map *object, void (*visit)(const struct lp_import *, void *context),
                           void *context) {
    static const Elf64_Sxword tags[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const char *names = dynamic_table(object, DT_STRTAB);
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    for (size_t i = 0; i < LP_COUNT(tags) && names && symbols; i++) {
        const Elf64_Rela *relocations = dynamic_table(object, tags[i][0]);
        size_t count = relocations ? dynamic_value(object, tags[i][1]) / sizeof *relocations : 0;
        /* Most relocations are relative, and the linker puts those first. */
        for (size_t k = tags[i][0] == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0; k < count; k++) {
            uint64_t type = ELF64_R_TYPE(relocations[k].r_info);
            if (type != LP_RELOCATION_CALL && type != LP_RELOCATION_GOT && type != LP_RELOCATION_POINTER)
                continue;
            struct lp_import import = {
                .name = names + symbols[ELF64_R_SYM(relocations[k].r_info)].st_name,
                .slot = (uintptr_t *)(object->l_addr + relocations[k].r_offset),
                .symbol = (uint32_t)ELF64_R_SYM(relocations[k].r_info),
                .may_be_unbound = type == LP_RELOCATION_CALL,
            };
            visit(&import, context);
        }
    }
}
