#include "base/buffer.h"

#include <string.h>

#include "base/vector.h"

uint8_t *lp_buffer_reserve(struct lp_buffer *buffer, size_t extra) {
    if (!buffer->bytes || buffer->size + extra > buffer->capacity)
        buffer->bytes = lp_vector_grow(buffer->bytes, &buffer->capacity, buffer->size + extra, 1);
    return buffer->bytes + buffer->size;
}

void lp_buffer_put(struct lp_buffer *buffer, const void *bytes, size_t size) {
    if (size == 0)
        return;
    memcpy(lp_buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

void lp_buffer_put_varint(struct lp_buffer *buffer, uint64_t value) {
    uint8_t *end = lp_write_varint(lp_buffer_reserve(buffer, LP_VARINT_MAX), value);
    buffer->size = (size_t)(end - buffer->bytes);
}

void lp_buffer_put_sized(struct lp_buffer *buffer, const void *bytes, size_t size) {
    lp_buffer_put_varint(buffer, size);
    lp_buffer_put(buffer, bytes, size);
}

void lp_buffer_put_fixed(struct lp_buffer *buffer, uint64_t value, size_t size) {
    uint8_t *at = lp_buffer_reserve(buffer, size);
    for (size_t i = 0; i < size; i++)
        at[i] = (uint8_t)(value >> (8 * i));
    buffer->size += size;
}

void lp_buffer_put_text(struct lp_buffer *buffer, const char *text) {
    lp_buffer_put(buffer, text, strlen(text) + 1);
    buffer->size--;
}

char *lp_buffer_take_text(struct lp_buffer *buffer) {
    *lp_buffer_reserve(buffer, 1) = '\0';
    char *text = (char *)buffer->bytes;
    *buffer = (struct lp_buffer){0};
    return text;
}

void lp_buffer_deinit(struct lp_buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct lp_buffer){0};
}
