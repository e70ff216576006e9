/* A hook begins with one branch, at the function's entry or behind its landing pad. The rest of the function stays as
 * it is, so nothing that jumps into it can go wrong. */
#include "injector/hooks/patcher.h"

#include "injector/aarch64/hook_writer.h"
#include "injector/hooks/return_use.h"

enum {
    LOOP_SIZE_MAX = 256
};

static bool can_move(const struct lp_machine_code *code, uint64_t start, uint64_t end) {
    for (uint64_t at = start; at < end; at += LP_INSTRUCTION_SIZE) {
        enum lp_instruction_kind kind = lp_instruction_at(code, at).kind;
        if (kind == LP_INSTRUCTION_FIXED || kind == LP_INSTRUCTION_CALL ||
            lp_machine_code_is_relocated(code, at, LP_INSTRUCTION_SIZE))
            return false;
    }
    return true;
}

/* Just behind the function's last jump to the patch or before it; or 0. */
static uint64_t end_of_loop(const struct lp_machine_code *code, const struct lp_range *function, uint64_t patched) {
    uint64_t end = 0;
    for (uint64_t at = patched; at < function->end; at += LP_INSTRUCTION_SIZE) {
        struct lp_instruction jump = lp_instruction_at(code, at);
        if (lp_is_direct_jump(&jump) && jump.target >= function->start && jump.target <= patched)
            end = at + LP_INSTRUCTION_SIZE;
    }
    return end;
}

static const char *patch(struct lp_bundle_writer *writer, const struct lp_machine_code *code,
                         struct lp_patch_job *job) {
    const struct lp_range *function = lp_ranges_find(&code->functions, job->address);
    bool has_landing_pad = lp_is_landing_pad(lp_instruction_at(code, job->address).word);
    uint64_t start = job->address + (has_landing_pad ? LP_INSTRUCTION_SIZE : 0), end = start + LP_INSTRUCTION_SIZE;
    if (end > function->end)
        return "is too short for a jump";
    if (!can_move(code, start, end))
        return "begins with an instruction that cannot be moved";
    /* A loop back to the very entry would pass the hook on each round, unless it is moved as a whole. */
    uint64_t loop = end_of_loop(code, function, start);
    job->loops_to_entry = loop != 0;
    if (loop && loop - start <= LOOP_SIZE_MAX && can_move(code, start, loop))
        end = loop;
    lp_bundle_add_hook(writer, code, job, (struct lp_displaced){job->address, start, end});
    return NULL;
}

void lp_patch_functions(const struct lp_machine_code *code, int fd, struct lp_patch_job *jobs, size_t count,
                        struct lp_hook_plan *plan) {
    struct lp_decoder decoder;
    struct lp_return_use return_use;
    struct lp_bundle_writer writer = {0};
    lp_decoder_init(&decoder, code);
    lp_return_use_init(&return_use, &decoder, fd);
    for (struct lp_patch_job *job = jobs; job < jobs + count; job++)
        if (!job->refusal && !(job->refusal = lp_return_use_refusal(&return_use, job)))
            job->refusal = patch(&writer, code, job);
    lp_bundle_finish(&writer, code, plan);
    lp_return_use_deinit(&return_use);
    lp_decoder_deinit(&decoder);
}

lp_address_list lp_calls_of(const struct lp_machine_code *code, const struct lp_map *functions) {
    lp_address_list calls = {0};
    LP_VECTOR_EACH (segment, &code->text) {
        for (uint64_t at = segment->start; at < segment->end; at += LP_INSTRUCTION_SIZE) {
            struct lp_instruction call = lp_instruction_at(code, at);
            if ((call.kind == LP_INSTRUCTION_CALL || lp_is_direct_jump(&call)) && lp_map_get(functions, call.target))
                LP_VECTOR_PUSH(&calls, at);
        }
    }
    return calls;
}

/* An address is made by adr, or by an add to the page that adrp has left in a register. */
lp_address_list lp_resolver_choices(const struct lp_machine_code *code, uint64_t resolver) {
    lp_address_list choices = {0};
    uint64_t pages[32] = {0};
    const struct lp_range *function = lp_ranges_find(&code->functions, resolver);
    for (uint64_t at = resolver; function && at < function->end; at += LP_INSTRUCTION_SIZE) {
        struct lp_instruction instruction = lp_instruction_at(code, at);
        uint64_t made = instruction.kind == LP_INSTRUCTION_ADDRESS ? instruction.target : 0;
        if (instruction.kind == LP_INSTRUCTION_PAGE)
            pages[lp_first_register(&instruction)] = instruction.target;
        if ((instruction.word & 0xffc00000) == 0x91000000)
            made = pages[instruction.word >> 5 & 31] + (instruction.word >> 10 & 0xfff);
        const struct lp_range *choice = lp_ranges_find(&code->functions, made);
        if (choice && choice->start == made)
            LP_VECTOR_PUSH(&choices, made);
    }
    return choices;
}
