/* The packets of Tracy Socket Server, as its Java client sends them and as its README has them.
 * docs/instrumenting.md describes them. Context: any thread. */
#pragma once

#include "base/cursor.h"

enum {
    LP_PACKET_HEADER_SIZE = 4,
    LP_PACKET_SIZE_MAX = 64 * 1024
};

enum lp_packet_kind {
    LP_PACKET_BEGIN,
    LP_PACKET_END,
    LP_PACKET_FRAME,
    LP_PACKET_FAREWELL, /* the name is a complaint, or NULL */

    /* Only from the parser. */
    LP_PACKET_INCOMPLETE,
    LP_PACKET_FAULTY
};

struct lp_packet {
    enum lp_packet_kind kind;
    uint32_t client;
    int64_t thread;
    char *name;
    uint64_t time;
    bool is_cut_off; /* a farewell because the recording ends, and not the client */
};

/* Takes the next packet from `in`, and fills in the kind, the thread and the name, which the caller frees.
 * LP_PACKET_INCOMPLETE takes nothing. After LP_PACKET_FAULTY the stream cannot be read on, and the name says why, in
 * words that follow "sent". */
enum lp_packet_kind lp_take_packet(struct lp_cursor *in, struct lp_packet *ret);
