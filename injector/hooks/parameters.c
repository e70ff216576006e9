/* clang drops a local function's unused and constant parameters without renaming it, and the rest move up. */
#include "injector/hooks/targets.h"
#include "symbolizer/cpu.h"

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
        target->hook.refusal = "has lost an argument to the compiler; its calls are not recorded";
}

void lp_targets_fit_arguments(struct lp_hook_targets *targets, int fd, const char *path,
                              const struct lp_symbol_options *options) {
    struct lp_symbol_options wider = *options;
    wider.reads_parameters = true;
    struct lp_binary *binary = NULL;
    LP_VECTOR_EACH (target, &targets->list) {
        if (!(lp_hook_flags(&target->hook.purpose) & LP_HOOK_TAKES_ARGUMENTS))
            continue;
        if (!binary)
            lp_error_destroy(lp_binary_create(fd, path, &wider, &binary));
        struct lp_parameters parameters =
            binary ? lp_binary_parameters(binary, target->hook.address) : (struct lp_parameters){0};
        fit(target, &parameters);
    }
    lp_binary_destroy(binary);
}
