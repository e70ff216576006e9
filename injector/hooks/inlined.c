#include "injector/hooks/inlined.h"

#include <string.h>

#include "base/text.h"
#include "injector/hooks/refusals.h"
#include "injector/hooks/tail_calls.h"
#include "symbolizer/demangle.h"
#include "symbolizer/machine_code.h"
#include "symbolizer/short_names.h"

typedef LP_VECTOR(const struct lp_hook_choice *) choice_list;

/* Of one module. */
struct search {
    const struct lp_planner *planner;
    const struct lp_planned_module *module;
    struct lp_inlined_copies *copies;
    choice_list wide_choices;
    struct lp_strings exact_names, hooked_names;
    struct lp_map hook_of_source_name; /* by the hash of a name that only DWARF has, that of its hook */
    struct lp_map choice_of_exact_name;
    struct lp_map choice_of_function; /* by the address of its name; NO_CHOICE if it has none */
    struct lp_map listed;
    struct lp_machine_code *code;
    bool has_sought_code;
    struct lp_tail_calls tail_calls;
};

static const struct lp_hook_choice NO_CHOICE;

/* The runtimes have large debug files, and their functions are called from other modules. */
static bool looks_into(const struct lp_hook_choice *choice, const struct lp_planned_module *module) {
    return choice->label && choice->glob && lp_choice_covers(choice, module->path, module->is_executable) &&
           (choice->module || !lp_module_is_runtime(lp_path_name(module->path)));
}

/* A list can name thousands of functions, so plain names are looked up and not tried one by one. */
static void add_choice(struct search *search, const struct lp_hook_choice *choice) {
    if (strpbrk(choice->glob, "*?\\")) {
        LP_VECTOR_PUSH(&search->wide_choices, choice);
        return;
    }
    char *readable = lp_readable_name(choice->name ? choice->name : choice->glob),
         *name = lp_name_without_tags(readable);
    lp_map_put_pointer(&search->choice_of_exact_name, lp_strings_intern(&search->exact_names, name), choice);
    free(name);
    free(readable);
}

static const struct lp_hook_choice *find_choice(const struct search *search, const char *function) {
    char *plain = lp_name_without_tags(function);
    const struct lp_hook_choice *found =
        lp_map_get_pointer(&search->choice_of_exact_name, lp_strings_find(&search->exact_names, plain));
    LP_VECTOR_EACH (choice, &search->wide_choices)
        if (!found && lp_glob_matches_name((*choice)->glob, function))
            found = *choice;
    free(plain);
    return found;
}

/* For a name that the binary lends, which keeps its address. */
static const struct lp_hook_choice *choice_of(struct search *search, const char *function) {
    const struct lp_hook_choice *choice = lp_map_get_pointer(&search->choice_of_function, (uintptr_t)function);
    if (!choice) {
        choice = find_choice(search, function);
        lp_map_put_pointer(&search->choice_of_function, (uintptr_t)function, choice ? choice : &NO_CHOICE);
    }
    return choice == &NO_CHOICE ? NULL : choice;
}

/* `source_name` may be NULL. */
static void add_copy(struct search *search, const char *function, const char *host, enum lp_inlining inlining,
                     const char *source_name) {
    struct lp_strings *names = &search->copies->names;
    uint32_t function_id = lp_strings_intern(names, function), host_id = lp_strings_intern(names, host);
    uint64_t key = lp_pair(function_id, host_id * LP_INLINING_COUNT + inlining);
    if (lp_map_get(&search->listed, key))
        return;
    lp_map_put(&search->listed, key, true);
    source_name = source_name ? lp_strings_get(names, lp_strings_intern(names, source_name)) : NULL;
    LP_VECTOR_PUSH(&search->copies->list, {.function = lp_strings_get(names, function_id),
                                           .path = search->module->path,
                                           .host = host ? lp_strings_get(names, host_id) : NULL,
                                           .inlining = inlining,
                                           .source_name = source_name});
}

/* NULL if it cannot be read. */
static struct lp_machine_code *code_of(struct search *search) {
    const struct lp_planned_module *module = search->module;
    if (!search->has_sought_code)
        lp_error_destroy(lp_machine_code_create(module->fd, module->path, search->planner->symbols, &search->code));
    search->has_sought_code = true;
    return search->code;
}

static enum lp_inlining inlining_of(struct search *search, const struct lp_inlined_call *call) {
    if (search->planner->symbols->no_inline || !code_of(search))
        return LP_INLINED_WITHOUT_FRAMES;
    lp_machine_code_read(search->code);
    search->tail_calls.code = search->code;
    return lp_has_allocating_tail_call(&search->tail_calls, (struct lp_range){call->start, call->end})
               ? LP_INLINED_WITH_TAIL_CALL
               : LP_INLINED_WITH_FRAMES;
}

/* The stacks will show such a copy under a name that the choice does not match. */
static void match_without_namespaces(struct search *search, const struct lp_inlined_call *call) {
    size_t length = strlen(call->function);
    LP_VECTOR_EACH (name, &search->hooked_names.texts) {
        size_t full_length = strlen(*name);
        if (full_length > length && (*name)[full_length - length - 1] == ':' &&
            strcmp(*name + full_length - length, call->function) == 0)
            add_copy(search, *name, call->host, LP_INLINED_WITHOUT_FRAMES, NULL);
    }
}

