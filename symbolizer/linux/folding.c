#include "symbolizer/linux/folding.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/cpu.h"
#include "symbolizer/data_flow.h"
#include "symbolizer/demangle.h"
#include "symbolizer/short_names.h"

enum {
    LONGEST_JUMP = 9, /* with a landing pad for indirect branches before it */
    MOST_LISTED = 3
};

struct lp_jump {
    uint64_t target;
    const struct lp_elf_symbol *symbol;
};

typedef LP_VECTOR(const struct lp_elf_symbol *) symbol_list;

struct name_list {
    LP_VECTOR(const char *) sorted;
};

void lp_folding_deinit(struct lp_folding *folding) {
    LP_MAP_EACH (entry, &folding->names_of_address) {
        struct name_list *names = lp_map_get_pointer(&folding->names_of_address, entry->key);
        LP_VECTOR_DEINIT(&names->sorted);
        free(names);
    }
    lp_map_deinit(&folding->names_of_address);
    lp_map_deinit(&folding->target_of_jump);
    lp_strings_deinit(&folding->names);
    LP_VECTOR_DEINIT(&folding->jumps);
}

/* GNU ld cannot fold. The others sign their work. */
static bool linker_can_fold(struct lp_elf *elf) {
    struct lp_section comment = lp_section_read(elf, ".comment");
    bool is_signed = comment.size > 0 && (memmem(comment.bytes, comment.size, "LLD ", strlen("LLD ")) ||
                                          memmem(comment.bytes, comment.size, "mold ", strlen("mold ")));
    lp_section_deinit(&comment);
    return is_signed || lp_section_exists(elf, ".note.gnu.gold-version");
}

/* 0 unless the function only jumps. */
static uint64_t target_of(const struct lp_elf *elf, const struct lp_elf_symbol *symbol) {
    uint8_t bytes[LONGEST_JUMP];
    if (symbol->size > sizeof bytes || lp_elf_read_code(elf, symbol->address, bytes, symbol->size) != symbol->size)
        return 0;
    struct lp_cursor code = lp_cursor_over(bytes, symbol->size);
    struct lp_data_flow flow = lp_take_data_flow(&code, symbol->address);
    if (flow.kind == LP_FLOW_NOTHING)
        flow = lp_take_data_flow(&code, symbol->address + (uint64_t)(code.at - bytes));
    return flow.kind == LP_FLOW_JUMP && flow.to.kind == LP_OPERAND_CONSTANT && !code.failed ? flow.to.value : 0;
}

static int compare_jumps(const void *a, const void *b) {
    return LP_COMPARE(((const struct lp_jump *)a)->target, ((const struct lp_jump *)b)->target);
}

void lp_folding_read(struct lp_folding *folding, struct lp_elf *elf) {
    folding->linker_can_fold = linker_can_fold(elf);
    if (!folding->is_folded_jump || elf->header.e_machine != lp_cpu.elf_machine)
        return;
    LP_VECTOR_EACH (symbol, &folding->symbols->symbols) {
        uint64_t target = target_of(elf, symbol);
        const struct lp_range *function = target ? lp_ranges_find(&folding->symbols->ranges, target) : NULL;
        if (function && function->start == target && target != symbol->address) {
            LP_VECTOR_PUSH(&folding->jumps, {target, symbol});
            lp_map_put(&folding->target_of_jump, symbol->address, target);
        }
    }
    LP_VECTOR_SORT(&folding->jumps, compare_jumps);
}

uint64_t lp_folding_find_code(const struct lp_folding *folding, uint64_t entry) {
    uint64_t target = lp_map_get(&folding->target_of_jump, entry);
    return target && folding->is_folded_jump(folding->context, entry, target) ? target : entry;
}

/* Allocators give one function the names of several operators, and of malloc or free. */
static bool is_allocation_operator(const char *symbol) {
    return lp_glob_matches_any((const char *const[]){"_Zn*", "_Zd*", NULL}, symbol);
}

static bool is_reserved(const struct lp_elf_symbol *symbol) {
    return symbol->name[0] == '_' && !lp_symbol_is_mangled(symbol->name) && !strstr(symbol->name, "_MOD_");
}

/* As __libc_malloc and je_malloc are of malloc. */
static bool is_decorated(const struct lp_elf_symbol *longer, const struct lp_elf_symbol *shorter) {
    const char *word = shorter->name + strspn(shorter->name, "_");
    size_t length = lp_symbol_stem_length(word), room = lp_symbol_stem_length(longer->name);
    if (is_reserved(longer))
        return memmem(longer->name, room, word, length);
    return shorter->is_dynamic && room >= length && memcmp(longer->name + room - length, word, length) == 0;
}

/* For old programs, gcc may add a name in which a pack of a template's arguments begins with I, and not with J. */
static bool differ_in_abi_version(const char *a, const char *b) {
    for (size_t i = 1; a[i - 1] && b[i - 1]; i++) {
        bool is_pack = (a[i] == 'I' && b[i] == 'J') || (a[i] == 'J' && b[i] == 'I');
        if (a[i] != b[i] && !is_pack)
            return false;
    }
    return true;
}

/* Whether the source gave one function both names. The symbols do not say, but their kind and spelling mostly do. gcc
 * folds two functions into one address only if nothing outside can compare that, as with a static one. */
