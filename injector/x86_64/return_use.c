#include "injector/x86_64/return_use.h"

#include <string.h>

#include "dwarf_registers.h"
#include "injector/hooks/refusals.h"
#include "injector/x86_64/arrivals.h"
#include "symbolizer/cpu.h"

enum verdict {
    BEING_JUDGED = 1,
    INDIFFERENT,
    READS_IT,
    HANDS_IT_ON
};

enum {
    TAIL_CALLS_FOLLOWED = 64
};

/* Made-up values, from which the unwind tables' answer shows what it is relative to. */
static const uint64_t SP = (uint64_t)1 << 40, FP = (uint64_t)2 << 40;

void lp_return_use_init(struct lp_return_use *use, struct lp_decoder *decoder, int fd) {
    *use = (struct lp_return_use){decoder, lp_frame_table_create(fd)};
}

void lp_return_use_deinit(struct lp_return_use *use) {
    lp_frame_table_destroy(use->frames);
    lp_map_deinit(&use->verdicts);
}

static bool read_own_address(void *context, uint64_t address, uint64_t *ret) {
    (void)context;
    *ret = address;
    return true;
}

/* Where the return address is at `pc`: 0 if the tables do not say, and UINT64_MAX if there is none. */
static uint64_t return_slot(const struct lp_return_use *use, uint64_t pc) {
    struct lp_frame_registers registers = {.known = 1 << LP_DWARF_SP | 1 << LP_DWARF_FP, .pc = pc, .pc_is_exact = true};
    registers.values[LP_DWARF_SP] = SP;
    registers.values[LP_DWARF_FP] = FP;
    enum lp_frame_step step =
        use->frames ? lp_frame_table_step(use->frames, 0, &(struct lp_frame_memory){read_own_address}, &registers)
                    : LP_FRAME_STUCK;
    return step == LP_FRAME_STEPPED ? registers.pc : step == LP_FRAME_OUTERMOST ? UINT64_MAX : 0;
}

/* The slot that the bytes load a whole register from, if they are such a move from the stack; or 0. */
static uint64_t loaded_slot(const uint8_t *at, size_t left) {
    if (left < 8 || (at[0] & 0xfb) != 0x48 || at[1] != 0x8b)
        return 0;
    uint8_t form = at[2] & 0xc7;
    if (form == 0x45)
        return at[3] == 8 ? FP + 8 : 0;
    if (at[3] != 0x24)
        return 0;
    return form == 0x04   ? SP
           : form == 0x44 ? SP + (uint64_t)(int8_t)at[4]
           : form == 0x84 ? SP + (uint64_t)lp_int32_at(at + 4)
                          : 0;
}

/* Where compiled code would fetch it from at `at`, or 0. A realigned frame keeps a copy in the usual place. */
static uint64_t likely_slot(const struct lp_return_use *use, const struct lp_range *function, uint64_t at) {
    static const uint8_t FRAME_SETUP[] = {0x55, 0x48, 0x89, 0xe5};
    uint64_t slot = return_slot(use, at);
    if (slot)
        return slot > FP - SP / 2 && slot < FP + SP / 2 ? FP + 8 : slot;
    struct lp_cursor in = lp_machine_code_bytes(use->decoder->code, function->start);
    bool has_frame = in.at && memmem(in.at, LP_MIN(lp_cursor_left(&in), 8), FRAME_SETUP, sizeof FRAME_SETUP);
    return at == function->start ? SP : has_frame ? FP + 8 : 0;
}

static bool reads_return_address(struct lp_return_use *use, const struct lp_range *function, struct lp_cursor in) {
    uint64_t usual = 0; /* a function's frame mostly has one size, so the tables need not be asked at each load */
    for (uint64_t at = function->start; at < function->end && in.at < in.end; at++, in.at++) {
        uint64_t slot = loaded_slot(in.at, lp_cursor_left(&in));
        if (!slot || (usual > SP && slot != usual && slot != SP))
            continue;
        uint64_t here = likely_slot(use, function, at);
        usual = here > SP ? here : usual;
        if (slot == here && lp_may_be_opcode(use->decoder, at + 1))
            return true;
    }
    return false;
}

static enum verdict judge(struct lp_return_use *use, uint64_t address, unsigned depth);

static bool import_minds(const struct lp_machine_code *code, struct lp_cursor in, uint64_t address) {
    uint64_t slot;
    const char *name = lp_cpu_plt_slot(in, address, &slot) ? lp_machine_code_import(code, slot) : NULL;
    return name && lp_name_minds_its_caller(name);
}

static bool hands_return_address_on(struct lp_return_use *use, const struct lp_range *function, struct lp_cursor in,
                                    unsigned depth) {
    const struct lp_machine_code *code = use->decoder->code;
    for (uint64_t at = function->start; at < function->end && in.at < in.end; at++, in.at++) {
        uint64_t target = lp_jump_target(in.at, lp_cursor_left(&in), at);
        bool minds = target ? !lp_range_holds(function, target) && judge(use, target, depth + 1) > INDIFFERENT
                            : in.at[0] == 0xff && import_minds(code, in, at);
        if (minds && lp_may_be_opcode(use->decoder, at))
            return true;
    }
    return false;
}

static enum verdict judge(struct lp_return_use *use, uint64_t address, unsigned depth) {
    const struct lp_machine_code *code = use->decoder->code;
    struct lp_cursor in = lp_machine_code_bytes(code, address);
    if (import_minds(code, in, address))
        return HANDS_IT_ON;
    const struct lp_range *function = lp_ranges_find(&code->functions, address);
    if (!function || function->start != address || depth > TAIL_CALLS_FOLLOWED)
        return INDIFFERENT;
    enum verdict verdict = (enum verdict)lp_map_get(&use->verdicts, address);
    if (verdict)
        return verdict;
    lp_map_put(&use->verdicts, address, BEING_JUDGED);
    const char *name = lp_machine_code_name(code, address);
    if ((name && lp_name_minds_its_caller(name)) || reads_return_address(use, function, in))
        verdict = READS_IT;
    else
        verdict = hands_return_address_on(use, function, in, depth) ? HANDS_IT_ON : INDIFFERENT;
    lp_map_put(&use->verdicts, address, verdict);
    return verdict;
}

const char *lp_return_use_refusal(struct lp_return_use *use, uint64_t address) {
    uint64_t slot = return_slot(use, address);
    if (slot && slot != SP)
        return "is not entered by a call";
    switch (judge(use, address, 0)) {
    case READS_IT:
        return "reads its return address";
    case HANDS_IT_ON:
        return "ends by a jump to a function that looks at its caller";
    default:
        return NULL;
    }
}
