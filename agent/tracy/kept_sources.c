#include "agent/tracy/kept_sources.h"

enum {
    BUCKET_BITS = 17,
    SOURCES_MAX = 1 << (BUCKET_BITS - 1),
    TEXT_COUNT = 3
};

struct entry {
    struct limpet_source source;
    uint64_t hash;
    char texts[];
};

/* A source's number is its place in `words`, of which the first is never used. */
struct store {
    _Atomic uint32_t count, used_words;
    _Atomic uint32_t buckets[1 << BUCKET_BITS];
    uint64_t words[1 << LP_KEPT_SOURCE_BITS];
};

static _Atomic(struct store *) store;

static struct store *find_store(void) {
    const struct lp_instrumentation *agent = lp_tracy_agent();
    if (!store && agent)
        atomic_compare_exchange_strong(&store, &(struct store *){NULL}, agent->map(sizeof(struct store)));
    return store;
}

static uint64_t hash_text(uint64_t hash, struct lp_counted_text text) {
    size_t at = 0;
    for (; at + sizeof(uintptr_t) <= text.size; at += sizeof(uintptr_t))
        hash = lp_mix(hash, lp_word_at((uintptr_t)text.text + at));
    uint64_t tail = 0;
    for (; at < text.size; at++)
        tail = tail << 8 | (uint8_t)text.text[at];
    return lp_mix(lp_mix(hash, tail), text.size);
}

/* 0 if there is no room. */
static uint32_t add(const struct lp_counted_text *texts, struct limpet_source source, uint64_t hash) {
    size_t size = sizeof(struct entry) + texts[0].size + texts[1].size + texts[2].size + TEXT_COUNT;
    uint32_t words = (uint32_t)((size + sizeof(uint64_t) - 1) / sizeof(uint64_t));
    if (store->count >= SOURCES_MAX || store->used_words + words >= LP_COUNT(store->words))
        return 0;
    store->count++;
    uint32_t number = atomic_fetch_add(&store->used_words, words) + 1;
    if (number + words > LP_COUNT(store->words))
        return 0;
    struct entry *entry = (struct entry *)&store->words[number];
    *entry = (struct entry){source, hash};
    const char **copies[TEXT_COUNT] = {&entry->source.name, &entry->source.function, &entry->source.file};
    char *at = entry->texts;
    for (size_t i = 0; i < TEXT_COUNT; at += texts[i++].size + 1)
        *copies[i] = memcpy(at, texts[i].size ? texts[i].text : "", texts[i].size);
    return number;
}

uint32_t lp_keep_source(const struct lp_counted_text texts[TEXT_COUNT], uint32_t line, uint32_t colour) {
    struct lp_counted_text cut[TEXT_COUNT];
    uint64_t hash = lp_mix(1, (uint64_t)line << 32 | colour);
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        cut[i] = (struct lp_counted_text){texts[i].text,
                                          texts[i].text ? lp_least(texts[i].size, LP_SOURCE_TEXT_SIZE_MAX) : 0};
        hash = hash_text(hash, cut[i]);
    }
    if (!find_store())
        return 0;
    uint32_t added = 0;
    for (size_t at = hash >> (64 - BUCKET_BITS);; at = (at + 1) % LP_COUNT(store->buckets)) {
        uint32_t number = store->buckets[at];
        if (!number) {
            added = added ? added : add(cut, (struct limpet_source){.line = line, colour}, hash);
            if (!added || atomic_compare_exchange_strong(&store->buckets[at], &number, added))
                return added;
        }
        if (((const struct entry *)&store->words[number])->hash == hash)
            return number;
    }
}

const struct limpet_source *lp_kept_source(uint32_t number) {
    static const struct limpet_source rest = {"(other zones)", "", ""};
    return number && store ? (const struct limpet_source *)&store->words[number] : &rest;
}
