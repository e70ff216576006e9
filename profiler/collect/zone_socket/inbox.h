/* Brings the packets of the zone socket to the collector's thread, which makes events of them. All clients form one
 * process of the capture, with a thread for each of theirs. Ownership: owns the packets that it holds. */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "base/vector.h"
#include "profiler/collect/instrumented/repairs.h"
#include "profiler/collect/zone_socket/packets.h"

struct lp_collection;

typedef LP_VECTOR(struct lp_packet) lp_packets;

/* A zeroed one with its lock initialised is ready. */
struct lp_zone_inbox {
    pthread_mutex_t lock;
    lp_packets posted;
    size_t posted_size;
    _Atomic bool is_closing; /* nobody drains it until the clients have gone, so they must not wait for that */

    /* The collector's. */
    uint32_t process, first_thread;
    uint64_t time;
    bool is_paused;
    struct lp_map threads_of_client;
    struct lp_repairs repairs;
};

/* Gives the packet its time, and takes its name. Waits while the collector is far behind. Context: any thread. */
void lp_zone_inbox_post(struct lp_zone_inbox *inbox, struct lp_packet packet);

/* The rest are for the collector's thread. The process appears with its first packet, or when it is opened. */
void lp_zone_inbox_open(struct lp_zone_inbox *inbox, struct lp_collection *collection);

/* Returns how many packets there were. */
uint64_t lp_zone_inbox_drain(struct lp_zone_inbox *inbox, struct lp_collection *collection);

/* Ends the process, and releases all. pre: every client has said farewell. */
void lp_zone_inbox_finish(struct lp_zone_inbox *inbox, struct lp_collection *collection);
