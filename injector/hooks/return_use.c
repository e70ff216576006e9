#include "injector/hooks/return_use.h"

#include "dwarf_registers.h"
#include "injector/hooks/refusals.h"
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

uint64_t lp_return_slot(const struct lp_return_use *use, uint64_t pc) {
    struct lp_frame_registers registers = {
        .values =
            {[LP_DWARF_SP] = LP_MADE_UP_SP, [LP_DWARF_FP] = LP_MADE_UP_FP, [LP_DWARF_RETURN_ADDRESS] = LP_MADE_UP_LINK},
        .known = UINT64_C(1) << LP_DWARF_SP | UINT64_C(1) << LP_DWARF_FP | UINT64_C(1) << LP_DWARF_RETURN_ADDRESS,
        .pc = pc,
        .pc_is_exact = true,
    };
    enum lp_frame_step step =
        lp_frame_table_step(use->frames, 0, &(struct lp_frame_memory){read_own_address}, &registers);
    return step == LP_FRAME_STEPPED ? registers.pc : step == LP_FRAME_OUTERMOST ? UINT64_MAX : 0;
}

bool lp_import_minds_caller(const struct lp_return_use *use, uint64_t slot) {
    const char *name = lp_machine_code_import(use->decoder->code, slot);
    return name && lp_name_minds_its_caller(name);
}

static enum verdict judge(struct lp_return_use *use, uint64_t address) {
    const struct lp_machine_code *code = use->decoder->code;
    uint64_t slot;
    if (lp_cpu_plt_slot(lp_machine_code_bytes(code, address), address, &slot) && lp_import_minds_caller(use, slot))
        return HANDS_IT_ON;
    const struct lp_range *function = lp_ranges_find(&code->functions, address);
    if (!function || function->start != address || use->depth > TAIL_CALLS_FOLLOWED)
        return INDIFFERENT;
    enum verdict verdict = (enum verdict)lp_map_get(&use->verdicts, address);
    if (verdict)
        return verdict;
    lp_map_put(&use->verdicts, address, BEING_JUDGED);
    const char *name = lp_machine_code_name(code, address);
    if ((name && lp_name_minds_its_caller(name)) || lp_reads_return_address(use, function))
        verdict = READS_IT;
    else
        verdict = lp_hands_return_address_on(use, function) ? HANDS_IT_ON : INDIFFERENT;
    lp_map_put(&use->verdicts, address, verdict);
    return verdict;
}

bool lp_code_minds_caller(struct lp_return_use *use, uint64_t address) {
    use->depth++;
    bool minds = judge(use, address) > INDIFFERENT;
    use->depth--;
    return minds;
}

const char *lp_return_use_refusal(struct lp_return_use *use, const struct lp_patch_job *job) {
    const struct lp_range *function = lp_ranges_find(&use->decoder->code->functions, job->address);
    if (!function || function->start != job->address)
        return "is not the start of a function";
    /* limpet's own choices, of functions that do not mind. */
    if (job->label.flags & (LP_HOOK_IS_DETOUR | LP_HOOK_SKIPS_CALL))
        return NULL;
    if (!lp_is_entered_by_call(use, job->address))
        return "is not entered by a call";
    switch (judge(use, job->address)) {
    case READS_IT:
        return "reads its return address";
    case HANDS_IT_ON:
        return "ends by a jump to a function that looks at its caller";
    default:
        return NULL;
    }
}
