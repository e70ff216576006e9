#include "profiler/feed/server.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/feed/socket.h"

enum {
    CONNECTIONS_MAX = 32,
    PATIENCE_SECONDS = 3
};

struct guest {
    struct lp_server *server; /* NULL if the place is vacant */
    pthread_t thread;
    int socket;
    _Atomic bool has_left;
};

struct lp_server {
    const struct lp_feed_protocol *protocol;
    struct lp_listener listener;
    struct lp_feed_source source;
    struct guest guests[CONNECTIONS_MAX];
    pthread_t doorman;
    bool has_started;
    _Atomic bool is_closing;
    _Atomic size_t connected;
};

struct lp_error *lp_server_create(const struct lp_feed_protocol *protocol, uint16_t port,
                                  const struct lp_feed_options *options, struct lp_server **ret) {
    struct lp_listener listener;
    struct lp_error *error = lp_listener_init(&listener, port);
    if (error)
        return error;
    *ret = LP_NEW(struct lp_server);
    **ret = (struct lp_server){protocol, listener, {options, .capture = -1, .counting = PTHREAD_MUTEX_INITIALIZER}};
    return NULL;
}

static void *attend(void *argument) {
    struct guest *guest = argument;
    struct lp_connection connection = {&guest->server->source, guest->socket};
    guest->server->protocol->serve(&connection);
    lp_connection_deinit(&connection);
    lp_socket_shut_down(guest->socket);
    guest->server->connected--;
    guest->has_left = true;
    return NULL;
}

static void see_off(struct guest *guest) {
    lp_socket_shut_down(guest->socket);
    pthread_join(guest->thread, NULL);
    lp_socket_close(guest->socket);
    guest->server = NULL;
}

static bool is_admitted(struct lp_server *server, int socket) {
    const struct lp_feed_options *options = server->source.options;
    uint32_t user;
    if (options->admits_any_user)
        return true;
    if (!lp_socket_peer_user(socket, &user)) {
        if (lp_socket_receive(socket, &user, 1) >= 0) /* otherwise it has merely gone */
            lp_feed_say(&server->source, LP_TONE_TROUBLE,
                        "refused a viewer whose user cannot be told; --allow-user '*' lets anyone in");
        return false;
    }
    LP_VECTOR_EACH (other, &options->other_users)
        if (*other == user)
            return true;
    if (user != lp_own_user())
        lp_feed_say(&server->source, LP_TONE_TROUBLE, "refused a viewer of user %u; --allow-user %u lets it in", user,
                    user);
    return user == lp_own_user();
}

static struct guest *find_vacancy(struct lp_server *server) {
    struct guest *vacancy = NULL;
    for (struct guest *guest = server->guests; guest < server->guests + CONNECTIONS_MAX; guest++) {
        if (guest->server && guest->has_left)
            see_off(guest);
        vacancy = guest->server ? vacancy : guest;
    }
    return vacancy;
}

static bool seat(struct lp_server *server, struct guest *guest, int socket) {
    if (guest) {
        *guest = (struct guest){server, .socket = socket};
        server->connected++;
        lp_feed_note_busy(&server->source, 0);
        if (pthread_create(&guest->thread, NULL, attend, guest) == 0)
            return true;
        server->connected--;
        guest->server = NULL;
    }
    lp_feed_say(&server->source, LP_TONE_TROUBLE, "refused a viewer, since there is room for no more");
    return false;
}

static void *keep_door(void *argument) {
    struct lp_server *server = argument;
    lp_os_lower_priority(); /* and so that of the threads that this one starts */
    for (uint64_t start = lp_os_now(); !server->is_closing;) {
        server->protocol->announce(&server->source, server->listener.port,
                                   (int32_t)((lp_os_now() - start) / LP_SECOND));
        int socket = lp_listener_accept(&server->listener, LP_SECOND);
        struct guest *guest = find_vacancy(server);
        if (socket >= 0 && (!is_admitted(server, socket) || !seat(server, guest, socket)))
            lp_socket_close(socket);
    }
    server->protocol->announce(&server->source, server->listener.port, -1);
    return NULL;
}

struct lp_error *lp_server_start(struct lp_server *server, struct lp_feed_host host, const char *name) {
    server->source.host = host;
    server->source.name = name;
    int error = pthread_create(&server->doorman, NULL, keep_door, server);
    server->has_started = error == 0;
    return error ? lp_errorf("cannot start the thread for viewers: %s", strerror(error)) : NULL;
}

void lp_server_destroy(struct lp_server *server) {
    if (!server)
        return;
    if (server->has_started) {
        server->is_closing = true;
        lp_socket_shut_down(server->listener.sockets[0]);
        pthread_join(server->doorman, NULL);
    }
    for (struct guest *guest = server->guests; guest < server->guests + CONNECTIONS_MAX; guest++)
        if (guest->server)
            see_off(guest);
    lp_listener_deinit(&server->listener);
    if (server->source.capture >= 0)
        close(server->source.capture);
    free(server);
}

uint16_t lp_server_port(const struct lp_server *server) {
    return server->listener.port;
}

void lp_server_offer(struct lp_server *server, int capture) {
    server->source.capture = capture;
}

bool lp_server_has_satisfied(const struct lp_server *server) {
    return server->source.satisfied_viewers > 0;
}

bool lp_server_is_done(const struct lp_server *server, bool needs_satisfied) {
    uint64_t deadline = server->source.busy_until + (uint64_t)PATIENCE_SECONDS * LP_SECOND;
    bool is_idle = server->connected == 0 || lp_os_now() >= deadline;
    return is_idle && (!needs_satisfied || lp_server_has_satisfied(server));
}
