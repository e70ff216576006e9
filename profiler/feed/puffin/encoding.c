#include "profiler/feed/puffin/encoding.h"

#include <inttypes.h>
#include <lz4.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum {
    TEXT_SIZE_MAX = 127,
    COMPRESSED_BY_LZ4 = 1,
    SOME = 1
};

/* As bincode has it: a byte, or a marker and a wider number. */
static void put_number(struct lp_buffer *out, uint64_t value) {
    size_t width = value <= 250 ? 1 : value <= UINT16_MAX ? 2 : value <= UINT32_MAX ? 4 : 8;
    if (width > 1)
        lp_buffer_put_fixed(out, width == 2 ? 0xfb : width == 4 ? 0xfc : 0xfd, 1);
    lp_buffer_put_fixed(out, value, width);
}

static void put_time(struct lp_buffer *out, uint64_t time) {
    put_number(out, lp_zigzag(time));
}

static void put_string(struct lp_buffer *out, const char *text) {
    char *valid = lp_text_valid_utf8(text);
    put_number(out, strlen(valid));
    lp_buffer_put(out, valid, strlen(valid));
    free(valid);
}

static void put_part(struct lp_buffer *out, const struct lp_buffer *part) {
    lp_buffer_put_fixed(out, part->size, 4);
    lp_buffer_put(out, part->bytes, part->size);
}

/* No scope has the id 0. */
static uint64_t define(struct lp_puffin_frame *frame, uint32_t id) {
    const struct lp_catalog *catalog = frame->catalog;
    const struct lp_zone *zone = &catalog->zones.items[id];
    LP_VECTOR_EXTEND(&frame->is_defined, (size_t)id + 1);
    if (frame->is_defined.items[id])
        return id + 1ULL;
    struct lp_buffer *out = &frame->definitions;
    struct lp_location place = lp_zone_location(catalog, zone);
    bool has_own_name = lp_zone_has_own_name(catalog, zone);
    frame->is_defined.items[id] = true;
    frame->definition_count++;
    put_number(out, SOME);
    put_number(out, id + 1ULL);
    put_number(out, has_own_name);
    if (has_own_name)
        put_string(out, lp_catalog_text(catalog, zone->name));
    put_string(out, lp_catalog_text(catalog, has_own_name ? place.function : zone->name));
    put_string(out, lp_catalog_text(catalog, place.file));
    put_number(out, place.line);
    return id + 1ULL;
}

/* A call's own name, its text and its value, as far as there is room. */
static void put_details(const struct lp_catalog *catalog, const struct lp_puffin_scope *scope, struct lp_buffer *out) {
    char value[24] = "";
    if (!scope->name && !scope->text && !scope->has_value) {
        lp_buffer_put_fixed(out, 0, 1);
        return;
    }
    if (scope->has_value)
        snprintf(value, sizeof value, scope->value_is_unsigned ? "%" PRIu64 : "%" PRId64, scope->value);
    char *joined = lp_format("%s%s%s%s%s", lp_catalog_text(catalog, scope->name),
                             scope->name && (scope->text || *value) ? ", " : "", lp_catalog_text(catalog, scope->text),
                             scope->text && *value ? ", " : "", value);
    char *text = lp_text_valid_utf8(joined);
    size_t size = lp_text_fitting(text, TEXT_SIZE_MAX);
    lp_buffer_put_fixed(out, size, 1);
    lp_buffer_put(out, text, size);
    free(text);
    free(joined);
}

struct open_record {
    size_t children_at;
    uint64_t end;
};

static void close_record(struct lp_buffer *stream, struct open_record record) {
    uint64_t size = stream->size - record.children_at;
    memcpy(stream->bytes + record.children_at - sizeof size, &size, sizeof size);
    lp_buffer_put_fixed(stream, ')', 1);
    lp_buffer_put_fixed(stream, record.end, 8);
}

