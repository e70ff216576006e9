#include "agent/linux/leaks/lsan.h"

#include "agent/linux/dynamic.h"
#include "agent/linux/leaks/requests.h"
#include "agent/linux/next.h"

static LP_THREAD_LOCAL uint32_t disabled_count;

static void ignore_object(const void *pointer) {
    lp_send_leak_note(LP_NOTE_IGNORE, lp_untagged((uintptr_t)pointer), NULL);
}

static void disable(void) {
    if (disabled_count++ == 0)
        lp_send_leak_note(LP_NOTE_IGNORE_NEW, true, NULL);
}

static void enable(void) {
    if (disabled_count > 0 && --disabled_count == 0)
        lp_send_leak_note(LP_NOTE_IGNORE_NEW, false, NULL);
}

void lp_lsan_begin_child(void) {
    if (disabled_count > 0)
        lp_send_leak_note(LP_NOTE_IGNORE_NEW, true, NULL);
}

/* A place is taken by setting its start. A region that finds none is a root all the same, unless it is in a block. */
static struct { _Atomic uintptr_t start, size; } root_regions[4096];
static _Atomic size_t root_region_count;

static void register_root_region(const void *start, size_t size) {
    for (size_t i = 0; i < LP_COUNT(root_regions) && start && size; i++) {
        if (root_regions[i].start ||
            !atomic_compare_exchange_strong(&root_regions[i].start, &(uintptr_t){0}, lp_untagged((uintptr_t)start)))
            continue;
        root_regions[i].size = size;
        for (size_t count = root_region_count;
             count <= i && !atomic_compare_exchange_weak(&root_region_count, &count, i + 1);)
            continue;
        return;
    }
}

static void unregister_root_region(const void *start, size_t size) {
    for (size_t i = 0; i < root_region_count && size; i++) {
        if (root_regions[i].start == lp_untagged((uintptr_t)start) &&
            atomic_compare_exchange_strong(&root_regions[i].size, &(uintptr_t){size}, 0)) {
            root_regions[i].start = 0;
            return;
        }
    }
}

void lp_each_lsan_root_region(void (*visit)(struct lp_range region, void *context), void *context) {
    for (size_t i = 0; i < root_region_count; i++)
        visit((struct lp_range){root_regions[i].start, root_regions[i].start + root_regions[i].size}, context);
}

/* To stop the threads in mid-run would end their sleeps. This is what LeakSanitizer answers when it is not checking. */
static int check_nothing(void) {
    return 0;
}

static const struct entry {
    const char *name;
    void *function;
    bool is_annotation;
} ENTRIES[] = {
    {"__lsan_ignore_object", ignore_object, true},
    {"__lsan_disable", disable, true},
    {"__lsan_enable", enable, true},
    {"__lsan_register_root_region", register_root_region, true},
    {"__lsan_unregister_root_region", unregister_root_region, true},
    {"__lsan_do_leak_check", check_nothing, false},
    {"__lsan_do_recoverable_leak_check", check_nothing, false},
};

/* A program that was attached to has made its choices by now. */
static bool is_on_offer(void) {
    return lp_agent.settings.scans_leaks && lp_agent.settings.records_heap && !lp_next.is_late;
}

static const struct entry *find_entry(const char *name) {
    for (const struct entry *entry = ENTRIES; entry < ENTRIES + LP_COUNT(ENTRIES) && name[0] == '_'; entry++)
        if (lp_names_match(name, entry->name))
            return entry;
    return NULL;
}

void *lp_lsan_function(const char *name) {
    const struct entry *entry = is_on_offer() ? find_entry(name) : NULL;
    return entry && entry->is_annotation ? entry->function : NULL;
}

struct binding {
    const struct lp_module *module;
    bool has_annotations;
};

static bool is_undefined(const struct lp_import *import) {
    return !lp_object_defining(lp_first_object(), import->name);
}

static void look_for_annotation(const struct lp_import *import, void *context) {
    ((struct binding *)context)->has_annotations |= lp_lsan_function(import->name) && is_undefined(import);
}

static void bind(const struct lp_import *import, void *context) {
    const struct entry *entry = find_entry(import->name);
    if (entry && is_undefined(import))
        lp_module_overwrite(((const struct binding *)context)->module, import->slot, (uintptr_t)entry->function);
}

/* A module that has found one function may call the others untested. One that only checks is told the truth: nothing
 * here does that. */
void lp_lsan_bind(const struct lp_module *module) {
    struct binding binding = {module};
    if (is_on_offer())
        lp_object_each_import(module->object, look_for_annotation, &binding);
    if (binding.has_annotations)
        lp_object_each_import(module->object, bind, &binding);
}

/* Of the program's. Only those that the first modules export are looked up, since others may be unloaded. */
static struct hook {
    const char *name;
    void *exported;
} off_hook = {"__lsan_is_turned_off"}, suppressions_hook = {"__lsan_default_suppressions"};

static void find_exported(struct hook *hook) {
    hook->exported = lp_object_function(lp_object_defining(lp_first_object(), hook->name), hook->name);
}

void lp_lsan_start(void) {
    if (!is_on_offer())
        return;
    lp_each_module(lp_lsan_bind);
    find_exported(&off_hook);
    find_exported(&suppressions_hook);
}

/* An executable exports a function only if a library needs it, but the collector can read its other names. */
static void *find_programs(const struct hook *hook) {
    struct lp_module executable;
    uintptr_t address = 0;
    if (lp_module_at((uintptr_t)lp_first_object()->l_ld, &executable) && lp_visit_begin()) {
        const struct lp_mailbox *mailbox = lp_ask_for_scan(LP_REQUEST_FUNCTION, executable.range.start, hook->name);
        address = mailbox ? lp_word_at((uintptr_t)mailbox->part) : 0;
        lp_visit_end();
    }
    return address && lp_module_segment_at(&executable, address, PF_X).end ? (void *)address : hook->exported;
}

void lp_lsan_send_defaults(void) {
    int (*is_turned_off)(void) = find_programs(&off_hook);
    if (is_turned_off && is_turned_off()) {
        lp_send_leak_note(LP_NOTE_TURNED_OFF, 0, NULL);
        return;
    }
    const char *(*suppressions)(void) = find_programs(&suppressions_hook);
    for (const char *text = suppressions ? suppressions() : NULL; text && *text;) {
        size_t length = strnlen(text, LP_LEAK_TEXT_MAX);
        lp_send_leak_note(LP_NOTE_SUPPRESSIONS, text[length] == '\0', text);
        text += length;
    }
}
