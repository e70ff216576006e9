/* Tracy keeps what an address means for good, but a program reuses addresses after dlclose and exec. So it is sent
 * made-up ones: the low half is that of the address in the module's file, and the high half stands for the module. */
#include "profiler/feed/tracy/replay.h"

enum {
    DEPTH_MAX = 4096,
    STACKS_MAX = 16000000,
    REGIONS_MAX = 1 << 22
};

/* An address with this bit means the same as without. It replaces one that Tracy has been told has no symbol. */
static const uint64_t TWIN = (uint64_t)REGIONS_MAX << 33;

static uint64_t address_of(struct lp_tracy_code *code, const struct lp_catalog *catalog, uint32_t id) {
    const struct lp_frame *frame = &catalog->frames.items[id];
    uint64_t address = frame->module ? frame->address : id, place = lp_pair(frame->module, (uint32_t)(address >> 32));
    uint64_t region = lp_map_get(&code->region_of_place, place);
    if (!region && code->regions.count < REGIONS_MAX) {
        LP_VECTOR_PUSH(&code->regions, place);
        lp_map_put(&code->region_of_place, place, region = code->regions.count);
    }
    return region ? lp_pair((uint32_t)region, (uint32_t)address) : 1;
}

static uint64_t introduce(struct lp_tracy_replay *replay, uint32_t frame) {
    uint64_t address = address_of(&replay->code, &replay->catalog, frame);
    return replay->code.address_of_frame.items[frame] =
               address | (lp_map_get(&replay->code.nameless, address) ? TWIN : 0);
}

bool lp_tracy_send_stack(struct lp_tracy_replay *replay, uint32_t stack) {
    struct lp_tracy_output *out = &replay->out;
    const struct lp_stack *stacks = replay->catalog.stacks.items;
    if (!stack)
        return false;
    if (LP_UNLIKELY(stack >= STACKS_MAX)) {
        lp_tracy_note(replay, "stacks after the first %d are shown as [truncated]", STACKS_MAX);
        stack = LP_MARKER_TRUNCATED;
    }
    LP_VECTOR_EXTEND(&replay->code.address_of_frame, replay->catalog.frames.count);
    const uint64_t *known = replay->code.address_of_frame.items;
    lp_tracy_begin(out, LP_TRACY_ADDRESSES, DEPTH_MAX * sizeof *known);
    lp_tracy_put(out, 0, 8);
    uint8_t *first = out->frame + out->size + 2, *at = first;
    for (; stack && at < first + DEPTH_MAX * sizeof *known; stack = stacks[stack].caller, at += sizeof *known) {
        uint32_t frame = stacks[stack].frame;
        memcpy(at, &(uint64_t){LP_LIKELY(known[frame]) ? known[frame] : introduce(replay, frame)}, sizeof *known);
    }
    memcpy(first - 2, &(uint16_t){(uint16_t)(at - first)}, 2);
    out->size = (size_t)(at - out->frame);
    return true;
}

struct lp_tracy_place lp_tracy_locate(struct lp_tracy_replay *replay, uint64_t address) {
    struct lp_tracy_code *code = &replay->code;
    while (code->frames_indexed + 1 < replay->catalog.frames.count) {
        uint32_t frame = (uint32_t)++code->frames_indexed;
        lp_map_put(&code->frame_of_address, address_of(code, &replay->catalog, frame), frame);
    }
    address &= ~TWIN;
    uint64_t region = (address >> 32) - 1;
    if (region >= code->regions.count)
        return (struct lp_tracy_place){0};
    uint64_t place = code->regions.items[region];
    return (struct lp_tracy_place){(uint32_t)(place >> 32), lp_pair((uint32_t)place, (uint32_t)address),
                                   (uint32_t)lp_map_get(&code->frame_of_address, address), address};
}
