#include "symbolizer/linux/die_names.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "symbolizer/demangle.h"
#include "symbolizer/linux/die_walk.h"

/* Both stop the cycles of a damaged file. */
enum {
    MOST_LINKS = 16,
    DEEPEST_NESTING = 64
};

static const char *name_of(struct lp_die_names *names, Dwarf_Die *die, unsigned depth);

/* libdw 0.188 follows DWARF 5's references to a supplement into the wrong file, but gets GNU's form of them right. */
static bool mend_link(Dwarf_Attribute *link) {
    if (link->form != DW_FORM_ref_sup4 && link->form != DW_FORM_ref_sup8)
        return true;
    uint8_t size = link->form == DW_FORM_ref_sup4 ? 4 : 8, offset_size;
    link->form = DW_FORM_GNU_ref_alt;
    return dwarf_cu_info(link->cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size) == 0 && offset_size == size;
}

/* Steps from a copy or a definition to what it stands for. */
static bool follow_link(Dwarf_Die *die) {
    Dwarf_Attribute link;
    Dwarf_Die target;
    if (!dwarf_attr(die, DW_AT_abstract_origin, &link) && !dwarf_attr(die, DW_AT_specification, &link) &&
        !dwarf_attr(die, DW_AT_signature, &link))
        return false;
    if (!mend_link(&link) || !dwarf_formref_die(&link, &target))
        return false;
    *die = target;
    return true;
}

struct declaration {
    Dwarf_Die die;
    const char *name, *linkage_name; /* either may be NULL */
};

static struct declaration find_declaration(const Dwarf_Die *die) {
    struct declaration found = {.die = *die};
    unsigned links = 0;
    do {
        if (!found.name)
            found.name = lp_die_text(&found.die, DW_AT_name);
        if (!found.linkage_name)
            found.linkage_name = lp_die_text(&found.die, DW_AT_linkage_name);
        if (!found.linkage_name)
            found.linkage_name = lp_die_text(&found.die, DW_AT_MIPS_linkage_name);
    } while (links++ < MOST_LINKS && follow_link(&found.die));
    return found;
}

static bool note_owner(void *context, Dwarf_Die *die, int tag, uint32_t *label) {
    struct lp_die_names *names = context;
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
        return true;
    if (*label && tag != DW_TAG_inlined_subroutine)
        lp_map_put(&names->owner_by_die, (uintptr_t)die->addr, *label);
    if (dwarf_haschildren(die) <= 0)
        return false;
    LP_VECTOR_PUSH(&names->owners, *die);
    *label = (uint32_t)names->owners.count;
    return true;
}

/* A DIE does not know its parent, so the first question about a unit indexes all of it. */
static bool find_owner(struct lp_die_names *names, Dwarf_Die *die, Dwarf_Die *ret) {
    Dwarf_Die unit;
    if (!lp_map_get(&names->indexed_units, (uintptr_t)die->cu) && dwarf_diecu(die, &unit, NULL, NULL)) {
        lp_map_put(&names->indexed_units, (uintptr_t)die->cu, true);
        lp_die_walk(&unit, note_owner, names);
    }
    uint64_t owner = lp_map_get(&names->owner_by_die, (uintptr_t)die->addr);
    if (owner)
        *ret = names->owners.items[owner - 1];
    return owner;
}

bool lp_die_has_flat_names(Dwarf_Die *die) {
    Dwarf_Die unit;
    uint64_t language = dwarf_diecu(die, &unit, NULL, NULL) ? lp_die_number(&unit, DW_AT_language) : 0;
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11 ||
           language == DW_LANG_Mips_Assembler;
}

