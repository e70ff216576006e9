#include "profiler/feed/server.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/feed/socket.h"

enum {
    PATIENCE_SECONDS = 3,
    INBOUND_NAP = 20 * LP_MILLISECOND
};

struct guest {
    struct door *door; /* NULL if the place is vacant */
    pthread_t thread;
    int socket;
    _Atomic bool has_left;
};

struct door {
    struct lp_server *server;
    const struct lp_feed_protocol *protocol;
    struct lp_listener listener;
    struct guest guests[LP_PEERS_MAX];
    pthread_t doorman;
    bool has_started;
    _Atomic bool is_closing;
};

struct lp_server {
    struct lp_feed_source source;
    LP_VECTOR(struct door *) doors;
    _Atomic size_t connected_viewers;
};

struct lp_server *lp_server_create(const struct lp_feed_options *options) {
    struct lp_server *server = LP_NEW(struct lp_server);
    *server = (struct lp_server){{options, .capture = -1, .counting = PTHREAD_MUTEX_INITIALIZER}};
    return server;
}

struct lp_error *lp_server_listen(struct lp_server *server, const struct lp_feed_protocol *protocol, uint16_t *port) {
    struct lp_listener listener;
    struct lp_error *error = lp_listener_init(&listener, *port, server->source.options->is_only_ipv4);
    if (error)
        return error;
    struct door *door = LP_NEW(struct door);
    door->server = server;
    door->protocol = protocol;
    door->listener = listener;
    LP_VECTOR_PUSH(&server->doors, door);
    *port = listener.port;
    return NULL;
}

static const char *peer_of(const struct door *door) {
    return door->protocol->is_inbound ? "client" : "viewer";
}

static void *attend(void *argument) {
    struct guest *guest = argument;
    const struct door *door = guest->door;
    struct lp_connection connection = {&door->server->source, guest->socket};
    door->protocol->serve(&connection);
    lp_connection_deinit(&connection);
    lp_socket_shut_down(guest->socket);
    door->server->connected_viewers -= !door->protocol->is_inbound;
    guest->has_left = true;
    return NULL;
}

static void see_off(struct guest *guest) {
    if (!guest->door->protocol->is_inbound) /* a client's thread leaves by itself, once it has read the rest */
        lp_socket_shut_down(guest->socket);
    pthread_join(guest->thread, NULL);
    lp_socket_close(guest->socket);
    guest->door = NULL;
}

/* A quick client may have sent its packets and gone, and then no system tells whose it was. */
static bool is_admitted(struct door *door, int socket) {
    struct lp_feed_source *source = &door->server->source;
    uint32_t user;
    if (source->options->admits_any_user)
        return true;
    if (!lp_socket_peer_user(socket, &user)) {
        if (lp_socket_peer_has_closed(socket))
            return door->protocol->is_inbound;
        lp_feed_say(source, LP_TONE_TROUBLE, "refused a %s whose user cannot be told; --allow-user '*' lets anyone in",
                    peer_of(door));
        return false;
    }
    LP_VECTOR_EACH (other, &source->options->other_users)
        if (*other == user)
            return true;
    if (user != lp_own_user())
        lp_feed_say(source, LP_TONE_TROUBLE, "refused a %s of user %u; --allow-user %u lets it in", peer_of(door), user,
                    user);
    return user == lp_own_user();
}

static struct guest *find_vacancy(struct door *door) {
    struct guest *vacancy = NULL;
    for (struct guest *guest = door->guests; guest < door->guests + door->protocol->peers_max; guest++) {
        if (guest->door && guest->has_left)
            see_off(guest);
        vacancy = guest->door ? vacancy : guest;
    }
    return vacancy;
}

static bool seat(struct door *door, struct guest *guest, int socket) {
    struct lp_server *server = door->server;
    bool is_viewer = !door->protocol->is_inbound;
    if (guest) {
        *guest = (struct guest){door, .socket = socket};
        server->connected_viewers += is_viewer;
        if (is_viewer)
            lp_feed_note_busy(&server->source, 0);
        if (pthread_create(&guest->thread, NULL, attend, guest) == 0)
            return true;
        server->connected_viewers -= is_viewer;
        guest->door = NULL;
    }
    lp_feed_say(&server->source, LP_TONE_TROUBLE, "refused a %s, since there is room for no more", peer_of(door));
    return false;
}

/* False if nobody has come. */
static bool answer_door(struct door *door, uint64_t timeout) {
    int socket = lp_listener_accept(&door->listener, timeout);
    struct guest *guest = find_vacancy(door);
    if (socket >= 0 && (!is_admitted(door, socket) || !seat(door, guest, socket)))
        lp_socket_close(socket);
    return socket >= 0;
}

static void announce(const struct door *door, int32_t seconds) {
    if (door->protocol->announce)
        door->protocol->announce(&door->server->source, door->listener.port, seconds);
}

static void *keep_door(void *argument) {
    struct door *door = argument;
    bool is_inbound = door->protocol->is_inbound;
    if (!is_inbound)            /* packets are timed as they arrive */
        lp_os_lower_priority(); /* and so that of the threads that this one starts */
    for (uint64_t start = lp_os_now(); !door->is_closing;) {
        announce(door, (int32_t)((lp_os_now() - start) / LP_SECOND));
        answer_door(door, is_inbound ? INBOUND_NAP : LP_SECOND);
    }
    for (size_t count = 0; is_inbound && count < LP_PEERS_MAX && answer_door(door, 0);)
        count++;
    announce(door, -1);
    return NULL;
}

struct lp_error *lp_server_start(struct lp_server *server, struct lp_feed_host host, const char *name) {
    server->source.host = host;
    server->source.name = name;
    LP_VECTOR_EACH (door, &server->doors) {
        int error = pthread_create(&(*door)->doorman, NULL, keep_door, *door);
        if (error)
            return lp_errorf("cannot start the thread for %ss: %s", peer_of(*door), strerror(error));
        (*door)->has_started = true;
    }
    return NULL;
}

static void close_door(struct door *door) {
    if (door->has_started) {
        door->is_closing = true;
        if (!door->protocol->is_inbound) /* that would drop those who wait at it */
            lp_socket_shut_down(door->listener.sockets[0]);
        pthread_join(door->doorman, NULL);
    }
    door->has_started = false;
    for (struct guest *guest = door->guests; guest < door->guests + LP_PEERS_MAX; guest++)
        if (guest->door)
            see_off(guest);
    lp_listener_deinit(&door->listener);
}

void lp_server_dismiss_clients(struct lp_server *server) {
    server->source.dismisses_clients = true;
    LP_VECTOR_EACH (door, &server->doors)
        if ((*door)->protocol->is_inbound)
            close_door(*door);
}

void lp_server_destroy(struct lp_server *server) {
    if (!server)
        return;
    lp_server_dismiss_clients(server);
    LP_VECTOR_EACH (door, &server->doors) {
        close_door(*door);
        free(*door);
    }
    LP_VECTOR_DEINIT(&server->doors);
    if (server->source.capture >= 0)
        close(server->source.capture);
    free(server);
}

void lp_server_offer(struct lp_server *server, int capture) {
    server->source.capture = capture;
}

bool lp_server_has_satisfied(const struct lp_server *server) {
    return server->source.satisfied_viewers > 0;
}

bool lp_server_is_done(const struct lp_server *server, bool needs_satisfied) {
    uint64_t deadline = server->source.busy_until + (uint64_t)PATIENCE_SECONDS * LP_SECOND;
    bool is_idle = server->connected_viewers == 0 || lp_os_now() >= deadline;
    return is_idle && (!needs_satisfied || lp_server_has_satisfied(server));
}
