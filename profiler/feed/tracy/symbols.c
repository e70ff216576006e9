/* Tracy adds samples up by symbol. A function's symbol is its start, and one that was inlined has an address of its own
 * inside the function that holds it. */
#include <xxhash.h>

#include "base/memory.h"
#include "profiler/feed/tracy/replay.h"
#include "symbolizer/ranges.h"

enum {
    ENTRIES_MAX = UINT8_MAX
};

struct symbol {
    const char *file;
    uint32_t line, size;
    uint64_t name; /* a hash */
};

struct answer {
    struct lp_tracy_place place;
    struct lp_symbol entries[ENTRIES_MAX];
    size_t count;
    struct lp_extent extent;
};

/* Past the limit, each takes the last one's place, so that the real function is kept. */
static void add_entry(const struct lp_tracy_replay *replay, struct answer *answer, struct lp_symbol entry) {
    answer->count = LP_MIN(answer->count + 1, replay->options->symbols->no_inline ? 1 : ENTRIES_MAX);
    answer->entries[answer->count - 1] = entry;
}

static void look_up(struct lp_tracy_replay *replay, struct answer *answer) {
    const struct lp_catalog *catalog = &replay->catalog;
    struct lp_tracy_place place = answer->place;
    const struct lp_frame *frame = &catalog->frames.items[place.frame];
    if (place.frame && frame->location_count) {
        answer->extent = frame->extent;
        for (uint32_t i = 0; i < frame->location_count; i++) {
            struct lp_location location = catalog->locations.items[frame->first_location + i];
            add_entry(replay, answer,
                      (struct lp_symbol){lp_catalog_text(catalog, location.function),
                                         lp_catalog_text(catalog, location.file), location.line});
        }
    } else if (place.module && (place.frame || replay->code.has_sent_code)) { /* Tracy asks about each instruction */
        struct lp_symbols symbols =
            lp_local_code_symbolize(&replay->code.local, place.module, place.address, replay->process);
        answer->extent = symbols.extent;
        for (size_t i = 0; i < symbols.count; i++)
            add_entry(replay, answer, symbols.items[i]);
    }
}

static struct symbol *symbol_at(const struct lp_tracy_code *code, uint64_t address) {
    return lp_map_get_pointer(&code->symbol_of_address, address);
}

static uint64_t hash_of(const char *name, uint64_t seed) {
    return XXH3_64bits_withSeed(name, strlen(name), seed);
}

static uint64_t add_symbol(struct lp_tracy_replay *replay, uint64_t address, const struct lp_symbol *entry,
                           uint32_t size) {
    struct symbol *symbol = LP_NEW(struct symbol);
    *symbol = (struct symbol){lp_tracy_name_source(&replay->names, entry->file), entry->line, size,
                              hash_of(entry->function, 0)};
    lp_map_put_pointer(&replay->code.symbol_of_address, address, symbol);
    return address;
}

/* Gives the name an address for good within `owner`: the first free one of `room`, from `near` on.
 * 0 if there is none. */
static uint64_t symbol_by_name(struct lp_tracy_replay *replay, const struct lp_symbol *entry, uint64_t owner,
                               struct lp_range room, uint64_t near) {
    uint64_t identity = hash_of(entry->function, owner),
             known = lp_map_get(&replay->code.address_of_identity, identity);
    for (uint64_t i = 0, size = room.end - room.start; i < size && !known; i++) {
        uint64_t address = room.start + (near - room.start + i) % size;
        if (!symbol_at(&replay->code, address))
            lp_map_put(&replay->code.address_of_identity, identity, known = add_symbol(replay, address, entry, 0));
    }
    return known;
}

/* Fills in the symbol of each entry, and returns the function's size. */
static uint32_t find_symbols(struct lp_tracy_replay *replay, const struct answer *answer, uint64_t *ret) {
    const struct lp_symbol *function = &answer->entries[answer->count - 1];
    uint64_t address = answer->place.shown, start = address - answer->extent.offset;
    const struct symbol *known = answer->extent.size ? symbol_at(&replay->code, start) : NULL;
    /* A symbol for each function that is merely called would have Tracy fetch the code of the whole program. */
    if (!known && !answer->place.frame) {
        lp_map_put(&replay->code.nameless, address, true);
        return 0;
    }
    if (!answer->extent.size || (known && known->name != hash_of(function->function, 0))) {
        ret[answer->count - 1] =
            symbol_by_name(replay, function, answer->place.module, (struct lp_range){address, address + 256}, address);
        return 0;
    }
    ret[answer->count - 1] = known ? start : add_symbol(replay, start, function, answer->extent.size);
    struct lp_range inside = {start + 1, start + answer->extent.size};
    for (size_t i = 0; i + 1 < answer->count; i++)
        ret[i] = symbol_by_name(replay, &answer->entries[i], start, inside, LP_MAX(address, inside.start));
    return answer->extent.size;
}

