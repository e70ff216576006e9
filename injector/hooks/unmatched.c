/* Why a choice matched nothing, and what the user may have meant. */
#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "injector/hooks/inlined.h"
#include "injector/hooks/refusals.h"
#include "symbolizer/demangle.h"
#include "symbolizer/machine_code.h"

enum {
    NAMES_SUGGESTED = 3,
    MODULES_SEARCHED = 32
};

struct inquiry {
    const struct lp_planner *planner;
    const struct lp_hook_choice *choice;
    char *letters; /* of the glob, without its wildcards */
    struct near_name {
        char *name;
        size_t distance;
    } nearest[NAMES_SUGGESTED];
    char *inlined;
    char *address;                  /* of a function that has the name only in DWARF, as MODULE+0x1a20 */
    const char *stripped, *runtime; /* paths of modules that lack names, and that would have matched if named */
    const char *refusal;            /* of the function in the runtime */
};

static char *letters_of(const char *glob) {
    char *letters = lp_strdup(glob), *out = letters;
    for (; *glob; glob++)
        if (!strchr("*?\\", *glob))
            *out++ = *glob;
    *out = '\0';
    return letters;
}

/* Whether the letters are the name without its namespaces and its template's arguments. */
static bool is_short_for(const char *letters, const char *name) {
    for (const char *at = name; *letters && (at = strstr(at, letters)); at++)
        if ((at == name || at[-1] == ':') && strchr("<[", at[strlen(letters)]))
            return true;
    return false;
}

/* SIZE_MAX if it is not near at all. */
static size_t distance_to(const struct inquiry *inquiry, const char *name) {
    size_t length = strlen(inquiry->letters), most = length / 4 + 1;
    if (is_short_for(inquiry->letters, name))
        return 0;
    if (length >= 3 && strcasestr(name, inquiry->letters))
        return (strlen(name) - length) / 8 + 1;
    char *compared = lp_memdup(name, lp_choice_is_wide(inquiry->choice) ? strnlen(name, length) : strlen(name));
    size_t distance = strlen(compared) > length + most ? SIZE_MAX : lp_text_distance(inquiry->letters, compared);
    free(compared);
    return distance <= most && distance < length ? distance : SIZE_MAX;
}

/* Takes `name`. */
static void consider(struct inquiry *inquiry, char *name) {
    struct near_name candidate = {name, distance_to(inquiry, name)};
    for (struct near_name *near = inquiry->nearest;
         near < inquiry->nearest + NAMES_SUGGESTED && candidate.name && candidate.distance != SIZE_MAX; near++) {
        if (near->name && strcmp(near->name, candidate.name) == 0)
            break;
        if (!near->name || candidate.distance < near->distance) {
            struct near_name displaced = *near;
            *near = candidate;
            candidate = displaced;
        }
    }
    free(candidate.name);
}

static void look_for_inlined(struct inquiry *inquiry) {
    struct lp_inlined_copies copies = lp_find_inlined_copies(inquiry->planner, inquiry->choice, 1);
    /* Reports show what was inlined within the runtimes too, which are searched only if they are named. */
    struct lp_hook_choice anywhere = *inquiry->choice;
    anywhere.module = "*";
    if (copies.list.count == 0 && !inquiry->choice->module && inquiry->choice->name) {
        lp_inlined_copies_deinit(&copies);
        copies = lp_find_inlined_copies(inquiry->planner, &anywhere, 1);
    }
    if (copies.list.count > 0)
        inquiry->inlined = lp_strdup(copies.list.items[0].function);
    lp_inlined_copies_deinit(&copies);
}

/* Its symbol may have been discarded, or be an unrelated label. */
static void look_in_dwarf(struct inquiry *inquiry, const struct lp_planned_module *module,
                          struct lp_machine_code *code) {
    struct lp_binary *binary = NULL;
    lp_error_destroy(lp_binary_create(module->fd, module->path, inquiry->planner->symbols, &binary));
    if (binary && lp_binary_survey(binary).has_lines)
        lp_machine_code_read(code);
    for (size_t i = 0; binary && !inquiry->address && i < code->functions.list.count; i++) {
        uint64_t start = code->functions.list.items[i].start;
        struct lp_symbols found = lp_binary_symbolize(binary, start);
        const struct lp_symbol *function = &found.items[found.count - 1];
        if (function->file && lp_choice_matches(inquiry->choice, function->function))
            inquiry->address = lp_format("%s+0x%" PRIx64, lp_path_name(module->path), start);
    }
    lp_binary_destroy(binary);
}

