#include "agent/leaks/marker.h"

#include "registers.h"

enum {
    GROUP_SIZE = 32,
    BLOCKS_PER_CACHE_LINE = 4
};

static size_t group_count(size_t count) {
    return (count + GROUP_SIZE - 1) / GROUP_SIZE;
}

size_t lp_marker_room(size_t count) {
    return group_count(count) * sizeof(uintptr_t) + 2 * count * sizeof(uint32_t);
}

void lp_marker_init(struct lp_marker *marker, const struct lp_scanned_block *blocks, size_t count, void *room) {
    uintptr_t *signposts = room;
    uint32_t *marks = (uint32_t *)(signposts + group_count(count));
    for (size_t group = 0; group < group_count(count); group++)
        signposts[group] = blocks[group * GROUP_SIZE].address;
    *marker = (struct lp_marker){blocks, count, signposts, marks, marks + count, .mark = LP_MARK_REACHED};
}

static uintptr_t end_of(const struct lp_scanned_block *block) {
    return block->address + (block->size ? block->size : 1);
}

size_t lp_first_block_after(const struct lp_scanned_block *blocks, size_t count, uintptr_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (end_of(&blocks[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* lp_first_block_after(), with few trips to memory. pre: `address` is within the span of the blocks. */
static size_t find_block(const struct lp_marker *marker, uintptr_t address) {
    size_t group = 0;
    for (size_t left = group_count(marker->count); left > 1; left -= left / 2)
        group += marker->signposts[group + left / 2] <= address ? left / 2 : 0;
    size_t first = group * GROUP_SIZE, count = lp_least(marker->count - first, GROUP_SIZE);
    for (size_t i = 0; i < count; i += BLOCKS_PER_CACHE_LINE)
        __builtin_prefetch(&marker->blocks[first + i]);
    __builtin_prefetch(&marker->marks[first]);
    __builtin_prefetch((const void *)address);
    return first + lp_first_block_after(marker->blocks + first, count, address);
}

static void reach(struct lp_marker *marker, size_t index) {
    uint32_t *mark = &marker->marks[index];
    if (*mark == marker->mark)
        return;
    /* Another leader joins this one, with all that it leads. */
    if (*mark == LP_MARK_UNSEEN || *mark == LP_MARK_LOST + index) {
        marker->pending[marker->pending_count++] = (uint32_t)index;
        *mark = marker->mark;
    } else if (*mark != LP_MARK_REACHED) {
        marker->has_met_other_group = true;
    }
}

void lp_mark_words(struct lp_marker *marker, struct lp_range words, bool is_allocators) {
    const size_t word_size = sizeof(uintptr_t);
    struct lp_range heap = {marker->blocks[0].address, end_of(&marker->blocks[marker->count - 1])};
    for (uintptr_t at = (words.start + word_size - 1) & -word_size; at + word_size <= words.end; at += word_size) {
        uintptr_t word = lp_untagged(lp_word_at(at));
        if (!lp_range_has(heap, word))
            continue;
        size_t index = find_block(marker, word);
        const struct lp_scanned_block *block = &marker->blocks[index];
        bool is_header = is_allocators && word > block->address && word % 16 == 0 && word + word_size >= end_of(block);
        if (word >= block->address && !is_header)
            reach(marker, index);
    }
}

void lp_mark_value(struct lp_marker *marker, uintptr_t value) {
    lp_mark_words(marker, (struct lp_range){(uintptr_t)&value, (uintptr_t)(&value + 1)}, false);
}

static void reach_if_start(struct lp_marker *marker, uintptr_t address) {
    size_t index = find_block(marker, address);
    if (marker->blocks[index].address == address)
        reach(marker, index);
}

static uintptr_t biased_address(const struct lp_scanned_block *segment) {
    return segment->address - segment->size;
}

static void reach_segments(struct lp_marker *marker, uintptr_t word) {
    size_t low = 0;
    for (size_t high = marker->segment_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (biased_address(&marker->segments[middle]) < word)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < marker->segment_count && biased_address(&marker->segments[low]) == word; low++)
        lp_mark_value(marker, marker->segments[low].address);
}

/* A tag takes the bits that no block's address has; NaN-boxing takes up to 17. Among bytes that are not aligned, small
 * numbers often look like low addresses, so only the start of a block above 4 GiB counts there. */
void lp_mark_disguised(struct lp_marker *marker, struct lp_range bytes) {
    const size_t word_size = sizeof(uintptr_t);
    const uintptr_t address_bits = ((uintptr_t)1 << (marker->unseen.end >> 47 ? 48 : 47)) - 1, low = (uintptr_t)1 << 32;
    const struct lp_range unseen = marker->unseen;
    for (uintptr_t at = (bytes.start + word_size - 1) & -word_size; at + word_size <= bytes.end; at += word_size) {
        uintptr_t word = lp_word_at(at);
        if (word > address_bits && lp_range_has(unseen, word & address_bits))
            lp_mark_value(marker, word & address_bits);
        if (LP_UNLIKELY(marker->segment_count) && word)
            reach_segments(marker, word);
        if (LP_UNLIKELY(lp_range_has(marker->watched, word)))
            marker->watched.end = word;
    }
    if (unseen.end <= low)
        return;
    const struct lp_range high = {unseen.start > low ? unseen.start : low, unseen.end};
    for (uintptr_t at = bytes.start; at + word_size <= bytes.end; at++)
        if (LP_UNLIKELY(lp_range_has(high, lp_word_at(at))) && at % word_size != 0)
            reach_if_start(marker, lp_word_at(at));
}

bool lp_leads_to_unseen(const struct lp_marker *marker, struct lp_range words) {
    for (uintptr_t at = words.start; at + sizeof at <= words.end; at += sizeof at) {
        uintptr_t word = lp_untagged(lp_word_at(at));
        size_t index = lp_first_block_after(marker->blocks, marker->count, word);
        if (index < marker->count && marker->blocks[index].address <= word && marker->marks[index] == LP_MARK_UNSEEN)
            return true;
    }
    return false;
}

static void scan(struct lp_marker *marker, const struct lp_scanned_block *block) {
    marker->scan_block(marker, (struct lp_range){block->address, block->address + block->size});
}

void lp_marker_follow(struct lp_marker *marker) {
    while (marker->pending_count > 0)
        scan(marker, &marker->blocks[marker->pending[--marker->pending_count]]);
}

bool lp_marker_begin_again(struct lp_marker *marker) {
    lp_marker_follow(marker);
    for (size_t i = 0; i < marker->count; i++)
        if (marker->marks[i] == LP_MARK_UNSEEN)
            marker->unseen = (struct lp_range){marker->unseen.end ? marker->unseen.start : marker->blocks[i].address,
                                               end_of(&marker->blocks[i])};
    marker->pass = LP_PASS_AGAIN;
    return marker->unseen.end != 0;
}

void lp_marker_follow_again(struct lp_marker *marker) {
    for (size_t i = 0; i < marker->count; i++)
        if (marker->marks[i] == LP_MARK_REACHED)
            scan(marker, &marker->blocks[i]);
    marker->pass = LP_PASS_THOROUGH;
    lp_marker_follow(marker);
}

static void lead(struct lp_marker *marker, uint32_t index) {
    marker->mark = marker->marks[index] = LP_MARK_LOST + index;
    scan(marker, &marker->blocks[index]);
    lp_marker_follow(marker);
}

/* A block of another group may lead back to that group's leader, which is then lost only indirectly. No leader can be
 * reached from an earlier one, so those that remain when the groups are made again from the last are the true ones. */
static void regroup(struct lp_marker *marker) {
    for (uint32_t i = 0; i < marker->count; i++)
        if (marker->marks[i] != LP_MARK_REACHED && marker->marks[i] != LP_MARK_LOST + i)
            marker->marks[i] = LP_MARK_UNSEEN;
    for (uint32_t i = (uint32_t)marker->count; i-- > 0;)
        if (marker->marks[i] == LP_MARK_LOST + i)
            lead(marker, i);
}

void lp_marker_finish(struct lp_marker *marker) {
    lp_marker_follow(marker);
    for (uint32_t i = 0; i < marker->count; i++)
        if (marker->marks[i] == LP_MARK_UNSEEN)
            lead(marker, i);
    if (marker->has_met_other_group)
        regroup(marker);
}

uint32_t lp_marker_leader(struct lp_marker *marker, uint32_t index) {
    uint32_t leader = index;
    while (marker->marks[leader] != LP_MARK_LOST + leader)
        leader = marker->marks[leader] - LP_MARK_LOST;
    /* A list that was built from its tail makes one long chain. */
    for (uint32_t next; index != leader; index = next) {
        next = marker->marks[index] - LP_MARK_LOST;
        marker->marks[index] = LP_MARK_LOST + leader;
    }
    return leader;
}
