/* The packets of Tracy Socket Server, as its Java client sends them and as its README has them.
 * docs/instrumenting.md describes them. Context: any thread. */
#pragma once

#include "base/cursor.h"
#include "profiler/collect/zone_inbox.h"

enum {
    LP_PACKET_HEADER_SIZE = 4,
    LP_PACKET_SIZE_MAX = 64 * 1024
};

/* Takes the next packet from `in`, and fills in the kind, the thread and the name, which the caller frees.
 * LP_PACKET_INCOMPLETE takes nothing. After LP_PACKET_FAULTY the stream cannot be read on, and the name says why, in
 * words that follow "sent". */
enum lp_packet_kind lp_take_packet(struct lp_cursor *in, struct lp_packet *ret);
