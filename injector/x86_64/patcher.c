/* A hook begins with a 5-byte jump at the function's entry, or failing that with a 2-byte jump to padding nearby. */
#include "injector/hooks/patcher.h"

#include <string.h>

#include "injector/hooks/return_use.h"
#include "injector/x86_64/arrivals.h"
#include "injector/x86_64/hook_writer.h"

enum {
    DISPLACED_SIZE_MAX = LP_ARRIVAL_REACH - 32
};

static const uint8_t ENDBR64[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const struct lp_range ANYWHERE = {0, UINT64_MAX};
static const char NO_ROOM[] = "is too short for a jump, and has no padding nearby";
static const char JUMPED_INTO[] = "has a jump into its first bytes";
static const char UNMOVABLE[] = "begins with an instruction that cannot be moved";

struct patcher {
    const struct lp_machine_code *code;
    struct lp_decoder decoder;
    struct lp_arrivals arrivals;
    struct lp_return_use return_use;
    struct lp_bundle_writer writer;
    struct lp_map padding_used; /* how many bytes, by the start of each gap */
    struct lp_displaced displaced;
};

static bool is_empty(struct lp_range range) {
    return range.start >= range.end;
}

static bool ends_for_good(struct patcher *patcher, const struct lp_range *function) {
    struct lp_instruction last = {.address = function->start};
    do
        last = lp_decode(&patcher->decoder, last.address + last.size);
    while (last.size && last.address + last.size < function->end);
    return last.address + last.size == function->end && lp_never_falls_through(&last);
}

/* What is still free of the gap behind a function, if nothing can ever run there. */
static struct lp_range padding_after(struct patcher *patcher, const struct lp_range *function) {
    const struct lp_ranges *all = &patcher->code->functions;
    bool is_last = function + 1 == all->list.items + all->list.count;
    uint64_t limit = LP_MIN(is_last ? UINT64_MAX : function[1].start, function->end + 64);
    struct lp_range gap = {function->end, function->end};
    for (struct lp_instruction filler; gap.end < limit; gap.end += filler.size)
        if ((filler = lp_decode(&patcher->decoder, gap.end)).kind != LP_INSTRUCTION_FILLER ||
            gap.end + filler.size > limit)
            break;
    if (is_empty(gap) || !ends_for_good(patcher, function) ||
        !is_empty(lp_arrivals_into(&patcher->arrivals, gap, ANYWHERE)))
        return (struct lp_range){0};
    gap.start += lp_map_get(&patcher->padding_used, function->end);
    return gap;
}

static const char *displace_until(struct patcher *patcher, const struct lp_range *function, uint64_t end) {
    struct lp_displaced *displaced = &patcher->displaced;
    while (displaced->end < LP_MIN(end, function->end)) {
        size_t count = displaced->instructions.count;
        enum lp_instruction_kind before = count ? displaced->instructions.items[count - 1].kind : LP_INSTRUCTION_PLAIN;
        struct lp_instruction instruction = lp_decode(&patcher->decoder, displaced->end);
        if (before == LP_INSTRUCTION_CALL || before == LP_INSTRUCTION_INDIRECT_CALL)
            return "makes a call that returns into its first bytes";
        if (instruction.kind == LP_INSTRUCTION_UNKNOWN || instruction.kind == LP_INSTRUCTION_FIXED ||
            lp_machine_code_is_relocated(patcher->code, instruction.address, instruction.size))
            return UNMOVABLE;
        LP_VECTOR_PUSH(&displaced->instructions, instruction);
        displaced->end += instruction.size;
    }
    return displaced->end > function->end ? UNMOVABLE : NULL;
}

static bool branches_land_well(const struct lp_displaced *displaced) {
    LP_VECTOR_EACH (branch, &displaced->instructions) {
        bool lands = (branch->kind != LP_INSTRUCTION_JUMP && branch->kind != LP_INSTRUCTION_BRANCH) ||
                     branch->target < displaced->start || branch->target >= displaced->end;
        LP_VECTOR_EACH (other, &displaced->instructions)
            lands |= other->address == branch->target;
        if (!lands)
            return false;
    }
    return true;
}

/* Takes the instructions up to `end`, and then as many more as it needs for all that jumps among them to be among them.
 */
static const char *displace(struct patcher *patcher, const struct lp_range *function, uint64_t start, uint64_t end) {
    struct lp_displaced *displaced = &patcher->displaced;
    displaced->instructions.count = 0;
    displaced->start = displaced->end = start;
    const char *refusal = displace_until(patcher, function, end);
    while (!refusal) {
        struct lp_range sources =
            lp_arrivals_into(&patcher->arrivals, (struct lp_range){start + 1, displaced->end}, ANYWHERE);
        if (is_empty(sources) || (sources.start >= start && sources.end <= displaced->end))
            return branches_land_well(displaced) ? NULL : JUMPED_INTO;
        bool is_within = sources.start >= start && sources.end <= LP_MIN(function->end, start + DISPLACED_SIZE_MAX);
        if (!is_within || displace_until(patcher, function, sources.end))
            return JUMPED_INTO;
    }
    return refusal;
}

/* A loop back to the very entry would pass the hook on each round, unless it is moved as a whole. */
static const char *displace_with_loop(struct patcher *patcher, struct lp_patch_job *job,
                                      const struct lp_range *function, uint64_t start, size_t size) {
    struct lp_range loop = lp_arrivals_into(&patcher->arrivals, (struct lp_range){job->address, start + 1}, *function);
    job->loops_to_entry = !is_empty(loop);
    if (job->loops_to_entry && loop.end <= start + DISPLACED_SIZE_MAX &&
        !displace(patcher, function, start, LP_MAX(loop.end, start + size)))
        return NULL;
    return displace(patcher, function, start, start + size);
}

/* The function's own bytes may be too few, if padding follows. */
static bool has_room(struct patcher *patcher, const struct lp_range *function, uint64_t end) {
    if (end <= function->end)
        return true;
    struct lp_range padding = padding_after(patcher, function);
    return padding.start == function->end && end <= padding.end;
}

/* The function behind which there is room for a jump, within a short one's reach of `start`; or NULL. */
static const struct lp_range *find_padding(struct patcher *patcher, const struct lp_range *function, uint64_t start,
                                           uint64_t *ret) {
    const struct lp_ranges *all = &patcher->code->functions;
    const struct lp_range *other = function;
    uint64_t from = start + LP_SHORT_JUMP_SIZE;
    while (other > all->list.items && other[-1].end + 128 >= from)
        other--;
    for (; other < all->list.items + all->list.count && other->end < from + 128; other++) {
        struct lp_range padding = padding_after(patcher, other);
        *ret = other == function ? LP_MAX(padding.start, from) : padding.start;
        if (!is_empty(padding) && *ret + LP_JUMP_SIZE <= padding.end && *ret + 128 - from < 256)
            return other;
    }
    return NULL;
}

static void use_padding(struct patcher *patcher, const struct lp_range *function, uint64_t end) {
    if (end > function->end + lp_map_get(&patcher->padding_used, function->end))
        lp_map_put(&patcher->padding_used, function->end, end - function->end);
}

static const char *patch(struct patcher *patcher, struct lp_patch_job *job, size_t size) {
    const struct lp_range *function = lp_ranges_find(&patcher->code->functions, job->address);
    struct lp_cursor in = lp_machine_code_bytes(patcher->code, job->address);
    bool has_landing_pad = lp_cursor_left(&in) > sizeof ENDBR64 && memcmp(in.at, ENDBR64, sizeof ENDBR64) == 0;
    uint64_t start = job->address + (has_landing_pad ? sizeof ENDBR64 : 0), jump_at = start;
    if (start >= function->end || !has_room(patcher, function, start + size))
        return NO_ROOM;
    const char *refusal = displace_with_loop(patcher, job, function, start, size);
    if (refusal)
        return refusal;
    const struct lp_range *host = size == LP_JUMP_SIZE ? function : find_padding(patcher, function, start, &jump_at);
    if (!host)
        return NO_ROOM;
    use_padding(patcher, function, start + size);
    use_padding(patcher, host, jump_at + LP_JUMP_SIZE);
    lp_bundle_add_hook(&patcher->writer, patcher->code, job, &patcher->displaced, jump_at);
    return NULL;
}

void lp_patch_functions(const struct lp_machine_code *code, int fd, struct lp_patch_job *jobs, size_t count,
                        struct lp_hook_plan *plan) {
    struct patcher patcher = {code};
    lp_decoder_init(&patcher.decoder, code);
    lp_arrivals_init(&patcher.arrivals, &patcher.decoder, jobs, count);
    lp_return_use_init(&patcher.return_use, &patcher.decoder, fd);
    /* Short jumps come last, so that they take no padding which its own function needs. */
    LP_VECTOR(struct lp_patch_job *) awkward = {0};
    for (struct lp_patch_job *job = jobs; job < jobs + count; job++)
        if (!job->refusal && !(job->refusal = lp_return_use_refusal(&patcher.return_use, job)) &&
            (job->refusal = patch(&patcher, job, LP_JUMP_SIZE)))
            LP_VECTOR_PUSH(&awkward, job);
    LP_VECTOR_EACH (job, &awkward)
        if (!patch(&patcher, *job, LP_SHORT_JUMP_SIZE))
            (*job)->refusal = NULL;
    lp_bundle_finish(&patcher.writer, code, plan);

    LP_VECTOR_DEINIT(&awkward);
    LP_VECTOR_DEINIT(&patcher.displaced.instructions);
    lp_map_deinit(&patcher.padding_used);
    lp_return_use_deinit(&patcher.return_use);
    lp_arrivals_deinit(&patcher.arrivals);
    lp_decoder_deinit(&patcher.decoder);
}

lp_address_list lp_calls_of(const struct lp_machine_code *code, const struct lp_map *functions) {
    lp_address_list calls = {0};
    struct lp_decoder decoder;
    lp_decoder_init(&decoder, code);
    LP_VECTOR_EACH (segment, &code->text) {
        struct lp_cursor in = lp_machine_code_bytes(code, segment->start);
        size_t size = LP_MIN(lp_cursor_left(&in), segment->end - segment->start);
        for (size_t at = 0; at + LP_JUMP_SIZE <= size; at++) {
            uint64_t address = segment->start + at;
            uint64_t target = in.at[at] == 0xe8 ? lp_reference_target(in.at + at + 1, address + 1)
                                                : lp_jump_target(in.at + at, size - at, address);
            if (target && lp_map_get(functions, target) && lp_may_be_opcode(&decoder, address))
                LP_VECTOR_PUSH(&calls, address);
        }
    }
    lp_decoder_deinit(&decoder);
    return calls;
}

lp_address_list lp_resolver_choices(const struct lp_machine_code *code, uint64_t resolver) {
    lp_address_list choices = {0};
    struct lp_decoder decoder;
    lp_decoder_init(&decoder, code);
    const struct lp_range *function = lp_ranges_find(&code->functions, resolver);
    struct lp_instruction instruction = {.address = resolver};
    while (function && instruction.address + instruction.size < function->end &&
           (instruction = lp_decode(&decoder, instruction.address + instruction.size)).size) {
        const struct lp_range *choice = lp_ranges_find(&code->functions, instruction.target);
        if (instruction.kind == LP_INSTRUCTION_PLAIN && choice && choice->start == instruction.target)
            LP_VECTOR_PUSH(&choices, instruction.target);
    }
    lp_decoder_deinit(&decoder);
    return choices;
}
