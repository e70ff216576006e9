#include "injector/x86_64/arrivals.h"

#include "base/memory.h"

enum {
    SHORT_REACH = 130,
    CELL = 64,
    TABLE_SIZE_MAX = 4096
};

struct scan {
    struct lp_arrivals *arrivals;
    const struct lp_machine_code *code;
    struct lp_range span;
    uint8_t *is_wanted; /* for each CELL of the span */
};

static void note(const struct scan *scan, uint64_t target, uint64_t source, bool is_jump) {
    if (lp_range_holds(&scan->span, target) && scan->is_wanted[(target - scan->span.start) / CELL])
        LP_VECTOR_PUSH(&scan->arrivals->far, {target, source, is_jump});
}

/* A switch's table holds offsets from itself, or addresses, which all lead into its function. */
static void note_table(const struct scan *scan, uint64_t table, uint64_t source) {
    const struct lp_range *function = lp_ranges_find(&scan->code->functions, source);
    for (size_t size = 4; function && size <= 8; size += 4) {
        struct lp_cursor in = lp_machine_code_bytes(scan->code, table);
        for (size_t i = 0; i < TABLE_SIZE_MAX && !in.failed; i++) {
            uint64_t entry = lp_take_fixed(&in, size), target = size == 4 ? table + (uint64_t)(int32_t)entry : entry;
            if (!lp_range_holds(&scan->span, target)) /* some lead into its cold part */
                break;
            if (lp_range_holds(function, target))
                note(scan, target, source, false);
        }
    }
}

static void look_at(const struct scan *scan, const uint8_t *at, size_t left, uint64_t address) {
    bool is_near_wanted = scan->is_wanted[(address - scan->span.start) / CELL];
    if (at[0] == 0xe9 || at[0] == 0x0f) {
        note(scan, lp_jump_target(at, left, address), address, true);
    } else if (at[0] == 0xe8 && left >= 5) {
        note(scan, lp_reference_target(at + 1, address + 1), address, false);
    } else if (at[0] == 0x8d && left >= 6 && (at[1] & 0xc7) == 0x05) { /* lea offset(%rip) */
        note(scan, lp_reference_target(at + 2, address + 2), address, false);
        if (is_near_wanted)
            note_table(scan, lp_reference_target(at + 2, address + 2), address);
    } else if (at[0] == 0xff && is_near_wanted && left >= 7 && at[1] == 0x24 && (at[2] & 0xc7) == 0xc5) {
        note_table(scan, (uint64_t)lp_int32_at(at + 3), address); /* jmp *table(,%reg,8) */
    }
}

static void want(const struct scan *scan, uint64_t entry) {
    const struct lp_range *function = lp_ranges_find(&scan->code->functions, entry);
    uint64_t start = LP_MAX(entry - LP_MIN(entry, LP_ARRIVAL_REACH), scan->span.start);
    uint64_t end = LP_MIN(LP_MAX(entry + LP_ARRIVAL_REACH, function ? function->end : 0), scan->span.end);
    for (uint64_t at = start; at < end + CELL && at <= scan->span.end; at += CELL)
        scan->is_wanted[(at - scan->span.start) / CELL] = true;
}

static int compare_targets(const void *a, const void *b) {
    return LP_COMPARE(((const struct lp_arrival *)a)->target, ((const struct lp_arrival *)b)->target);
}

void lp_arrivals_init(struct lp_arrivals *arrivals, struct lp_decoder *decoder, const struct lp_patch_job *jobs,
                      size_t count) {
    *arrivals = (struct lp_arrivals){decoder};
    const struct lp_machine_code *code = decoder->code;
    /* Code does not jump from one segment into the middle of another's functions. */
    LP_VECTOR_EACH (segment, &code->text) {
        struct scan scan = {arrivals, code, *segment, lp_allocate((segment->end - segment->start) / CELL + 1, 1)};
        for (size_t i = 0; i < count; i++)
            if (lp_range_holds(segment, jobs[i].address))
                want(&scan, jobs[i].address);
        struct lp_cursor in = lp_machine_code_bytes(code, segment->start);
        size_t size = LP_MIN(lp_cursor_left(&in), segment->end - segment->start);
        for (size_t at = 0; at < size; at++)
            look_at(&scan, in.at + at, size - at, segment->start + at);
        free(scan.is_wanted);
    }
    LP_VECTOR_SORT(&arrivals->far, compare_targets);
}

void lp_arrivals_deinit(struct lp_arrivals *arrivals) {
    LP_VECTOR_DEINIT(&arrivals->far);
}

static void widen(struct lp_range *span, struct lp_arrival arrival) {
    bool is_empty = span->start == span->end;
    span->start = !arrival.is_jump ? 0 : is_empty ? arrival.source : LP_MIN(span->start, arrival.source);
    span->end = !arrival.is_jump ? UINT64_MAX : LP_MAX(span->end, arrival.source + 1);
}

static const struct lp_arrival *first_at_or_after(const struct lp_arrivals *arrivals, uint64_t target) {
    size_t low = 0, high = arrivals->far.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (arrivals->far.items[middle].target < target)
            low = middle + 1;
        else
            high = middle;
    }
    return low < arrivals->far.count ? &arrivals->far.items[low] : NULL;
}

static uint64_t start_of_segment(const struct lp_machine_code *code, uint64_t address) {
    LP_VECTOR_EACH (segment, &code->text)
        if (lp_range_holds(segment, address))
            return segment->start;
    return address;
}

struct lp_range lp_arrivals_into(struct lp_arrivals *arrivals, struct lp_range targets, struct lp_range sources) {
    struct lp_range span = {0};
    const struct lp_arrival *far = first_at_or_after(arrivals, targets.start);
    for (; far && far < arrivals->far.items + arrivals->far.count && far->target < targets.end; far++)
        if (lp_range_holds(&sources, far->source) && lp_may_be_opcode(arrivals->decoder, far->source))
            widen(&span, *far);

    const struct lp_machine_code *code = arrivals->decoder->code;
    uint64_t start = targets.start - LP_MIN(targets.start - start_of_segment(code, targets.start), SHORT_REACH);
    struct lp_cursor in = lp_machine_code_bytes(code, start);
    for (uint64_t at = start; at < targets.end + SHORT_REACH && in.at < in.end; at++, in.at++)
        if (lp_range_holds(&targets, lp_jump_target(in.at, LP_MIN(lp_cursor_left(&in), 2), at)) &&
            lp_range_holds(&sources, at) && lp_may_be_opcode(arrivals->decoder, at))
            widen(&span, (struct lp_arrival){.source = at, .is_jump = true});
    return span;
}
