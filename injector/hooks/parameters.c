/* clang drops a local function's unused and constant parameters without renaming it, and the rest move up. */
#include "injector/hooks/targets.h"
#include "symbolizer/cpu.h"

static const char LOST_ARGUMENT[] = "has lost an argument to the compiler; its calls are not recorded";

/* Moves `*place` to where the argument really is, or to 0 if it is gone. */
static void locate(const struct lp_parameters *parameters, uint8_t *place) {
    const struct lp_parameter *parameter =
        *place && *place <= parameters->count ? &parameters->items[*place - 1] : NULL;
    if (parameter && parameter->home == LP_PARAMETER_GONE)
        *place = 0;
    for (uint8_t i = 0; parameter && parameter->home == LP_PARAMETER_IN_REGISTER && i < *place; i++)
        if (lp_cpu.argument_registers[i] == parameter->dwarf_register)
            *place = i + 1;
}

static bool is_narrow(const struct lp_parameters *parameters, uint8_t place) {
    return place && place <= parameters->count && parameters->items[place - 1].size < sizeof(uint64_t);
}

static void fit(struct lp_hook_target *target, const struct lp_parameters *parameters) {
    struct lp_hook_purpose *purpose = &target->hook.purpose;
    struct lp_allocator_role *role = &purpose->allocator, asked = *role;
    role->size_is_int |= is_narrow(parameters, role->size);
    role->count_is_int |= is_narrow(parameters, role->count);
    if (is_narrow(parameters, purpose->value_argument))
        purpose->value_type = LP_VALUE_INT;
    if (!target->is_local || !parameters->may_have_moved)
        return;
    uint8_t *places[] = {&purpose->value_argument, &purpose->text_argument, &role->pointer, &role->size, &role->count};
    for (size_t i = 0; i < LP_COUNT(places); i++)
        locate(parameters, places[i]);
    if (!purpose->value_argument)
        purpose->value_type = LP_VALUE_NONE;
    if (!role->pointer != !asked.pointer || !role->size != !asked.size || !role->count != !asked.count)
        target->hook.refusal = LOST_ARGUMENT;
}

static bool has_moved(const struct lp_parameters *parameters, uint8_t place) {
    uint8_t found = place;
    locate(parameters, &found);
    return found != place;
}

/* Flags that are gone were constant, and most likely 0. */
static void fit_heap_role(struct lp_hook_target *target, const struct lp_parameters *parameters) {
    struct lp_heap_role *role = &target->hook.purpose.heap;
    if (role->arena_style == LP_ARENA_BY_FLAGS_OR_DEFAULT && has_moved(parameters, role->arena))
        role->arena = 0;
    uint8_t usable_size = role->usable_size;
    if (usable_size == LP_KNOWS_USABLE_SIZE)
        usable_size = 0;
    uint8_t places[] = {role->pointer, role->size, role->count, role->arena, usable_size, role->is_indirect};
    for (size_t i = 0; i < LP_COUNT(places); i++)
        if (has_moved(parameters, places[i]))
            target->hook.refusal = LOST_ARGUMENT;
}

void lp_targets_fit_arguments(struct lp_hook_targets *targets, int fd, const char *path,
                              const struct lp_symbol_options *options) {
    struct lp_symbol_options wider = *options;
    wider.reads_parameters = true;
    struct lp_binary *binary = NULL;
    LP_VECTOR_EACH (target, &targets->list) {
        bool has_local_role = target->hook.purpose.heap.action && target->is_local;
        if (!(lp_hook_flags(&target->hook.purpose) & LP_HOOK_TAKES_ARGUMENTS) && !has_local_role)
            continue;
        if (!binary)
            lp_error_destroy(lp_binary_create(fd, path, &wider, &binary));
        struct lp_parameters parameters =
            binary ? lp_binary_parameters(binary, target->hook.address) : (struct lp_parameters){0};
        fit(target, &parameters);
        if (has_local_role && parameters.may_have_moved)
            fit_heap_role(target, &parameters);
    }
    lp_binary_destroy(binary);
}
