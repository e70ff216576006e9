/* A data-flow analysis finds what each register and stack slot may hold at each instruction. */
#include "symbolizer/linux/forwarders.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/cpu.h"
#include "symbolizer/data_flow.h"

enum {
    FUNCTION_SIZE_MAX = 768,
    DEPTH_MAX = 4, /* of forwarders that call each other */
    REGISTER_COUNT = 32,
    SLOT_COUNT = 16,
    RESULT_REGISTER = 0,
    IS_JUDGED = 1 << 8 /* in `arguments_of_function`, whose values must not be 0 */
};

/* What a register may hold. The lowest bits stand for the function's arguments. */
enum {
    ARGUMENTS = 0x3f,
    ONE = 1 << 6,
    BLOCK = 1 << 7,     /* any address in one that the function has allocated */
    FORWARDED = 1 << 8, /* the start of one whose size the caller chose */
    STACK = 1 << 9,
    VARIABLE = 1 << 10, /* its address */
    COMPUTED = 1 << 11, /* or loaded, or another function's result */
    POINTERS = BLOCK | STACK | VARIABLE
};

struct state {
    uint16_t values[REGISTER_COUNT + SLOT_COUNT];
    bool is_reached;
    bool has_worked; /* it has used a block, or written to memory that its caller may see */
};

struct analysis {
    struct lp_forwarders *forwarders;
    struct lp_range function;
    unsigned depth;
    uint8_t code[FUNCTION_SIZE_MAX];
    struct state states[FUNCTION_SIZE_MAX]; /* before the instruction at each offset */
    LP_VECTOR(uint64_t) pending;
    struct lp_map index_of_slot; /* in a state's values */
    unsigned size_arguments;
    bool returns_block, is_refuted;
};

/* A prefix, as in g_malloc or je_malloc, does not change the arguments. */
static unsigned arguments_of_name(const char *name) {
    static const struct {
        const char *glob;
        unsigned arguments;
    } allocators[] = {
        {"*malloc", 1},  {"*calloc", 3}, {"*realloc", 2}, {"*reallocarray", 6}, {"*aligned_alloc", 2},
        {"memalign", 2}, {"*strdup", 1}, {"*strndup", 1}, {"_Znwm*", 1},        {"_Znam*", 1},
    };
    for (size_t i = 0; name && i < LP_COUNT(allocators); i++)
        if (lp_glob_matches(allocators[i].glob, name))
            return allocators[i].arguments;
    return 0;
}

static void read_slots(struct lp_forwarders *forwarders) {
    Elf *elf = forwarders->elf->handle;
    GElf_Shdr header, table;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC) ||
            !gelf_getshdr(elf_getscn(elf, header.sh_link), &table))
            continue;
        Elf_Data *relocations = elf_getdata(section, NULL),
                 *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        GElf_Rela relocation;
        GElf_Sym symbol;
        for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
            int index = (int)GELF_R_SYM(relocation.r_info);
            bool has_symbol = index && gelf_getsym(symbols, index, &symbol);
            unsigned arguments = has_symbol ? arguments_of_name(elf_strptr(elf, table.sh_link, symbol.st_name)) : 0;
            if (arguments)
                lp_map_put(&forwarders->arguments_of_slot, relocation.r_offset, arguments);
        }
    }
    forwarders->has_read_slots = true;
}

static unsigned arguments_of_slot(struct lp_forwarders *forwarders, uint64_t slot) {
    if (!forwarders->has_read_slots)
        read_slots(forwarders);
    return (unsigned)lp_map_get(&forwarders->arguments_of_slot, slot);
}

static unsigned analyse(struct lp_forwarders *forwarders, struct lp_range function, unsigned depth);

static unsigned judge_function(struct lp_forwarders *forwarders, uint64_t address, unsigned depth) {
    const char *name = lp_symbol_table_find(forwarders->symbols, address);
    if (name)
        return arguments_of_name(name);
    uint8_t stub[32];
    uint64_t slot;
    size_t size = lp_elf_read_code(forwarders->elf, address, stub, sizeof stub);
    if (lp_cpu_plt_slot(lp_cursor_over(stub, size), address, &slot))
        return arguments_of_slot(forwarders, slot);
    const struct lp_range *function = lp_ranges_find(lp_function_bounds_all(forwarders->bounds), address);
    bool is_candidate = function && function->start == address && function->end - address <= FUNCTION_SIZE_MAX;
    return is_candidate && depth < DEPTH_MAX ? analyse(forwarders, *function, depth) : 0;
}

