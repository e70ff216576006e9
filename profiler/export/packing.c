#include "profiler/export/packing.h"

#include <libdeflate.h>

#include "base/memory.h"

void lp_pack_message(struct lp_buffer *out, const ProtobufCMessage *message) {
    out->size += protobuf_c_message_pack(message, lp_buffer_reserve(out, protobuf_c_message_get_packed_size(message)));
}

void lp_pack_gzip(struct lp_buffer *out, const void *bytes, size_t size) {
    enum {
        LEVEL = 6
    };
    struct libdeflate_compressor *compressor = lp_allocated(libdeflate_alloc_compressor(LEVEL));
    size_t room = libdeflate_gzip_compress_bound(compressor, size);
    out->size += libdeflate_gzip_compress(compressor, bytes, size, lp_buffer_reserve(out, room), room);
    libdeflate_free_compressor(compressor);
}