static bool are_aliases(const struct lp_folding *folding, const struct lp_elf_symbol *a,
                        const struct lp_elf_symbol *b) {
    if (a->is_indirect || b->is_indirect || is_allocation_operator(a->name) || is_allocation_operator(b->name))
        return true;
    if (lp_symbol_is_mangled(a->name) && lp_symbol_is_mangled(b->name))
        return differ_in_abi_version(a->name, b->name);
    if (is_decorated(a, b) || is_decorated(b, a))
        return true;
    return !folding->linker_can_fold && a->binding != STB_LOCAL && b->binding != STB_LOCAL;
}

/* Of the symbols that end with `best`, one for each function of the source. */
static void list_functions(const struct lp_folding *folding, const struct lp_elf_symbol *best, symbol_list *list) {
    enum {
        MOST_COMPARED = 16
    };
    const struct lp_elf_symbol *first = best;
    while (first > folding->symbols->symbols.items && first[-1].address == best->address &&
           first[-1].size == best->size)
        first--;
    LP_VECTOR_PUSH(list, best);
    /* A C library defines a function under a reserved name, and gives it any number of public ones. */
    for (const struct lp_elf_symbol *other = first; other <= best; other++)
        if (is_reserved(other) && (!folding->linker_can_fold || (other != best && is_decorated(other, best))))
            return;
    for (const struct lp_elf_symbol *other = best; other-- > first;) {
        bool is_alias = other->is_outdated;
        for (const struct lp_elf_symbol *known = best; known > other && best - known < MOST_COMPARED; known--)
            is_alias = is_alias || (strcmp(known->name, other->name) != 0 && are_aliases(folding, known, other));
        if (!is_alias)
            LP_VECTOR_PUSH(list, other);
    }
}

static void list_folded_jumps(const struct lp_folding *folding, uint64_t target, symbol_list *list) {
    const struct lp_jump *first = folding->jumps.items, *end = first + folding->jumps.count;
    const struct lp_jump *jump =
        first ? bsearch(&(struct lp_jump){target}, first, folding->jumps.count, sizeof *first, compare_jumps) : NULL;
    while (jump && jump > first && jump[-1].target == target)
        jump--;
    for (; jump && jump < end && jump->target == target; jump++) {
        const struct lp_range *own = lp_ranges_find(&folding->symbols->ranges, jump->symbol->address);
        bool is_best = own && &folding->symbols->symbols.items[own->value] == jump->symbol;
        if (is_best && folding->is_folded_jump(folding->context, jump->symbol->address, target))
            list_functions(folding, jump->symbol, list);
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct name_list *list_names(struct lp_folding *folding, const struct lp_elf_symbol *best) {
    symbol_list functions = {0};
    list_functions(folding, best, &functions);
    list_folded_jumps(folding, best->address, &functions);
    struct name_list *names = LP_NEW(struct name_list);
    for (size_t i = 0; functions.count > 1 && i < functions.count; i++) {
        char *name = lp_readable_name(functions.items[i]->name);
        LP_VECTOR_PUSH(&names->sorted, lp_strings_get(&folding->names, lp_strings_intern(&folding->names, name)));
        free(name);
    }
    LP_VECTOR_DEINIT(&functions);
    LP_VECTOR_SORT(&names->sorted, compare_names);
    size_t kept = 0; /* overloads and clones have one name */
    LP_VECTOR_EACH (name, &names->sorted)
        if (kept == 0 || *name != names->sorted.items[kept - 1])
            names->sorted.items[kept++] = *name;
    names->sorted.count = kept;
    return names;
}

static char *join(const struct name_list *names, const char *wanted) {
    const char **all = names->sorted.items;
    size_t count = names->sorted.count, listed = count <= MOST_LISTED ? count : MOST_LISTED - 1;
    const char **place = wanted ? bsearch(&wanted, all, count, sizeof *all, compare_names) : all;
    /* One that is not among them is another spelling of one that is. */
    bool comes_first = !place || place >= all + listed;
    listed = comes_first ? (place ? 1 : 0) : listed;
    struct lp_buffer text = {0};
    lp_buffer_put_text(&text, comes_first ? wanted : "");
    for (size_t i = 0; i < listed; i++) {
        lp_buffer_put_text(&text, text.size > 0 ? LP_FOLDED_DIVIDER : "");
        lp_buffer_put_text(&text, all[i]);
    }
    size_t others = count - listed - comes_first;
    char *rest = others > 0 ? lp_format(LP_FOLDED_DIVIDER "%zu other%s", others, others > 1 ? "s" : "") : NULL;
    lp_buffer_put_text(&text, rest ? rest : "");
    free(rest);
    return lp_buffer_take_text(&text);
}

char *lp_folding_name(struct lp_folding *folding, uint64_t address, const char *wanted) {
    const struct lp_range *range = lp_ranges_find(&folding->symbols->ranges, address);
    if (!range)
        return NULL;
    const struct lp_elf_symbol *best = &folding->symbols->symbols.items[range->value];
    struct name_list *names = lp_map_get_pointer(&folding->names_of_address, best->address);
    if (!names)
        lp_map_put_pointer(&folding->names_of_address, best->address, names = list_names(folding, best));
    return names->sorted.count > 1 ? join(names, wanted) : NULL;
}