/* Only its line tells a lambda from the others in its function. */
static char *describe_unnamed_type(Dwarf_Die *type) {
    Dwarf_Die member;
    for (int result = dwarf_child(type, &member); result == 0; result = dwarf_siblingof(&member, &member)) {
        const char *name = lp_die_text(&member, DW_AT_name);
        if (!name || strncmp(name, "operator()", strlen("operator()")) != 0)
            continue;
        uint64_t line = lp_die_number(type, DW_AT_decl_line);
        line = line ? line : lp_die_number(&member, DW_AT_decl_line);
        return line ? lp_format("{lambda:%" PRIu64 "}", line) : lp_strdup("{lambda}");
    }
    return lp_strdup("{unnamed type}");
}

/* The last part of a qualified name, or NULL for a function that has none. */
static char *own_name(struct declaration *declaration) {
    if (declaration->name)
        return lp_memdup(declaration->name, lp_symbol_stem_length(declaration->name));
    int tag = dwarf_tag(&declaration->die);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
        return NULL;
    return tag == DW_TAG_namespace ? lp_strdup("(anonymous namespace)") : describe_unnamed_type(&declaration->die);
}

static const char *symbol_of(const struct declaration *declaration) {
    return declaration->linkage_name ? declaration->linkage_name : declaration->name ? declaration->name : "";
}

struct lp_region lp_die_region(const Dwarf_Die *die) {
    struct declaration declaration = find_declaration(die);
    return lp_region_of(symbol_of(&declaration));
}

/* gcc puts a region within its host, or within another region of that. */
static char *name_of_region(struct lp_die_names *names, const struct declaration *region, unsigned depth) {
    for (Dwarf_Die owner = region->die; depth < DEEPEST_NESTING && find_owner(names, &owner, &owner); depth++)
        if (dwarf_tag(&owner) == DW_TAG_subprogram && !lp_die_region(&owner).kind)
            return lp_region_name(name_of(names, &owner, depth + 1), lp_region_of(symbol_of(region)));
    return lp_readable_name(symbol_of(region));
}

static char *make_name(struct lp_die_names *names, Dwarf_Die *die, unsigned depth) {
    struct declaration declaration = find_declaration(die);
    if (lp_region_of(symbol_of(&declaration)).kind)
        return name_of_region(names, &declaration, depth);
    char *name = declaration.linkage_name ? lp_demangle(declaration.linkage_name) : NULL;
    if (name)
        return name;
    if (declaration.name && lp_die_has_flat_names(&declaration.die))
        return lp_readable_name(lp_symbol_table_public_name(names->symbols, declaration.name));

    name = own_name(&declaration);
    Dwarf_Die owner;
    if (!name || depth >= DEEPEST_NESTING || !find_owner(names, &declaration.die, &owner))
        return name;
    const char *prefix = name_of(names, &owner, depth + 1);
    char *qualified = lp_format("%s%s%s", prefix, *prefix ? "::" : "", name);
    free(name);
    return qualified;
}

static const char *name_of(struct lp_die_names *names, Dwarf_Die *die, unsigned depth) {
    const char *name = lp_map_get_pointer(&names->by_die, (uintptr_t)die->addr);
    if (!name) {
        char *made = make_name(names, die, depth);
        name = lp_strings_get(&names->strings, lp_strings_intern(&names->strings, made));
        lp_map_put_pointer(&names->by_die, (uintptr_t)die->addr, name);
        free(made);
    }
    return name;
}

const char *lp_die_names_get(struct lp_die_names *names, Dwarf_Die *die) {
    /* All the inlined copies of a function share the name of their origin. */
    Dwarf_Die origin = *die;
    if (dwarf_tag(&origin) == DW_TAG_inlined_subroutine)
        follow_link(&origin);
    const char *name = name_of(names, &origin, 0);
    return *name ? name : NULL;
}

void lp_die_names_deinit(struct lp_die_names *names) {
    lp_strings_deinit(&names->strings);
    lp_map_deinit(&names->by_die);
    lp_map_deinit(&names->indexed_units);
    lp_map_deinit(&names->owner_by_die);
    LP_VECTOR_DEINIT(&names->owners);
}
