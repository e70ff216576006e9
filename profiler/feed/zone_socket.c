#include "profiler/feed/zone_socket.h"

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/collect/zone_socket/inbox.h"

enum {
    NAP = 20 * LP_MILLISECOND,
    LAST_CALL = 500 * LP_MILLISECOND /* for a client that goes on sending */
};

/* Returns what the client has done wrong, or NULL. */
static char *post_packets(struct lp_connection *connection, uint32_t client) {
    struct lp_cursor in = lp_connection_unread(connection);
    struct lp_packet packet = {.client = client};
    for (enum lp_packet_kind kind; (kind = lp_take_packet(&in, &packet)) != LP_PACKET_INCOMPLETE;) {
        if (kind == LP_PACKET_FAULTY)
            return packet.name;
        lp_zone_inbox_post(connection->source->host.inbox, packet);
    }
    connection->taken = connection->inbox.size - lp_cursor_left(&in);
    return connection->has_ended && lp_cursor_left(&in) ? lp_strdup("only a part of its last packet") : NULL;
}

static char *read_to_end(struct lp_connection *connection, uint32_t client) {
    char *fault = NULL;
    for (uint64_t deadline = UINT64_MAX; !fault && !connection->has_ended && lp_os_now() < deadline;) {
        bool is_dismissed = connection->source->dismisses_clients;
        size_t before = connection->inbox.size - connection->taken;
        lp_connection_receive(connection, is_dismissed ? 0 : NAP);
        if (is_dismissed)
            deadline = connection->inbox.size > before ? LP_MIN(deadline, lp_os_now() + LAST_CALL) : 0;
        fault = post_packets(connection, client);
    }
    return fault;
}

static void serve(struct lp_connection *connection) {
    struct lp_feed_source *source = connection->source;
    uint32_t client = ++source->clients;
    char *fault = read_to_end(connection, client);
    char *complaint =
        fault ? lp_format("client %u of the zone socket was dropped, since it sent %s", client, fault) : NULL;
    if (complaint)
        lp_feed_say(source, LP_TONE_TROUBLE, "%s", complaint);
    lp_zone_inbox_post(source->host.inbox, (struct lp_packet){LP_PACKET_FAREWELL, client, .name = complaint,
                                                              .is_cut_off = !fault && !connection->has_ended});
    free(fault);
}

const struct lp_feed_protocol lp_zone_socket = {serve, .peers_max = LP_PEERS_MAX, .is_inbound = true};
