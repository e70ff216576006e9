/* A choice is tried as a name before it is tried as a glob, so f<char*> does not choose f<char*, int> too. Each is
 * tried on the symbols first. DWARF spells some names otherwise, but it is slow to read, so it is asked only about the
 * symbols that resemble a choice which has found nothing. */
#include "injector/hooks/matching.h"

#include <ctype.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/demangle.h"
#include "symbolizer/openmp.h"
#include "symbolizer/short_names.h"

struct word {
    const char *start;
    size_t length;
};

struct function {
    const struct lp_function_symbol *symbol;
    char *name;
    struct word base; /* of a symbol that is not mangled: without its underscores and suffixes */
    char *source_name;
    bool has_sought_source_name, is_region;
};

struct attempt {
    struct lp_hook_choice *choice;
    bool has_matched;
    size_t next; /* the place of another with the same hash, plus one */
};

struct matcher {
    struct lp_machine_code *code;
    struct lp_match_taker taker;
    LP_VECTOR(struct function) functions;
    LP_VECTOR(struct attempt) attempts;
    struct lp_map first_attempt; /* by the hash of a name, its place plus one */
    bool has_short_names;
};

static struct word without_underscores(struct word word) {
    for (; word.length > 0 && word.start[0] == '_'; word.length--)
        word.start++;
    while (word.length > 0 && word.start[word.length - 1] == '_')
        word.length--;
    return word;
}

/* Backwards, since of aliases the best known comes last. */
static void list_functions(struct matcher *matcher) {
    for (size_t i = matcher->code->symbols.count; i-- > 0;) {
        const struct lp_function_symbol *symbol = &matcher->code->symbols.items[i];
        /* glibc has a second label for each function that it calls itself. */
        const char *label = symbol->name + (strncmp(symbol->name, "__GI_", strlen("__GI_")) ? 0 : strlen("__GI_"));
        struct word base = without_underscores((struct word){label, strcspn(label, ".@")});
        LP_VECTOR_PUSH(&matcher->functions, {symbol, lp_readable_name(symbol->name), base,
                                             .is_region = lp_region_of(symbol->name).kind != NULL});
    }
}

static const char *source_name_of(struct matcher *matcher, struct function *function) {
    if (!function->has_sought_source_name)
        function->source_name = lp_machine_code_source_name(matcher->code, function->symbol);
    function->has_sought_source_name = true;
    return function->source_name;
}

static void take(struct matcher *matcher, struct attempt *attempt, const struct function *function, const char *name) {
    struct lp_hook_choice *choice = attempt->choice;
    struct lp_function_symbol symbol = *function->symbol;
    bool counts_calls = choice->label && (choice->purpose.is_zone || choice->purpose.ends_frame);
    char *shared =
        counts_calls && !symbol.is_indirect ? lp_machine_code_folded_name(matcher->code, &symbol.address, name) : NULL;
    attempt->has_matched = true;
    matcher->taker.take(matcher->taker.context, choice, &symbol, shared ? shared : name);
    free(shared);
}

/* Takes `spelling`. */
static void look_up(struct matcher *matcher, char *spelling, const struct function *function, const char *name) {
    for (size_t at = lp_map_get(&matcher->first_attempt, lp_text_hash(spelling)); at;) {
        struct attempt *attempt = &matcher->attempts.items[at - 1];
        if (strcmp(attempt->choice->name, spelling) == 0)
            take(matcher, attempt, function, name);
        at = attempt->next;
    }
    free(spelling);
}

/* A zone that is chosen by its symbol has that as its name, unless it is mangled. The caller frees it. */
static char *name_by_symbol(const struct function *function) {
    const char *symbol = function->symbol->name;
    return lp_symbol_is_mangled(symbol) ? lp_strdup(function->name) : lp_memdup(symbol, lp_symbol_stem_length(symbol));
}