/* The answer is kept by depth, so that it does not depend on which function was asked about first. */
static unsigned arguments_of_function(struct lp_forwarders *forwarders, uint64_t address, unsigned depth) {
    uint64_t key = address * (DEPTH_MAX + 1) + depth, answer = lp_map_get(&forwarders->arguments_of_function, key);
    if (!answer) {
        answer = IS_JUDGED | judge_function(forwarders, address, depth);
        lp_map_put(&forwarders->arguments_of_function, key, answer);
    }
    return answer & ARGUMENTS;
}

/* NULL unless the operand is a register, or a slot of the stack. */
static uint16_t *find_value(struct analysis *analysis, struct state *state, struct lp_operand operand) {
    if (operand.kind == LP_OPERAND_REGISTER)
        return &state->values[operand.dwarf_register];
    if (operand.kind != LP_OPERAND_MEMORY || !(state->values[operand.dwarf_register] & STACK))
        return NULL;
    uint64_t key = lp_pair(operand.dwarf_register, (uint32_t)operand.value);
    if (!lp_map_get(&analysis->index_of_slot, key) && analysis->index_of_slot.count < SLOT_COUNT)
        lp_map_put(&analysis->index_of_slot, key, REGISTER_COUNT + analysis->index_of_slot.count);
    uint64_t index = lp_map_get(&analysis->index_of_slot, key);
    return index ? &state->values[index] : NULL;
}

static unsigned read_operand(struct analysis *analysis, struct state *state, struct lp_operand operand) {
    const uint16_t *value = find_value(analysis, state, operand);
    if (value)
        return *value;
    if (operand.kind == LP_OPERAND_CONSTANT)
        return operand.value == 1 ? ONE : 0;
    return operand.kind == LP_OPERAND_ADDRESS ? VARIABLE : operand.kind == LP_OPERAND_NONE ? 0 : COMPUTED;
}

/* A forwarder may keep figures of its own in variables. */
static void write_operand(struct analysis *analysis, struct state *state, struct lp_operand operand, unsigned value) {
    uint16_t *target = find_value(analysis, state, operand);
    bool is_variable =
        operand.kind == LP_OPERAND_VARIABLE ||
        (operand.kind == LP_OPERAND_MEMORY && (state->values[operand.dwarf_register] & ~COMPUTED) == VARIABLE);
    if (target)
        *target = (uint16_t)value;
    else if (operand.kind != LP_OPERAND_CONSTANT)
        state->has_worked |= !is_variable || value & BLOCK;
}

static void call(struct analysis *analysis, struct state *state, struct lp_operand callee) {
    unsigned wanted = 0, chosen = 0, passed = 0;
    if (callee.kind == LP_OPERAND_VARIABLE)
        wanted = arguments_of_slot(analysis->forwarders, callee.value);
    else if (callee.kind == LP_OPERAND_CONSTANT)
        wanted = arguments_of_function(analysis->forwarders, callee.value, analysis->depth + 1);
    bool has_own_size = false;
    for (size_t i = 0; i < LP_COUNT(lp_cpu.argument_registers); i++) {
        unsigned value = state->values[lp_cpu.argument_registers[i]];
        passed |= value;
        chosen |= wanted >> i & 1 ? value & ARGUMENTS : 0;
        has_own_size |= wanted >> i & 1 && (value & COMPUTED || !(value & (ARGUMENTS | ONE)));
    }
    state->has_worked |= !wanted && passed & BLOCK;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (!(lp_cpu.kept_registers >> i & 1) && i != lp_cpu.stack_pointer)
            state->values[i] = 0;
    state->values[RESULT_REGISTER] = wanted ? BLOCK : COMPUTED;
    if (chosen && !has_own_size) {
        state->values[RESULT_REGISTER] |= FORWARDED;
        analysis->size_arguments |= chosen;
    }
}

static void leave(struct analysis *analysis, const struct state *state) {
    analysis->is_refuted |= state->has_worked;
    analysis->returns_block |= state->values[RESULT_REGISTER] & FORWARDED;
}

