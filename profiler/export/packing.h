/* The encodings that exports share. Each appends to `out`. Context: any thread. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/buffer.h"

/* Messages that follow each other are read as one, so a large one is written a field at a time. */
void lp_pack_message(struct lp_buffer *out, const ProtobufCMessage *message);

void lp_pack_gzip(struct lp_buffer *out, const void *bytes, size_t size);
