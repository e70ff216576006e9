#include "agent/instrumentation/sources.h"

size_t lp_length_up_to(const char *text, size_t most) {
    size_t length = 0;
    while (text && length < most && ((const volatile char *)text)[length]) /* or it could become a call of libc's */
        length++;
    return length;
}

void lp_sources_forget(struct lp_known_sources *known) {
    if (known->count > 0)
        memset(known, 0, sizeof *known);
}

static bool define(struct lp_ring *ring, uint16_t id, const struct limpet_source *source) {
    const char *const texts[] = {source->name, source->function, source->file};
    size_t lengths[LP_COUNT(texts)], size = sizeof(struct lp_source_record);
    for (size_t i = 0; i < LP_COUNT(texts); i++)
        size += (lengths[i] = lp_length_up_to(texts[i], LP_SOURCE_TEXT_SIZE_MAX)) + 1;
    struct lp_source_record *record = lp_ring_begin(ring, LP_RECORD_SOURCE, size, id);
    if (!record)
        return false;
    record->line = source->line;
    record->colour = source->colour;
    char *at = record->texts;
    for (size_t i = 0; i < LP_COUNT(texts); at += lengths[i++] + 1) {
        memcpy(at, lengths[i] ? texts[i] : "", lengths[i]);
        at[lengths[i]] = '\0';
    }
    lp_ring_end(ring, &record->record);
    return true;
}

uint16_t lp_source_id(struct lp_known_sources *known, struct lp_ring *ring, const struct limpet_source *source) {
    uint64_t key = lp_source_key(source);
    uint16_t id = lp_source_slot(known, key);
    if (known->keys[id])
        return id;
    if (known->count >= LP_COUNT(known->keys) / 4 * 3) {
        lp_sources_forget(known);
        id = lp_source_slot(known, key);
    }
    if (define(ring, id, source)) {
        known->keys[id] = key;
        known->count++;
    }
    return id;
}
