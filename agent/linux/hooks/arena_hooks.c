#include "agent/linux/hooks/arena_hooks.h"

#include "agent/linux/patching/shortcuts.h"

enum control {
    OTHER_CONTROL,
    THREAD_ARENA,
    ARENA_RESET,
    ARENA_DESTROY,
    CONTROL_COUNT
};

/* The numbers that jemalloc has given those names, without the arena's index. They differ between its releases. */
static struct {
    bool is_known;
    size_t first, last;
} control_numbers[CONTROL_COUNT];

/* What follows `start` in `text`, or NULL. Not by libc, which uses vector registers. */
static const char *after(const char *text, const char *start) {
    for (; text && *start; text++, start++)
        if (*text != *start)
            return NULL;
    return text;
}

static bool is_word(const char *text, const char *word) {
    const char *rest = after(text, word);
    return rest && !*rest;
}

static enum control parse_control(const char *name, size_t *index) {
    const char *at = after(name, "arena.");
    for (*index = 0; at && *at >= '0' && *at <= '9'; at++)
        *index = *index * 10 + (size_t)(*at - '0');
    if (is_word(at, ".reset"))
        return ARENA_RESET;
    if (is_word(at, ".destroy"))
        return ARENA_DESTROY;
    return is_word(name, "thread.arena") ? THREAD_ARENA : OTHER_CONTROL;
}

static size_t length_of(enum control control) {
    return control == THREAD_ARENA ? 2 : 3;
}

static void learn_numbers(const char *name, const size_t *numbers, const size_t *count) {
    size_t index;
    enum control control = parse_control(name, &index);
    if (control == OTHER_CONTROL || *count != length_of(control))
        return;
    control_numbers[control].first = numbers[0];
    control_numbers[control].last = numbers[*count - 1];
    control_numbers[control].is_known = true;
}

static enum control control_of_numbers(const size_t *numbers, size_t count) {
    for (enum control control = THREAD_ARENA; control < CONTROL_COUNT; control++)
        if (control_numbers[control].is_known && count == length_of(control) &&
            numbers[0] == control_numbers[control].first && numbers[count - 1] == control_numbers[control].last)
            return control;
    return OTHER_CONTROL;
}

/* Only afterwards is it known to have worked. Nobody may use an arena while it is reset. */
static void apply_control(enum control control, size_t index, const unsigned *new_value) {
    if (control == THREAD_ARENA && new_value) {
        lp_shortcuts_end();
        lp_self.thread->allocator.chosen_arenas[LP_ARENA_BY_FLAGS_OR_DEFAULT] = *new_value + 1;
    } else if (control == ARENA_RESET || control == ARENA_DESTROY) {
        lp_heap_note(LP_ARENA_IS_CLEARED, 0, index + 1);
    }
}

static void end_control(struct lp_heap_role role, const uint64_t *arguments) {
    size_t index = 0;
    if (role.action == LP_HEAP_NUMBERS_CONTROL) {
        learn_numbers((const char *)arguments[0], (const size_t *)arguments[1], (const size_t *)arguments[2]);
    } else if (role.action == LP_HEAP_CONTROLS) {
        enum control control = parse_control((const char *)arguments[0], &index);
        apply_control(control, index, (const unsigned *)arguments[3]);
    } else {
        const size_t *numbers = (const size_t *)arguments[0];
        enum control control = control_of_numbers(numbers, arguments[1]);
        apply_control(control, control ? numbers[1] : 0, (const unsigned *)arguments[4]);
    }
}

/* Before the call, as for a free: another thread may be given the addresses, or the handle, as soon as it is done. */
void lp_arena_call_begin(struct lp_heap_role role, const uint64_t *arguments) {
    if (role.action != LP_HEAP_CLEARS_ARENA && role.action != LP_HEAP_DELETES_ARENA)
        return;
    uintptr_t arena = arguments[role.arena - 1], *chosen = &lp_self.thread->allocator.chosen_arenas[role.arena_style];
    lp_heap_note(role.action == LP_HEAP_CLEARS_ARENA ? LP_ARENA_IS_CLEARED : LP_ARENA_IS_DELETED, 0, arena);
    if (*chosen == arena)
        *chosen = 0;
}

/* It returns the arena that was chosen before. The one that a thread begins with is never cleared. */
static void choose(struct lp_heap_role role, uintptr_t arena, uintptr_t previous) {
    struct lp_allocator_calls *calls = &lp_self.thread->allocator;
    if (!previous)
        return;
    lp_shortcuts_end();
    if (!calls->chosen_arenas[role.arena_style])
        calls->first_arena = previous;
    calls->chosen_arenas[role.arena_style] = arena == calls->first_arena ? 0 : arena;
}

void lp_arena_call_end(struct lp_heap_role role, const uint64_t *arguments, uintptr_t result) {
    switch (role.action) {
    case LP_HEAP_CREATES_ARENA: /* an earlier one with this handle may have ended with its thread */
        lp_heap_note(LP_ARENA_IS_DELETED, 0, result);
        break;
    case LP_HEAP_NAMES_ARENA:
        lp_heap_note(LP_ARENA_HAS_HANDLE, result, arguments[role.arena - 1]);
        break;
    case LP_HEAP_CHOOSES_ARENA:
        choose(role, arguments[role.arena - 1], result);
        break;
    case LP_HEAP_CONTROLS:
    case LP_HEAP_NUMBERS_CONTROL:
    case LP_HEAP_CONTROLS_BY_NUMBER:
        if ((int)result == 0)
            end_control(role, arguments);
        break;
    default:
        break;
    }
}
