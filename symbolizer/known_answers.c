/* A record is an address, an extent, a count, and for each symbol its line, function and file. The strings keep their
 * NUL, so that answers can point into the records. */
#include "symbolizer/known_answers.h"

#include <stdlib.h>
#include <string.h>

#include "base/cache.h"
#include "base/cursor.h"

static void put_string(struct lp_buffer *out, const char *text) {
    lp_buffer_put_sized(out, text, text ? strlen(text) + 1 : 0);
}

static const char *take_string(struct lp_cursor *in) {
    struct lp_cursor text = lp_take_sized(in);
    return lp_cursor_left(&text) > 0 && text.end[-1] == '\0' ? (const char *)text.at : NULL;
}

static struct lp_symbols take_symbols(struct lp_known_answers *known, struct lp_cursor *in) {
    struct lp_extent extent;
    extent.offset = (uint32_t)lp_take_varint(in);
    extent.size = (uint32_t)lp_take_varint(in);
    extent.is_forwarder = lp_take_varint(in);
    known->found.count = 0;
    for (uint64_t left = lp_take_varint(in); left > 0 && !in->failed; left--) {
        struct lp_symbol symbol = {.line = (uint32_t)lp_take_varint(in)};
        symbol.function = take_string(in);
        symbol.file = take_string(in);
        if (!symbol.function)
            lp_cursor_fail(in);
        LP_VECTOR_PUSH(&known->found, symbol);
    }
    return (struct lp_symbols){known->found.items, known->found.count, extent};
}

void lp_known_answers_init(struct lp_known_answers *known, char *name) {
    *known = (struct lp_known_answers){name};
    lp_cache_load(name, &known->records);
    struct lp_cursor in = lp_cursor_over(known->records.bytes, known->records.size);
    while (lp_cursor_left(&in) > 0) {
        uint64_t address = lp_take_varint(&in);
        lp_map_put(&known->record_of_address, address, (uint64_t)(in.at - known->records.bytes));
        take_symbols(known, &in);
    }
    if (in.failed) {
        lp_map_deinit(&known->record_of_address);
        known->records.size = 0;
    }
}

void lp_known_answers_deinit(struct lp_known_answers *known, bool is_trusted) {
    if (known->has_news && is_trusted)
        lp_cache_store(known->name, &known->records);
    LP_VECTOR_DEINIT(&known->found);
    lp_map_deinit(&known->record_of_address);
    lp_buffer_deinit(&known->records);
    free(known->name);
}

struct lp_symbols lp_known_answers_find(struct lp_known_answers *known, uint64_t address) {
    uint64_t offset = lp_map_get(&known->record_of_address, address);
    if (!offset)
        return (struct lp_symbols){0};
    struct lp_cursor in = lp_cursor_over(known->records.bytes + offset, known->records.size - offset);
    return take_symbols(known, &in);
}

void lp_known_answers_add(struct lp_known_answers *known, uint64_t address, struct lp_symbols symbols) {
    struct lp_buffer *out = &known->records;
    if (!known->name)
        return;
    size_t start = out->size;
    lp_buffer_put_varint(out, address);
    size_t record = out->size;
    lp_buffer_put_varint(out, symbols.extent.offset);
    lp_buffer_put_varint(out, symbols.extent.size);
    lp_buffer_put_varint(out, symbols.extent.is_forwarder);
    lp_buffer_put_varint(out, symbols.count);
    for (const struct lp_symbol *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++) {
        lp_buffer_put_varint(out, symbol->line);
        put_string(out, symbol->function);
        put_string(out, symbol->file);
    }
    if (out->size > LP_CACHE_ENTRY_MAX) {
        out->size = start;
        return;
    }
    lp_map_put(&known->record_of_address, address, record);
    known->has_news = true;
}