/* Returns the greatest depth. */
static size_t put_stream(struct lp_puffin_frame *frame, const struct lp_puffin_scope *scopes, size_t count,
                         struct lp_buffer *stream) {
    uint64_t epoch = frame->catalog->recording.started_at;
    LP_VECTOR(struct open_record) open = {0};
    size_t depth = 0;
    for (const struct lp_puffin_scope *scope = scopes; scope < scopes + count; scope++) {
        while (open.count > scope->depth)
            close_record(stream, open.items[--open.count]);
        lp_buffer_put_fixed(stream, '(', 1);
        lp_buffer_put_fixed(stream, define(frame, scope->zone), 4);
        lp_buffer_put_fixed(stream, epoch + scope->start, 8);
        put_details(frame->catalog, scope, stream);
        lp_buffer_put_fixed(stream, 0, 8);
        LP_VECTOR_PUSH(&open, {stream->size, epoch + scope->end});
        depth = LP_MAX(depth, open.count);
    }
    while (open.count > 0)
        close_record(stream, open.items[--open.count]);
    LP_VECTOR_DEINIT(&open);
    return depth;
}

void lp_puffin_add_row(struct lp_puffin_frame *frame, uint64_t order, const char *name,
                       const struct lp_puffin_scope *scopes, size_t count) {
    const struct lp_puffin_scope *last = &scopes[count - 1];
    while (last->depth > 0)
        last--;
    uint64_t epoch = frame->catalog->recording.started_at, start = epoch + scopes->start, end = epoch + last->end;
    struct lp_buffer stream = {0}, *out = &frame->rows;
    size_t depth = put_stream(frame, scopes, count, &stream);
    put_number(out, SOME);
    put_time(out, epoch + order);
    put_string(out, name);
    put_number(out, stream.size);
    lp_buffer_put(out, stream.bytes, stream.size);
    put_number(out, count);
    put_number(out, depth);
    put_time(out, start);
    put_time(out, end);

    frame->start = frame->row_count++ ? LP_MIN(frame->start, start) : start;
    frame->end = LP_MAX(frame->end, end);
    frame->stream_size += stream.size;
    frame->scope_count += count;
    lp_buffer_deinit(&stream);
}

static struct lp_buffer list_of(uint64_t count, const struct lp_buffer *items) {
    struct lp_buffer list = {0};
    put_number(&list, count);
    lp_buffer_put(&list, items->bytes, items->size);
    return list;
}

static void put_compressed(struct lp_buffer *out, const struct lp_buffer *part) {
    int room = LZ4_compressBound((int)part->size);
    char *packed = lp_allocate((size_t)room, 1);
    size_t size = (size_t)LZ4_compress_default((const char *)part->bytes, packed, (int)part->size, room);
    lp_buffer_put_fixed(out, 4 + size, 4);
    lp_buffer_put_fixed(out, COMPRESSED_BY_LZ4, 1);
    lp_buffer_put_fixed(out, part->size, 4);
    lp_buffer_put(out, packed, size);
    free(packed);
}

void lp_puffin_finish_frame(struct lp_puffin_frame *frame, struct lp_buffer *out) {
    if (frame->row_count > 0) {
        struct lp_buffer facts = {0}, rows = list_of(frame->row_count, &frame->rows),
                         definitions = list_of(frame->definition_count, &frame->definitions);
        put_number(&facts, frame->index);
        put_time(&facts, frame->start);
        put_time(&facts, frame->end);
        put_number(&facts, frame->stream_size);
        put_number(&facts, frame->scope_count);
        lp_buffer_put(out, "PFD4", 4);
        put_part(out, &facts);
        put_compressed(out, &rows);
        put_part(out, &definitions);
        lp_buffer_deinit(&facts);
        lp_buffer_deinit(&rows);
        lp_buffer_deinit(&definitions);
    }
    frame->index++;
    frame->end = frame->stream_size = frame->scope_count = frame->row_count = frame->definition_count = 0;
    frame->rows.size = frame->definitions.size = 0;
}

void lp_puffin_frame_deinit(struct lp_puffin_frame *frame) {
    lp_buffer_deinit(&frame->rows);
    lp_buffer_deinit(&frame->definitions);
    LP_VECTOR_DEINIT(&frame->is_defined);
}