void lp_tracy_answer_frame(struct lp_tracy_replay *replay, uint64_t address) {
    struct lp_tracy_output *out = &replay->out;
    struct answer answer = {lp_tracy_locate(replay, address)};
    uint64_t symbols[ENTRIES_MAX] = {0};
    look_up(replay, &answer);
    uint32_t size = answer.count ? find_symbols(replay, &answer, symbols) : 0;
    if (!answer.count)
        add_entry(replay, &answer, (struct lp_symbol){"[unknown]"});

    const char *image = lp_catalog_text(&replay->catalog, replay->catalog.modules.items[answer.place.module].path);
    lp_tracy_send_string(out, LP_TRACY_FIRST_STRING, *image ? image : "[unknown]");
    lp_tracy_begin(out, LP_TRACY_FRAME_COUNT, 0);
    lp_tracy_put(out, address, 8);
    lp_tracy_put(out, answer.count, 1);
    for (size_t i = 0; i < answer.count; i++) {
        lp_tracy_send_string(out, LP_TRACY_FIRST_STRING, answer.entries[i].function);
        lp_tracy_send_string(out, LP_TRACY_SECOND_STRING, lp_tracy_name_source(&replay->names, answer.entries[i].file));
        lp_tracy_begin(out, LP_TRACY_STACK_FRAME, 0);
        lp_tracy_put(out, answer.entries[i].line, 4);
        lp_tracy_put(out, symbols[i], 8);
        lp_tracy_put(out, i + 1 == answer.count ? size : 0, 4);
    }
}

/* Empty if they are not to be had. */
static struct lp_cursor bytes_of(struct lp_tracy_replay *replay, uint64_t address) {
    const struct symbol *symbol = symbol_at(&replay->code, address);
    struct lp_tracy_place place = lp_tracy_locate(replay, address);
    if (!symbol || !symbol->size || !place.module || replay->options->withholds_source)
        return (struct lp_cursor){0};
    struct lp_cursor bytes = lp_local_code_bytes(&replay->code.local, place.module, place.address);
    return lp_take_bytes(&bytes, symbol->size);
}

void lp_tracy_answer_symbol(struct lp_tracy_replay *replay, uint64_t address) {
    const struct symbol *symbol = symbol_at(&replay->code, address);
    struct lp_symbol start = {.file = symbol ? symbol->file : "[unknown]", symbol ? symbol->line : 0};
    /* The capture has only some line of the function, and its file has the first. */
    if (start.line && bytes_of(replay, address).at) {
        struct lp_tracy_place place = lp_tracy_locate(replay, address);
        struct lp_symbols found =
            lp_local_code_symbolize(&replay->code.local, place.module, place.address, replay->process);
        const struct lp_symbol *outer = &found.items[found.count - 1];
        if (outer->line)
            start = (struct lp_symbol){.file = lp_tracy_name_source(&replay->names, outer->file), outer->line};
    }
    lp_tracy_send_string(&replay->out, LP_TRACY_FIRST_STRING, start.file);
    lp_tracy_begin(&replay->out, LP_TRACY_SYMBOL, 0);
    lp_tracy_put(&replay->out, start.line, 4);
    lp_tracy_put(&replay->out, address, 8);
}

void lp_tracy_answer_code(struct lp_tracy_replay *replay, uint64_t address, uint32_t size) {
    struct lp_cursor bytes = bytes_of(replay, address);
    if (size == 0 || size != lp_cursor_left(&bytes) || size > LP_TRACY_PAYLOAD_SIZE_MAX) {
        lp_tracy_begin(&replay->out, LP_TRACY_NO_CODE, 0);
        return;
    }
    lp_tracy_send_keyed(&replay->out, LP_TRACY_CODE, address, bytes, 4);
    replay->code.has_sent_code = true;
}

void lp_tracy_code_deinit(struct lp_tracy_code *code) {
    LP_MAP_EACH (entry, &code->symbol_of_address)
        free(symbol_at(code, entry->key));
    struct lp_map *maps[] = {&code->frame_of_address, &code->region_of_place, &code->nameless, &code->symbol_of_address,
                             &code->address_of_identity};
    for (size_t i = 0; i < LP_COUNT(maps); i++)
        lp_map_deinit(maps[i]);
    LP_VECTOR_DEINIT(&code->address_of_frame);
    LP_VECTOR_DEINIT(&code->regions);
    lp_local_code_deinit(&code->local);
}
