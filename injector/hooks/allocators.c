#include "injector/hooks/allocators.h"

#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/text.h"
#include "injector/hooks/patcher.h"
#include "injector/hooks/refusals.h"
#include "symbolizer/demangle.h"

/* For the table's lists of names. */
#define EACH_WORD(word, list) for (const char *word = (list); word; word = next_word(word))

static int word_length(const char *word) {
    return (int)strcspn(word, " ");
}

static const char *next_word(const char *word) {
    const char *space = strchr(word, ' ');
    return space ? space + 1 : NULL;
}

static bool matches_any(const char *globs, const char *name) {
    bool matches = false;
    EACH_WORD (word, globs) {
        char glob[64] = {0};
        memcpy(glob, word, LP_MIN((size_t)word_length(word), sizeof glob - 1));
        matches = matches || lp_glob_matches(glob, name);
    }
    return matches;
}

/* The length of the prefix behind which `name` marks the allocator, or -1. */
static int marked_prefix(const struct lp_known_allocator *known, const char *name) {
    int length = (int)lp_symbol_stem_length(name), longest = 0;
    EACH_WORD (prefix, known->prefixes) {
        int skipped = word_length(prefix);
        if (strncmp(name, prefix, (size_t)skipped) != 0)
            continue;
        EACH_WORD (marker, known->markers)
            if (word_length(marker) == length - skipped &&
                strncmp(name + skipped, marker, (size_t)word_length(marker)) == 0)
                return skipped;
    }
    EACH_WORD (marker, known->rare_markers) {
        int size = word_length(marker);
        if (size > longest && size <= length && strncmp(name + length - size, marker, (size_t)size) == 0)
            longest = size;
    }
    return longest ? length - longest : -1;
}

/* This passes over most names of a large binary at once. */
static bool could_be_marker(const char *name) {
    return !(name[0] == '_' && (name[1] == 'Z' || name[1] == 'R')) && strstr(name, "alloc");
}

static bool is_marker(const char *name) {
    if (!could_be_marker(name))
        return false;
    for (const struct lp_known_allocator *known = lp_known_allocators; known->name; known++)
        if (marked_prefix(known, name) >= 0)
            return true;
    return false;
}

static bool is_marker_or_malloc(const char *name) {
    return strcmp(name, "malloc") == 0 || is_marker(name);
}

bool lp_module_may_have_allocator(const struct lp_hook_request *request) {
    if (request->fd < 0 || request->flags & LP_PLAN_SPARES_HEAP)
        return false;
    return request->flags & LP_PLAN_DEFINES_MALLOC ||
           lp_file_has_function(request->fd, request->flags & LP_PLAN_IS_EXECUTABLE ? is_marker_or_malloc : is_marker);
}

struct search {
    struct lp_module_allocators *found;
    struct lp_hook_targets *targets;
    struct lp_machine_code *code;
    struct lp_map symbol_of_name; /* by the hash of a name without its clone suffix; altered clones are left out */
    struct lp_map listed;         /* the same hashes, of all that the table has for the allocators that were found */
};

static uint64_t hash_of_stem(const char *name) {
    return XXH3_64bits(name, lp_symbol_stem_length(name));
}

static bool is_part(const char *name) {
    return strchr(name, '.') && (lp_name_is_no_entry(name) || lp_is_altered_clone(name));
}

static void index_symbols(struct search *search) {
    LP_VECTOR_EACH (symbol, &search->code->symbols) {
        if (symbol->is_indirect || is_part(symbol->name))
            continue;
        uint64_t hash = hash_of_stem(symbol->name);
        const struct lp_function_symbol *other = lp_map_get_pointer(&search->symbol_of_name, hash);
        if (!other || (!other->is_exported && (symbol->is_exported || !symbol->is_local)))
            lp_map_put_pointer(&search->symbol_of_name, hash, symbol);
    }
}

/* `form` and `word` are words of lists. */
static uint64_t hash_of_parts(const char *prefix, const char *form, const char *word) {
    char *name = lp_format("%s%.*s%.*s", prefix, word_length(form), form, word_length(word), word);
    uint64_t hash = hash_of_stem(name);
    free(name);
    return hash;
}

static const struct lp_function_symbol *symbol_named(const struct search *search, const char *prefix,
                                                     const char *word) {
    return lp_map_get_pointer(&search->symbol_of_name, hash_of_parts(prefix, "", word));
}

