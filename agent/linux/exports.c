#include "agent/linux/exports.h"

#include "agent/linux/dynamic.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"

struct withdrawal {
    bool (*is_chosen)(const char *name);
    const struct link_map *agent;
    struct lp_module module; /* the one being visited */
};

static void rebind(const struct lp_import *import, void *context) {
    const struct withdrawal *withdrawal = context;
    const struct link_map *agent = withdrawal->agent;
    /* A quick test first. The agent's dynamic section lies behind its code. */
    if (!lp_range_has((struct lp_range){agent->l_addr, (uintptr_t)agent->l_ld}, *import->slot) ||
        !withdrawal->is_chosen(import->name) || *import->slot != (uintptr_t)lp_object_function(agent, import->name))
        return;
    void *next = lp_object_function(lp_object_defining(agent->l_next, import->name), import->name);
    lp_module_overwrite(&withdrawal->module, import->slot, (uintptr_t)next);
}

static void rebind_module(const struct lp_module *module, void *context) {
    struct withdrawal *withdrawal = context;
    withdrawal->module = *module;
    if (module->object != withdrawal->agent)
        lp_object_each_import(module->object, rebind, withdrawal);
}

static void hide(const Elf64_Sym *symbol, const char *name, void *context) {
    const struct withdrawal *withdrawal = context;
    /* The first word has the name, the type and the section. No look-up matches a blank one. */
    if (withdrawal->is_chosen(name))
        lp_module_overwrite(&withdrawal->module, (const uintptr_t *)symbol, 0);
}

static void hide_if_agent(const struct lp_module *module, void *context) {
    struct withdrawal *withdrawal = context;
    withdrawal->module = *module;
    if (module->object == withdrawal->agent)
        lp_object_each_function(module->object, hide, withdrawal);
}

static void withdraw(bool (*is_chosen)(const char *name)) {
    struct withdrawal withdrawal = {.is_chosen = is_chosen, .agent = lp_own_object()};
    lp_each_module_by_loader(rebind_module, &withdrawal);
    lp_each_module_by_loader(hide_if_agent, &withdrawal);
}

#define DESCRIBE(function) {#function, offsetof(struct lp_next, function)},
static const struct {
    const char *name;
    size_t offset;
} HOOKS[] = {LP_HOOKED_FUNCTIONS(DESCRIBE)};

static const char *missing[LP_COUNT(HOOKS)];
static size_t missing_count;

static bool is_missing(const char *name) {
    for (size_t i = 0; i < missing_count; i++)
        if (lp_names_match(name, missing[i]))
            return true;
    return false;
}

void lp_exports_withdraw_missing(void) {
    for (size_t i = 0; i < LP_COUNT(HOOKS); i++)
        if (!lp_word_at((uintptr_t)&lp_next + HOOKS[i].offset))
            missing[missing_count++] = HOOKS[i].name;
    if (missing_count > 0)
        withdraw(is_missing);
}

/* The drop-ins import the agent's own function, and AddressSanitizer refuses to run if it is shown the agent. */
static bool is_dispensable(const char *name) {
    return strncmp(name, "limpet_", strlen("limpet_")) != 0 &&
           !(lp_next.sanitizer && lp_names_match(name, "dl_iterate_phdr"));
}

void lp_exports_withdraw_all(void) {
    withdraw(is_dispensable);
}