/* A list can name thousands of functions, so names are looked up and not tried one by one. */
static void match_names(struct matcher *matcher) {
    LP_VECTOR_EACH (function, &matcher->functions) {
        const char *name = function->name;
        look_up(matcher, lp_strdup(name), function, name);
        if (strchr(name, '['))
            look_up(matcher, lp_name_without_tags(name), function, name);
        if (matcher->has_short_names && strchr(name, '<'))
            look_up(matcher, lp_without_template_arguments(name), function, name);
        if (strcmp(name, function->symbol->name) == 0)
            continue;
        char *own = name_by_symbol(function);
        look_up(matcher, lp_strdup(function->symbol->name), function, own);
        free(own);
    }
}

static void match_glob(struct matcher *matcher, struct attempt *attempt) {
    const char *glob = attempt->choice->glob;
    LP_VECTOR_EACH (function, &matcher->functions) {
        const char *symbol = function->symbol->name;
        /* Otherwise a glob would find its letters in the types of a mangled name's parameters. */
        bool tries_symbol =
            lp_symbol_is_mangled(symbol) ? lp_symbol_is_mangled(glob) : function->is_region || strstr(symbol, "_MOD_");
        if (lp_glob_matches_name(glob, function->name)) {
            take(matcher, attempt, function, function->name);
        } else if (tries_symbol && lp_glob_matches(glob, symbol)) {
            char *name = name_by_symbol(function);
            take(matcher, attempt, function, name);
            free(name);
        }
    }
}

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter & 0x80;
}

/* What every spelling of a name has. */
struct outline {
    struct word first, last; /* words outside brackets; the second may be only a word's end */
    bool is_plain, is_wide, may_be_region;
};

static struct outline outline_of(const struct lp_hook_choice *choice) {
    const char *text = choice->glob;
    struct outline outline = {.is_plain = !strpbrk(text, ":<") && !(choice->name && lp_name_is_cut(choice->name)),
                              .is_wide = lp_choice_is_wide(choice)};
    outline.may_be_region = strstr(text, "omp_") || (outline.is_wide && lp_glob_matches("*}", text));
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += strchr("<({[", *at) ? 1 : strchr(">)}]", *at) ? -1 : 0;
        struct word word = {at};
        while (is_in_word(at[word.length]))
            word.length++;
        at += word.length > 0 ? word.length - 1 : 0;
        if (word.length > 0 && depth == 0) {
            outline.first = outline.first.start ? outline.first : word;
            outline.last = word;
            if (word.length == strlen("operator") && memcmp(word.start, "operator", word.length) == 0)
                break;
        }
    }
    return outline;
}

static bool has_word(const char *text, struct word word) {
    return word.length == 0 || memmem(text, strlen(text), word.start, word.length);
}

static bool ends_with(struct word text, struct word end) {
    return end.length > 0 && text.length >= end.length &&
           memcmp(text.start + text.length - end.length, end.start, end.length) == 0;
}

static bool may_have_other_name(const struct matcher *matcher, const struct outline *outline,
                                const struct function *function) {
    const struct lp_function_symbol *symbol = function->symbol;
    if (function->is_region)
        return outline->may_be_region;
    if (lp_symbol_is_mangled(function->name)) /* the demangler has failed */
        return !outline->is_plain;
    /* DWARF has the mangled name of all that other files can call. */
    if (lp_symbol_is_mangled(symbol->name))
        return symbol->is_local && !outline->is_plain && has_word(function->name, outline->first) &&
               (outline->is_wide || has_word(function->name, outline->last));
    if (matcher->code->has_fortran && (strcmp(symbol->name, "main") == 0 || strcmp(symbol->name, "MAIN__") == 0))
        return true;
    /* The source may have it in a namespace or in another function, or have another label for the assembler. */
    struct word last = without_underscores(outline->last);
    return ends_with(function->base, last) && (outline->is_wide || function->base.length == last.length);
}

static bool has_name(const struct lp_hook_choice *choice, const char *name) {
    char *shortened = lp_without_template_arguments(name);
    bool has_it = strcmp(choice->name, name) == 0 || strcmp(choice->name, shortened) == 0;
    free(shortened);
    return has_it;
}