static bool defines_any(const struct search *search, const char *prefix, const char *names) {
    EACH_WORD (word, names)
        if (symbol_named(search, prefix, word))
            return true;
    return false;
}

static bool is_new_allocator(const struct search *search, const struct lp_known_allocator *known, const char *prefix) {
    LP_VECTOR_EACH (other, &search->found->list)
        if (other->known == known && strcmp(other->prefix, prefix) == 0)
            return false;
    bool can_free = false;
    for (const struct lp_allocator_functions *row = known->functions; row->names; row++)
        can_free |= row->role.action == LP_HEAP_FREES && defines_any(search, prefix, row->names);
    return can_free && defines_any(search, prefix, known->markers) && !defines_any(search, "", known->obsolete_with);
}

static void find_prefixes(const struct search *search, const char *name) {
    for (const struct lp_known_allocator *known = lp_known_allocators; known->name; known++) {
        int length = marked_prefix(known, name);
        char *prefix = length >= 0 ? lp_memdup(name, (size_t)length) : NULL;
        if (prefix && search->found->list.count + LP_FIRST_NAMED_ALLOCATOR < LP_MODULE_ALLOCATORS_MAX &&
            is_new_allocator(search, known, prefix))
            LP_VECTOR_PUSH(&search->found->list, {known, prefix});
        else
            free(prefix);
    }
}

/* Of aliases, the first keeps its role. */
static void add_target(const struct search *search, const struct lp_function_symbol *symbol, struct lp_heap_role role) {
    char *name = lp_readable_name(symbol->name);
    struct lp_hook_target *target = lp_target_at(search->targets, symbol->address, name);
    free(name);
    if (!target->hook.purpose.heap.action)
        target->hook.purpose.heap = role;
    target->is_exported |= symbol->is_exported;
    target->is_local |= symbol->is_local;
}

static void add_function(struct search *search, uint64_t hash, struct lp_heap_role role) {
    const struct lp_function_symbol *symbol = lp_map_get_pointer(&search->symbol_of_name, hash);
    lp_map_put(&search->listed, hash, true);
    if (symbol && role.action)
        add_target(search, symbol, role);
}

static struct lp_heap_role with_arena_first(struct lp_heap_role role) {
    if (role.pointer)
        role.pointer++;
    if (role.size)
        role.size++;
    if (role.count)
        role.count++;
    role.arena = 1;
    return role;
}

static struct lp_heap_role role_in(const struct search *search, const struct lp_found_allocator *allocator,
                                   struct lp_heap_role role) {
    size_t number = (size_t)(allocator - search->found->list.items) + LP_FIRST_NAMED_ALLOCATOR;
    role.arena_style = allocator->known->arena_style;
    role.allocator = number % LP_MODULE_ALLOCATORS_MAX;
    return role;
}

static void add_functions(struct search *search, const struct lp_found_allocator *allocator, const char *prefix,
                          const struct lp_allocator_functions *rows) {
    for (const struct lp_allocator_functions *row = rows; row && row->names; row++) {
        struct lp_heap_role role = role_in(search, allocator, row->role);
        EACH_WORD (word, row->names) {
            add_function(search, hash_of_parts(prefix, "", word), role);
            EACH_WORD (form, row->has_arena_forms ? allocator->known->arena_forms : NULL)
                add_function(search, hash_of_parts(prefix, form, word), with_arena_first(role));
        }
    }
}

/* Beside a malloc that is linked under another name, only C++'s operators are likely to be the allocator's. A static
 * function may mean anything by a standard name. */
static void add_standard_functions(struct search *search, const struct lp_known_allocator *provider) {
    const struct lp_function_symbol *malloc_symbol = symbol_named(search, "", "malloc");
    for (const struct lp_allocator_functions *row = lp_standard_allocator.functions; row->names; row++) {
        struct lp_heap_role role = row->role;
        if (malloc_symbol)
            role.arena_style = provider->arena_style;
        EACH_WORD (word, row->names) {
            const struct lp_function_symbol *symbol = symbol_named(search, "", word);
            bool is_operator = strncmp(word, "_Z", 2) == 0;
            role.allocator = is_operator ? LP_OPERATORS_ALLOCATOR : LP_MALLOC_ALLOCATOR;
            if (symbol && (is_operator || (malloc_symbol && (!symbol->is_local || malloc_symbol->is_local))))
                add_function(search, hash_of_parts("", "", word), role);
        }
    }
    search->found->defines_malloc = malloc_symbol;
}