/* Outside the function lies its cold code, or whatever follows a call that does not return. */
static void go_to(struct analysis *analysis, const struct state *state, uint64_t address) {
    if (!lp_range_holds(&analysis->function, address))
        return;
    struct state *known = &analysis->states[address - analysis->function.start];
    bool has_news = !known->is_reached || (state->has_worked && !known->has_worked);
    for (size_t i = 0; i < LP_COUNT(state->values); i++) {
        has_news |= (state->values[i] & ~known->values[i]) != 0;
        known->values[i] |= state->values[i];
    }
    known->is_reached = true;
    known->has_worked |= state->has_worked;
    if (has_news)
        LP_VECTOR_PUSH(&analysis->pending, address);
}

static void jump(struct analysis *analysis, struct state *state, struct lp_operand target) {
    if (target.kind == LP_OPERAND_CONSTANT && lp_range_holds(&analysis->function, target.value)) {
        go_to(analysis, state, target.value);
        return;
    }
    /* A jump through a register may be that of a switch, whose cases would go unseen. */
    analysis->is_refuted |= target.kind != LP_OPERAND_CONSTANT && target.kind != LP_OPERAND_VARIABLE;
    call(analysis, state, target);
    leave(analysis, state);
}

static void step(struct analysis *analysis, uint64_t address) {
    size_t offset = address - analysis->function.start;
    struct lp_cursor code = lp_cursor_over(analysis->code + offset, analysis->function.end - address);
    struct lp_data_flow flow = lp_take_data_flow(&code, address);
    struct state state = analysis->states[offset];
    unsigned value = read_operand(analysis, &state, flow.from[0]) | read_operand(analysis, &state, flow.from[1]);
    switch (flow.kind) {
    case LP_FLOW_UNKNOWN:
        analysis->is_refuted = true;
        return;
    case LP_FLOW_TRAP:
        return;
    case LP_FLOW_RETURN:
        leave(analysis, &state);
        return;
    case LP_FLOW_JUMP:
        jump(analysis, &state, flow.to);
        return;
    case LP_FLOW_BRANCH:
        go_to(analysis, &state, flow.to.value);
        break;
    case LP_FLOW_CALL:
        call(analysis, &state, flow.to);
        break;
    case LP_FLOW_COPY:
    case LP_FLOW_COMPUTE:
        write_operand(analysis, &state, flow.to, flow.kind == LP_FLOW_COPY ? value : COMPUTED | (value & POINTERS));
        break;
    case LP_FLOW_NOTHING:
        break;
    }
    go_to(analysis, &state, analysis->function.end - lp_cursor_left(&code));
}

static unsigned analyse(struct lp_forwarders *forwarders, struct lp_range function, unsigned depth) {
    struct analysis *analysis = LP_NEW(struct analysis);
    analysis->forwarders = forwarders;
    analysis->function = function;
    analysis->depth = depth;
    size_t size = function.end - function.start;
    analysis->is_refuted = lp_elf_read_code(forwarders->elf, function.start, analysis->code, size) != size;

    struct state entry = {0};
    entry.values[lp_cpu.stack_pointer] = STACK;
    for (size_t i = 0; i < LP_COUNT(lp_cpu.argument_registers); i++)
        entry.values[lp_cpu.argument_registers[i]] = (uint16_t)(1 << i);
    go_to(analysis, &entry, function.start);
    while (analysis->pending.count > 0 && !analysis->is_refuted)
        step(analysis, analysis->pending.items[--analysis->pending.count]);

    unsigned arguments = analysis->returns_block && !analysis->is_refuted ? analysis->size_arguments : 0;
    LP_VECTOR_DEINIT(&analysis->pending);
    lp_map_deinit(&analysis->index_of_slot);
    free(analysis);
    return arguments;
}

bool lp_is_forwarder(struct lp_forwarders *forwarders, uint64_t address) {
    const struct lp_elf *elf = forwarders->elf;
    const struct lp_range *function = lp_ranges_find(lp_function_bounds_all(forwarders->bounds), address);
    return function && elf->header.e_machine == lp_cpu.elf_machine &&
           arguments_of_function(forwarders, function->start, 0) && lp_elf_is_unchanged(elf);
}

void lp_forwarders_deinit(struct lp_forwarders *forwarders) {
    lp_map_deinit(&forwarders->arguments_of_function);
    lp_map_deinit(&forwarders->arguments_of_slot);
}
