#define ZSTD_STATIC_LINKING_ONLY /* for the name of a parameter, which a shared zstd takes or refuses */
#include "profiler/capture/block.h"

#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/os.h"

/* As in PNG, the first and last bytes show up a transfer that took the file for text. */
static const char MAGIC[8] = "\x89limpet\n";

enum {
    FIELD_SIZE = 4,
    CHECKED_HEADER_SIZE = LP_BLOCK_HEADER_SIZE - FIELD_SIZE,
    ALWAYS = 1 /* ZSTD_ps_enable, which had another name before 1.5.1 */
};

static uint32_t checksum(const void *bytes, size_t size) {
    return (uint32_t)XXH3_64bits(bytes, size);
}

void lp_put_signature(struct lp_buffer *out) {
    lp_buffer_put(out, MAGIC, sizeof MAGIC);
    lp_buffer_put_fixed(out, LP_FORMAT_VERSION, FIELD_SIZE);
}

bool lp_has_signature(int fd) {
    char start[sizeof MAGIC];
    return lp_os_read_at(fd, start, sizeof start, 0) == sizeof start && memcmp(start, MAGIC, sizeof MAGIC) == 0;
}

/* In noise, the search for repeats takes most of the time and saves nothing. The least level hardly searches, but by
 * itself it would not code the bytes by their frequency either. */
static void choose_effort(ZSTD_CCtx *compressor, bool is_noise) {
    bool codes_bytes = !ZSTD_isError(ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode, ALWAYS));
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, is_noise && codes_bytes ? ZSTD_minCLevel() : 1);
}

static void put_frame(struct lp_buffer *out, ZSTD_CCtx *compressor, const struct lp_block_part *part) {
    choose_effort(compressor, part->is_noise);
    size_t room = ZSTD_compressBound(part->size);
    size_t size = ZSTD_compress2(compressor, lp_buffer_reserve(out, room), room, part->bytes, part->size);
    if (ZSTD_isError(size))
        lp_out_of_memory(); /* nothing else can go wrong with these arguments */
    out->size += size;
}

void lp_put_block(struct lp_buffer *out, ZSTD_CCtx *compressor, enum lp_block_kind kind,
                  const struct lp_block_part *parts, size_t part_count) {
    size_t header = out->size, body = header + LP_BLOCK_HEADER_SIZE, content_size = 0;
    lp_buffer_reserve(out, LP_BLOCK_HEADER_SIZE);
    out->size = body;
    for (size_t i = 0; i < part_count; i++) {
        if (parts[i].size)
            put_frame(out, compressor, &parts[i]);
        content_size += parts[i].size;
    }

    size_t end = out->size;
    out->size = header;
    lp_buffer_put_fixed(out, kind, FIELD_SIZE);
    lp_buffer_put_fixed(out, end - body, FIELD_SIZE);
    lp_buffer_put_fixed(out, content_size, FIELD_SIZE);
    lp_buffer_put_fixed(out, checksum(out->bytes + body, end - body), FIELD_SIZE);
    lp_buffer_put_fixed(out, checksum(out->bytes + header, CHECKED_HEADER_SIZE), FIELD_SIZE);
    out->size = end;
}

static size_t read_bytes(const struct lp_block_reader *reader, void *bytes, size_t size, uint64_t offset) {
    return reader->only_kind ? lp_os_read_at(reader->fd, bytes, size, offset) : lp_os_read_all(reader->fd, bytes, size);
}

struct lp_error *lp_block_reader_init(struct lp_block_reader *reader, int fd, const char *name, uint32_t only_kind) {
    *reader = (struct lp_block_reader){fd, only_kind, .next_offset = LP_SIGNATURE_SIZE};
    reader->decompressor = lp_allocated(ZSTD_createDCtx());

    uint8_t signature[LP_SIGNATURE_SIZE];
    size_t size = read_bytes(reader, signature, sizeof signature, 0);
    if (size == 0)
        return lp_errorf("%s is empty; make a capture with 'limpet run'", name);
    if (memcmp(signature, MAGIC, LP_MIN(size, sizeof MAGIC)) != 0)
        return lp_errorf("%s is not a limpet capture; make one with 'limpet run'", name);
    if (size < sizeof signature)
        return lp_errorf("%s is cut short before anything that was recorded; record it again", name);

    struct lp_cursor field = lp_cursor_over(signature + sizeof MAGIC, FIELD_SIZE);
    unsigned version = (unsigned)lp_take_fixed(&field, FIELD_SIZE);
    if (version != LP_FORMAT_VERSION)
        return lp_errorf("%s has format version %u, and this limpet reads version %d; use a newer limpet", name,
                         version, LP_FORMAT_VERSION);
    return NULL;
}

void lp_block_reader_deinit(struct lp_block_reader *reader) {
    lp_buffer_deinit(&reader->stored);
    lp_buffer_deinit(&reader->content);
    ZSTD_freeDCtx(reader->decompressor);
}

enum lp_block_result lp_block_read(struct lp_block_reader *reader, uint32_t *kind, struct lp_cursor *content) {
    reader->offset = reader->next_offset;
    uint8_t header[LP_BLOCK_HEADER_SIZE];
    size_t got = read_bytes(reader, header, sizeof header, reader->offset);
    if (got < sizeof header)
        return got == 0 ? LP_BLOCK_END : LP_BLOCK_CUT;

    struct lp_cursor in = lp_cursor_over(header, sizeof header);
    *kind = (uint32_t)lp_take_fixed(&in, FIELD_SIZE);
    size_t stored_size = lp_take_fixed(&in, FIELD_SIZE), size = lp_take_fixed(&in, FIELD_SIZE);
    uint64_t stored_checksum = lp_take_fixed(&in, FIELD_SIZE);
    if (lp_take_fixed(&in, FIELD_SIZE) != checksum(header, CHECKED_HEADER_SIZE))
        return LP_BLOCK_DAMAGED;
    if (stored_size > LP_BLOCK_SIZE_MAX || size > LP_BLOCK_SIZE_MAX)
        return LP_BLOCK_TOO_LARGE;

    if (reader->only_kind && *kind != reader->only_kind) {
        if (read_bytes(reader, header, 1, reader->offset + sizeof header + stored_size - 1) < 1)
            return LP_BLOCK_CUT;
        reader->next_offset += sizeof header + stored_size;
        *content = (struct lp_cursor){0};
        return LP_BLOCK_READ;
    }

    uint8_t *stored = lp_buffer_reserve(&reader->stored, stored_size),
            *bytes = lp_buffer_reserve(&reader->content, size);
    if (read_bytes(reader, stored, stored_size, reader->offset + sizeof header) < stored_size)
        return LP_BLOCK_CUT;
    if (checksum(stored, stored_size) != stored_checksum ||
        ZSTD_decompressDCtx(reader->decompressor, bytes, size, stored, stored_size) != size)
        return LP_BLOCK_DAMAGED;
    reader->next_offset += sizeof header + stored_size;
    *content = lp_cursor_over(bytes, size);
    return LP_BLOCK_READ;
}