static struct lp_heap_role role_at(const struct search *search, uint64_t address) {
    uint64_t place = lp_map_get(&search->targets->place_of_address, address);
    return place ? search->targets->list.items[place - 1].hook.purpose.heap : (struct lp_heap_role){0};
}

/* A later release may export more than the table has. */
static void add_unknown_functions(const struct search *search, const char *prefix) {
    size_t length = strlen(prefix);
    LP_VECTOR_EACH (symbol, &search->code->symbols)
        if (symbol->is_exported && !symbol->is_indirect && symbol->name[0] != '_' &&
            strncmp(symbol->name, prefix, length) == 0 && !lp_map_get(&search->listed, hash_of_stem(symbol->name)) &&
            matches_any("*alloc* *free* *dup* *new* *delete*", symbol->name + length))
            add_target(search, symbol, (struct lp_heap_role){LP_HEAP_UNKNOWN});
}

static bool is_clone_of_listed(const struct search *search, const char *name) {
    return is_part(name) && lp_map_get(&search->listed, hash_of_stem(name));
}

/* Adds the mappers, and returns the functions that only the allocator itself should call, by address. */
static struct lp_map find_internals(const struct search *search, const struct lp_known_allocator *known) {
    struct lp_map slow_paths = {0};
    LP_VECTOR_EACH (symbol, &search->code->symbols) {
        if (!matches_any(known->internals, symbol->name) || lp_name_is_no_entry(symbol->name))
            continue;
        char *stem = lp_memdup(symbol->name, lp_symbol_stem_length(symbol->name));
        if (matches_any(known->mappers, stem))
            add_target(search, symbol, (struct lp_heap_role){LP_HEAP_MAPS});
        if (matches_any(known->slow_paths, stem) || is_clone_of_listed(search, symbol->name))
            lp_map_put_pointer(&slow_paths, symbol->address, symbol);
        free(stem);
    }
    return slow_paths;
}

static bool has_outside_caller(const struct search *search, const struct lp_known_allocator *known,
                               const struct lp_map *slow_paths) {
    lp_machine_code_read(search->code);
    lp_address_list calls = lp_calls_of(search->code, slow_paths);
    bool has_one = false;
    LP_VECTOR_EACH (call, &calls) {
        const struct lp_range *function = lp_ranges_find(&search->code->functions, *call);
        const char *name = lp_machine_code_name(search->code, *call);
        has_one |= name && function && !role_at(search, function->start).action &&
                   !matches_any(known->internals, name) && !lp_map_get(&search->listed, hash_of_stem(name));
    }
    LP_VECTOR_DEINIT(&calls);
    return has_one;
}

static bool is_needed(struct lp_heap_role role) {
    return role.action && role.action != LP_HEAP_TELLS_SIZE && role.action != LP_HEAP_MAPS &&
           role.action != LP_HEAP_UNKNOWN;
}

static void give_up(struct lp_module_allocators *allocators, struct lp_hook_targets *targets) {
    allocators->is_given_up = true;
    LP_VECTOR_EACH (target, &targets->list) {
        struct lp_heap_role *role = &target->hook.purpose.heap;
        bool is_sign_of_use = role->size || role->action == LP_HEAP_FREES || role->action == LP_HEAP_UNKNOWN;
        *role = (struct lp_heap_role){is_sign_of_use ? LP_HEAP_UNKNOWN : LP_HEAP_NONE};
    }
}

/* gcc splits off all but the test for NULL, and inlines that. The rest keeps the order of its arguments. */
static void add_parts_of_frees(const struct search *search) {
    LP_VECTOR_EACH (part, &search->code->symbols) {
        const char *suffix = strstr(part->name, ".part.");
        if (!suffix || strstr(part->name, ".isra") || strstr(part->name, ".constprop") ||
            lp_name_is_no_entry(part->name))
            continue;
        const struct lp_function_symbol *whole = lp_map_get_pointer(&search->symbol_of_name, hash_of_stem(part->name));
        struct lp_heap_role role = whole ? role_at(search, whole->address) : (struct lp_heap_role){0};
        if (role.action == LP_HEAP_FREES && role.pointer == 1)
            add_target(search, part, role);
    }
}

/* A library's exported functions can be overridden, so compilers do not inline them. Elsewhere link-time optimisation
 * may have, which shows as calls of the slow paths from outside. Those paths then report the calls that were missed. */