/* A zone may be named by its symbol, which has `unsigned long` where gcc's DWARF has `long unsigned int`. */
static const char *name_of_zone(const struct search *search, const char *source_name) {
    const char *name = lp_map_get_pointer(&search->hook_of_source_name, lp_text_hash(source_name));
    return name ? name : source_name;
}

static void take_call(void *context, const struct lp_inlined_call *call) {
    struct search *search = context;
    const char *function = name_of_zone(search, call->function), *host = name_of_zone(search, call->host);
    const struct lp_hook_choice *choice = choice_of(search, function);
    if (!choice && call->lacks_namespaces)
        match_without_namespaces(search, call);
    if (!choice)
        return;
    if (!lp_strings_find(&search->hooked_names, function) && choice_of(search, host) == choice)
        return;
    add_copy(search, function, host, inlining_of(search, call), function == call->function ? NULL : call->function);
}

/* Other modules cannot inline a library's function, and gcc takes one that is exported to be replaceable, unless it is
 * an inline function or a template. Their symbols are weak. */
static struct lp_map find_exports(struct search *search) {
    struct lp_map exports = {0};
    bool has_any = !search->module->is_executable && search->hooked_names.texts.count > 0;
    const struct lp_machine_code *code = has_any ? code_of(search) : NULL;
    for (size_t i = 0; code && !code->has_llvm && i < code->symbols.count; i++) {
        const struct lp_function_symbol *symbol = &code->symbols.items[i];
        if (!symbol->is_exported || (symbol->is_weak && lp_symbol_is_mangled(symbol->name)))
            continue;
        char *name = lp_readable_name(symbol->name);
        lp_map_put(&exports, lp_text_hash(name), true);
        free(name);
    }
    return exports;
}

static bool is_hooked(const struct search *search, const struct lp_planned_hook *hook) {
    bool is_chosen = false;
    for (const char *rest = hook->name; rest && !is_chosen;) {
        char *name = lp_take_folded_name(&rest);
        is_chosen = find_choice(search, name) != NULL;
        free(name);
    }
    return !hook->refusal && is_chosen;
}

/* Folded code has the DWARF of any one of its functions. */
static void note_source_name(struct search *search, struct lp_binary *binary, const struct lp_planned_hook *hook) {
    if (!lp_strings_find(&search->hooked_names, hook->name) || strstr(hook->name, LP_FOLDED_DIVIDER))
        return;
    const char *name = lp_binary_source_name(binary, hook->address);
    if (name && !lp_strings_find(&search->hooked_names, name))
        lp_map_put_pointer(&search->hook_of_source_name, lp_text_hash(name), hook->name);
}

static void search_binary(struct search *search, struct lp_binary *binary) {
    static const struct lp_hook_plan NO_HOOKS;
    const struct lp_hook_plan *plan = search->module->plan ? search->module->plan : &NO_HOOKS;
    for (size_t i = 0; i < plan->hook_count; i++)
        if (is_hooked(search, &plan->hooks[i]))
            lp_strings_intern(&search->hooked_names, plan->hooks[i].name);
    for (size_t i = 0; i < plan->hook_count; i++)
        note_source_name(search, binary, &plan->hooks[i]);
    bool is_whole = lp_binary_visit_inlined(binary, (struct lp_inlined_visitor){take_call, search});

    struct lp_map exports = find_exports(search);
    for (size_t i = 0; i < plan->hook_count; i++) {
        const struct lp_planned_hook *hook = &plan->hooks[i];
        if (lp_strings_find(&search->hooked_names, hook->name) && !lp_map_get(&exports, lp_text_hash(hook->name)) &&
            (!is_whole || lp_binary_lacks_debug_info(binary, hook->address)))
            add_copy(search, hook->name, NULL, LP_INLINING_UNKNOWN, NULL);
    }
    lp_map_deinit(&exports);
}

static void search_module(struct search *search) {
    const struct lp_planned_module *module = search->module;
    struct lp_binary *binary = NULL;
    if (module->fd >= 0 && search->wide_choices.count + search->exact_names.texts.count > 0)
        lp_error_destroy(lp_binary_create(module->fd, module->path, search->planner->symbols, &binary));
    if (binary)
        search_binary(search, binary);
    lp_binary_destroy(binary);
    lp_tail_calls_deinit(&search->tail_calls);
    lp_machine_code_destroy(search->code);
}

struct lp_inlined_copies lp_find_inlined_copies(const struct lp_planner *planner, const struct lp_hook_choice *choices,
                                                size_t count) {
    struct lp_inlined_copies copies = {0};
    LP_VECTOR_EACH (module, &planner->modules) {
        struct search search = {planner, module, &copies};
        for (size_t i = 0; i < count; i++)
            if (looks_into(&choices[i], module))
                add_choice(&search, &choices[i]);
        search_module(&search);
        LP_VECTOR_DEINIT(&search.wide_choices);
        lp_strings_deinit(&search.exact_names);
        lp_strings_deinit(&search.hooked_names);
        lp_map_deinit(&search.choice_of_exact_name);
        lp_map_deinit(&search.choice_of_function);
        lp_map_deinit(&search.hook_of_source_name);
        lp_map_deinit(&search.listed);
    }
    return copies;
}

void lp_inlined_copies_deinit(struct lp_inlined_copies *copies) {
    LP_VECTOR_DEINIT(&copies->list);
    lp_strings_deinit(&copies->names);
}
