#include "agent/leaks/marker.h"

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

static void reach(struct lp_marker *marker, size_t index) {
    uint32_t *mark = &marker->marks[index];
    if (*mark == LP_MARK_UNSEEN)
        marker->pending[marker->pending_count++] = (uint32_t)index;
    /* An earlier leader joins this one, with all that it leads. */
    if (*mark == LP_MARK_UNSEEN || *mark == LP_MARK_LOST + index)
        *mark = marker->mark;
}

void lp_mark_words(struct lp_marker *marker, struct lp_range words, bool is_allocators) {
    const size_t word_size = sizeof(uintptr_t);
    struct lp_range heap = {marker->blocks[0].address, end_of(&marker->blocks[marker->count - 1])};
    for (uintptr_t at = (words.start + word_size - 1) & -word_size; at + word_size <= words.end; at += word_size) {
        uintptr_t word = lp_word_at(at);
        if (!lp_range_has(heap, word))
            continue;
        size_t index = lp_first_block_after(marker->blocks, marker->count, word);
        const struct lp_scanned_block *block = &marker->blocks[index];
        bool is_header = is_allocators && word > block->address && word % 16 == 0 && word + word_size >= end_of(block);
        if (word >= block->address && !is_header)
            reach(marker, index);
    }
}

static void follow_pending(struct lp_marker *marker) {
    while (marker->pending_count > 0) {
        const struct lp_scanned_block *block = &marker->blocks[marker->pending[--marker->pending_count]];
        marker->scan_block(marker, (struct lp_range){block->address, block->address + block->size});
    }
}

void lp_marker_finish(struct lp_marker *marker) {
    follow_pending(marker);
    for (uint32_t i = 0; i < marker->count; i++) {
        if (marker->marks[i] != LP_MARK_UNSEEN)
            continue;
        marker->mark = LP_MARK_LOST + i;
        reach(marker, i);
        follow_pending(marker);
    }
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