static void look_for_inlining(struct search *search, const struct lp_found_allocator *allocator, bool is_executable) {
    const struct lp_known_allocator *known = allocator->known;
    struct lp_map slow_paths = find_internals(search, known);
    bool is_shared = false;
    EACH_WORD (marker, is_executable ? NULL : known->markers) {
        const struct lp_function_symbol *symbol = symbol_named(search, allocator->prefix, marker);
        is_shared |= symbol && symbol->is_exported;
    }
    search->found->is_linked_in |= !is_shared;
    bool is_stripped = known->slow_paths && slow_paths.count == 0 && !is_shared;
    bool is_inlined = !search->found->is_library && slow_paths.count && has_outside_caller(search, known, &slow_paths);
    if (is_inlined || is_stripped) {
        search->found->may_be_inlined = true;
        add_functions(search, allocator, "", defines_any(search, "", known->wrapper_marker) ? known->wrappers : NULL);
        add_parts_of_frees(search);
        LP_MAP_EACH (entry, &slow_paths)
            add_target(search, lp_map_get_pointer(&slow_paths, entry->key), (struct lp_heap_role){LP_HEAP_UNKNOWN});
    }
    lp_map_deinit(&slow_paths);
}

void lp_allocators_find(struct lp_module_allocators *ret, struct lp_hook_targets *targets, struct lp_machine_code *code,
                        const struct lp_hook_request *request) {
    *ret = (struct lp_module_allocators){0};
    struct search search = {ret, targets, code};
    bool is_executable = request->flags & LP_PLAN_IS_EXECUTABLE;
    index_symbols(&search);
    LP_VECTOR_EACH (symbol, &code->symbols)
        if (could_be_marker(symbol->name))
            find_prefixes(&search, symbol->name);

    const struct lp_known_allocator *provider = NULL;
    LP_VECTOR_EACH (allocator, &ret->list) {
        add_functions(&search, allocator, allocator->prefix, allocator->known->functions);
        ret->is_library |= !is_executable && matches_any(allocator->known->libraries, lp_path_name(request->path));
        provider = !provider && allocator->known->can_replace_malloc ? allocator->known : provider;
    }
    if (!provider && (is_executable || request->flags & LP_PLAN_DEFINES_MALLOC) &&
        symbol_named(&search, "", "malloc")) {
        provider = &lp_standard_allocator;
        LP_VECTOR_PUSH(&ret->list, {provider, lp_strdup("")});
        ret->may_be_inlined = true;
    }
    if (provider)
        add_standard_functions(&search, provider);

    LP_VECTOR_EACH (allocator, &ret->list) {
        if (ret->is_library)
            add_unknown_functions(&search, allocator->prefix);
        look_for_inlining(&search, allocator, is_executable);
    }
    LP_VECTOR_EACH (target, &targets->list)
        target->hook.purpose.heap.may_be_inlined = ret->may_be_inlined;
    lp_map_deinit(&search.symbol_of_name);
    lp_map_deinit(&search.listed);
}

bool lp_allocators_reconsider(struct lp_module_allocators *allocators, struct lp_hook_targets *targets) {
    bool is_whole = true;
    LP_VECTOR_EACH (target, &targets->list) {
        struct lp_hook_purpose *purpose = &target->hook.purpose;
        if (!target->hook.refusal || !purpose->heap.action)
            continue;
        is_whole &= !is_needed(purpose->heap);
        target->hook.is_optional = !is_needed(purpose->heap) && !lp_is_recorded_as_call(purpose);
    }
    if (!is_whole)
        give_up(allocators, targets);
    return !is_whole;
}

void lp_allocators_describe(const struct lp_module_allocators *allocators, struct lp_hook_plan *plan) {
    plan->has_allocator = allocators->list.count > 0;
    if (!plan->has_allocator || !plan->bundle || allocators->is_given_up)
        return;
    LP_VECTOR_EACH (allocator, &allocators->list)
        plan->allocators[plan->allocator_count++] = allocator->known->name;
    plan->covers_malloc = allocators->defines_malloc;
    plan->is_allocator_library = allocators->is_library;
    plan->is_linked_in = allocators->is_linked_in;
    ((struct lp_bundle *)plan->bundle)->flags |= (plan->covers_malloc ? LP_BUNDLE_COVERS_MALLOC : 0) |
                                                 (allocators->is_library ? LP_BUNDLE_IS_ALLOCATOR_LIBRARY : 0);
}

void lp_allocators_deinit(struct lp_module_allocators *allocators) {
    LP_VECTOR_EACH (allocator, &allocators->list)
        free(allocator->prefix);
    LP_VECTOR_DEINIT(&allocators->list);
}
