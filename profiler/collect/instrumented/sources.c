#include "profiler/collect/instrumented/sources.h"

#include <string.h>
#include <xxhash.h>

enum {
    SOURCES_MAX = 100000,
    TEXTS_MAX = 4000000,
    TEXT_SIZE_MAX = 256 << 20
};

static uint64_t identity_of(struct lp_source source) {
    const char *const texts[] = {source.name, source.function, source.file};
    uint64_t identity = lp_pair(source.line, source.colour);
    for (size_t i = 0; i < LP_COUNT(texts); i++)
        identity = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), identity);
    return identity;
}

static uint32_t add_zone(struct lp_catalog *catalog, struct lp_source source) {
    const char *name = *source.name ? source.name : *source.function ? source.function : "(unnamed)";
    struct lp_zone zone = {lp_strings_intern(&catalog->strings, name), .entry = (uint32_t)catalog->frames.count,
                           .is_instrumented = true, .colour = source.colour & LP_COLOUR_MAX};
    struct lp_location location = {*source.function ? lp_strings_intern(&catalog->strings, source.function)
                                                    : zone.name};
    location.file = lp_strings_intern(&catalog->strings, source.file);
    location.line = source.line;
    LP_VECTOR_PUSH(&catalog->frames, {0});
    lp_catalog_add_location(catalog, zone.entry, location);
    LP_VECTOR_PUSH(&catalog->called_zones, (uint32_t)catalog->zones.count);
    LP_VECTOR_PUSH(&catalog->zones, zone);
    return (uint32_t)catalog->zones.count - 1;
}

uint32_t lp_source_zone(struct lp_sources *sources, struct lp_catalog *catalog, struct lp_source source) {
    struct lp_map *known = &sources->zone_of_identity;
    if (known->count >= SOURCES_MAX && !lp_map_get(known, identity_of(source)))
        source = (struct lp_source){"(other zones)", "", ""};
    uint64_t identity = identity_of(source), zone = lp_map_get(known, identity);
    if (!zone)
        lp_map_put(known, identity, zone = add_zone(catalog, source));
    return (uint32_t)zone;
}

bool lp_sources_keep_text(struct lp_sources *sources, struct lp_catalog *catalog, const char *text, uint32_t *ret) {
    if ((*ret = lp_strings_find(&catalog->strings, text)) || !*text)
        return true;
    if (sources->text_count >= TEXTS_MAX || sources->text_size >= TEXT_SIZE_MAX)
        return false;
    sources->text_count++;
    sources->text_size += strlen(text);
    *ret = lp_strings_intern(&catalog->strings, text);
    return true;
}
