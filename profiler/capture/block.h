/* The outer layer of a capture: a signature, then checksummed zstd blocks. docs/capture-format.md describes it.
 * Ownership: both ends borrow their descriptor. Context: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

enum {
    LP_FORMAT_VERSION = 1,
    LP_SIGNATURE_SIZE = 12,
    LP_BLOCK_HEADER_SIZE = 20,
    LP_BLOCK_SIZE_MAX = 16 << 20,
};

enum lp_block_kind {
    LP_BLOCK_CATALOG = 1,
    LP_BLOCK_EVENTS = 2
};

void lp_put_signature(struct lp_buffer *out);

/* Whether the file starts as a capture of any version does. */
bool lp_has_signature(int fd);

struct lp_block_part {
    const void *bytes;
    size_t size;
    bool is_noise; /* its bytes are skewed, but their runs do not repeat */
};

/* Appends one block whose content is the parts, one after another. Each part is compressed by itself. */
void lp_put_block(struct lp_buffer *out, ZSTD_CCtx *compressor, enum lp_block_kind kind,
                  const struct lp_block_part *parts, size_t part_count);

struct lp_block_reader {
    int fd;
    uint32_t only_kind;           /* or 0 */
    uint64_t offset, next_offset; /* of the block that was read last, and of the one after it */
    struct lp_buffer stored, content;
    ZSTD_DCtx *decompressor;
};

/* Checks the signature. `name` is for the message. Needs lp_block_reader_deinit() even if it fails.
 * With `only_kind`, it leaves other blocks unread and empty. It then needs a true file, which it can share with other
 * readers, and it can try again where the file has ended. */
struct lp_error *lp_block_reader_init(struct lp_block_reader *reader, int fd, const char *name, uint32_t only_kind);
void lp_block_reader_deinit(struct lp_block_reader *reader);

enum lp_block_result {
    LP_BLOCK_READ,
    LP_BLOCK_END,
    LP_BLOCK_CUT,
    LP_BLOCK_DAMAGED,
    LP_BLOCK_TOO_LARGE
};

static inline bool lp_block_is_missing(enum lp_block_result result) {
    return result == LP_BLOCK_END || result == LP_BLOCK_CUT;
}

/* The content is valid until the next call. */
enum lp_block_result lp_block_read(struct lp_block_reader *reader, uint32_t *kind, struct lp_cursor *content);
