#include "profiler/feed/socket.h"

enum {
    PORTS_TRIED = 20
};

/* A port that is busy in either family is no use: a viewer that is told "localhost" could reach the other program. */
static struct lp_error *listen_at_both(struct lp_listener *listener, uint16_t port, bool is_only_ipv4, bool *is_busy) {
    *listener = (struct lp_listener){{-1, -1}, port};
    *is_busy = false;
    struct lp_error *error = lp_listen_on_loopback(false, &listener->port, &listener->sockets[0], is_busy);
    if (!error && !is_only_ipv4)
        lp_error_destroy(lp_listen_on_loopback(true, &listener->port, &listener->sockets[1], is_busy));
    if (error || *is_busy)
        lp_listener_deinit(listener);
    return error;
}

struct lp_error *lp_listener_init(struct lp_listener *listener, uint16_t port, bool is_only_ipv4) {
    unsigned last = LP_MIN(port + PORTS_TRIED - 1U, UINT16_MAX);
    for (unsigned each = port; each <= last; each++) {
        bool is_busy;
        struct lp_error *cause = listen_at_both(listener, port ? (uint16_t)each : 0, is_only_ipv4, &is_busy);
        struct lp_error *error =
            cause && !is_busy ? lp_errorf("cannot listen on 127.0.0.1:%u: %s", port, cause->message) : NULL;
        lp_error_destroy(cause);
        if (!is_busy)
            return error;
    }
    return lp_errorf("ports %u to %u are all busy; choose another, or 0 for any", port, last);
}

void lp_listener_deinit(struct lp_listener *listener) {
    for (size_t i = 0; i < LP_COUNT(listener->sockets); i++) {
        lp_socket_close(listener->sockets[i]);
        listener->sockets[i] = -1;
    }
}