static void match_source_names(struct matcher *matcher, struct attempt *attempt, bool as_glob) {
    const struct lp_hook_choice *choice = attempt->choice;
    struct outline outline = outline_of(choice);
    LP_VECTOR_EACH (function, &matcher->functions) {
        const char *name = may_have_other_name(matcher, &outline, function) ? source_name_of(matcher, function) : NULL;
        if (name && (as_glob ? lp_glob_matches_name(choice->glob, name) : has_name(choice, name)))
            take(matcher, attempt, function, name);
    }
}

/* A report may have cut such a name from within the first function to within the last. */
static void match_folded_names(struct matcher *matcher, struct attempt *attempt) {
    const char *glob = attempt->choice->glob;
    LP_VECTOR_EACH (function, &matcher->functions) {
        uint64_t address = function->symbol->address;
        char *name = strncmp(function->name, glob, LP_MIN(strcspn(glob, "*?"), strlen(function->name))) == 0
                         ? lp_machine_code_folded_name(matcher->code, &address, function->name)
                         : NULL;
        if (name && lp_glob_matches(glob, name))
            take(matcher, attempt, function, function->name);
        free(name);
    }
}

static void match_regions(struct matcher *matcher, struct attempt *attempt) {
    LP_VECTOR_EACH (function, &matcher->functions) {
        if (!function->is_region)
            continue;
        const char *name =
            lp_choice_matches(attempt->choice, function->name) ? function->name : source_name_of(matcher, function);
        if (name && lp_choice_matches(attempt->choice, name))
            take(matcher, attempt, function, name);
    }
}

static void match_otherwise(struct matcher *matcher, struct attempt *attempt, const char *module) {
    const struct lp_hook_choice *choice = attempt->choice;
    bool is_cut = choice->name && lp_name_is_cut(choice->name);
    if (choice->label && choice->name && !is_cut && !attempt->has_matched)
        match_source_names(matcher, attempt, false);
    /* X::operator* is the name of one function, but also the way to choose all the operators. */
    bool is_glob = strpbrk(choice->glob, "*?\\") && lp_choice_tries_glob_in(choice, module) &&
                   (!attempt->has_matched || lp_glob_matches("*\\*", choice->glob));
    if (is_glob)
        match_glob(matcher, attempt);
    if (is_glob && choice->label && (is_cut || !attempt->has_matched))
        match_source_names(matcher, attempt, true);
    if (is_cut)
        match_folded_names(matcher, attempt);
    if (choice->includes_regions)
        match_regions(matcher, attempt);
}

static void add_attempt(struct matcher *matcher, struct lp_hook_choice *choice) {
    LP_VECTOR_PUSH(&matcher->attempts, {choice});
    if (!choice->name)
        return;
    uint64_t hash = lp_text_hash(choice->name);
    matcher->attempts.items[matcher->attempts.count - 1].next = lp_map_get(&matcher->first_attempt, hash);
    lp_map_put(&matcher->first_attempt, hash, matcher->attempts.count);
    matcher->has_short_names |= strstr(choice->name, "<…>") != NULL;
}

void lp_match_symbols(const lp_choice_list *choices, struct lp_machine_code *code, const char *module,
                      struct lp_match_taker taker) {
    if (choices->count == 0)
        return;
    struct matcher matcher = {code, taker};
    list_functions(&matcher);
    LP_VECTOR_EACH (choice, choices)
        add_attempt(&matcher, *choice);
    if (matcher.first_attempt.count > 0)
        match_names(&matcher);
    LP_VECTOR_EACH (attempt, &matcher.attempts)
        match_otherwise(&matcher, attempt, module);
    LP_VECTOR_EACH (function, &matcher.functions) {
        free(function->name);
        free(function->source_name);
    }
    LP_VECTOR_DEINIT(&matcher.functions);
    LP_VECTOR_DEINIT(&matcher.attempts);
    lp_map_deinit(&matcher.first_attempt);
}