static void look_into(struct inquiry *inquiry, const struct lp_planned_module *module) {
    const struct lp_hook_choice *choice = inquiry->choice;
    bool is_covered = lp_choice_covers(choice, module->path, module->is_executable);
    bool is_runtime = !choice->module && lp_module_is_runtime(lp_path_name(module->path));
    struct lp_machine_code *code = NULL;
    if (is_covered || is_runtime)
        lp_error_destroy(lp_machine_code_create(module->fd, module->path, inquiry->planner->symbols, &code));
    if (!code)
        return;
    LP_VECTOR_EACH (symbol, &code->symbols) {
        if (!is_covered && strcmp(choice->glob, "*") != 0 && lp_glob_matches(choice->glob, symbol->name)) {
            inquiry->runtime = module->path;
            inquiry->refusal = lp_refusal_by_name(symbol->name, lp_path_name(module->path));
        }
        if (is_covered && !lp_name_is_no_entry(symbol->name) && (!is_runtime || symbol->is_exported))
            consider(inquiry, lp_readable_name(symbol->name));
    }
    if (is_covered && !code->has_all_names && !inquiry->stripped && (choice->module || module->is_executable))
        inquiry->stripped = module->path;
    if (is_covered && !is_runtime && choice->name && !inquiry->address)
        look_in_dwarf(inquiry, module, code);
    lp_machine_code_destroy(code);
}

/* Takes `text`. */
static void say(struct lp_buffer *message, char *text) {
    lp_buffer_put_text(message, text);
    free(text);
}

static void tell_findings(const struct inquiry *inquiry, struct lp_buffer *message) {
    bool is_refused = inquiry->refusal && inquiry->choice->name;
    if (is_refused)
        say(message, lp_format(" that can be hooked; it %s", inquiry->refusal));
    else if (inquiry->address)
        say(message, lp_format("; it has no symbol of that name, so choose it as %s", inquiry->address));
    else if (inquiry->inlined)
        say(message, lp_format("; %s was inlined everywhere, so it has no entry to hook", inquiry->inlined));
    if (inquiry->runtime && !is_refused)
        say(message, lp_format("; to look into the runtime, name it: '%s:%s'", lp_path_name(inquiry->runtime),
                               inquiry->choice->glob));
    for (size_t i = 0; i < NAMES_SUGGESTED && inquiry->nearest[i].name; i++)
        say(message, lp_format("%s%s", i == 0 ? "; the nearest names are " : ", ", inquiry->nearest[i].name));
    if (inquiry->stripped)
        say(message, lp_format("; %s lacks symbols, so install its debug file or hook by address",
                               lp_path_name(inquiry->stripped)));
}

/* For what reports show beside the functions in files; or NULL. */
static const char *reason_by_name(const struct lp_hook_choice *choice) {
    static const char *const markers[] = {"[truncated]", "[kernel]", "[unsampled]", "[limpet]", NULL};
    static const char *const in_vdso[] = {"[vdso]", "__vdso_*", "__kernel_*", NULL};
    const char *name = choice->glob ? choice->glob : choice->module ? choice->module : "";
    if (lp_glob_matches_any(markers, name))
        return "that is no function, but limpet's label for what has no stack";
    if (lp_glob_matches_any(in_vdso, name))
        return "the vDSO belongs to the kernel, and cannot be hooked";
    return strcmp(name, "[generated code]") == 0 ? LP_GENERATED_CODE_REASON : NULL;
}

char *lp_planner_explain(const struct lp_planner *planner, const struct lp_hook_choice *choice, bool is_thorough) {
    const char *reason = reason_by_name(choice);
    if (reason)
        return lp_format("%s matches nothing: %s", choice->label, reason);
    if (!choice->has_met_module && choice->module)
        return lp_format("%s matches nothing: no program or library named %s was loaded", choice->label,
                         choice->module);
    struct lp_buffer message = {0};
    say(&message, lp_format("%s matches no function", choice->label));
    if (!is_thorough || !choice->glob)
        return lp_buffer_take_text(&message);
    struct inquiry inquiry = {planner, choice, letters_of(choice->glob)};
    for (size_t i = 0; i < LP_MIN(planner->modules.count, choice->module ? SIZE_MAX : MODULES_SEARCHED); i++)
        look_into(&inquiry, &planner->modules.items[i]);
    look_for_inlined(&inquiry);
    tell_findings(&inquiry, &message);
    for (size_t i = 0; i < NAMES_SUGGESTED; i++)
        free(inquiry.nearest[i].name);
    free(inquiry.address);
    free(inquiry.inlined);
    free(inquiry.letters);
    return lp_buffer_take_text(&message);
}
