/* TCP on loopback, and nowhere else. No call blocks unless it has a timeout, in nanoseconds.
 * Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct lp_listener {
    int sockets[2]; /* for IPv4 and IPv6; -1 where the machine has none */
    uint16_t port;
};

/* Takes the first free port from `port` on, or any for 0. */
struct lp_error *lp_listener_init(struct lp_listener *listener, uint16_t port, bool is_only_ipv4);
void lp_listener_deinit(struct lp_listener *listener);

/* For those: one socket. Port 0 is replaced by the one that was given. `is_busy` is set only with an error. */
struct lp_error *lp_listen_on_loopback(bool is_v6, uint16_t *port, int *ret, bool *is_busy);

/* With megabytes of buffer, a slow viewer could not be told from one that has stalled. */
enum {
    LP_SEND_BUFFER_SIZE = 192 * 1024
};

/* A socket that the caller closes, or -1. */
int lp_listener_accept(const struct lp_listener *listener, uint64_t timeout);

/* The user whose process is at the other end. False if that cannot be told. */
bool lp_socket_peer_user(int socket, uint32_t *ret);

/* Whether it will send no more. Some of what it has sent may still be unread. */
bool lp_socket_peer_has_closed(int socket);

uint32_t lp_own_user(void);

/* From a name or a number. */
bool lp_find_user(const char *name, uint32_t *ret);

/* Returns when one of the two would make progress, or the connection has ended. */
void lp_socket_wait(int socket, bool to_receive, bool to_send, uint64_t timeout);

/* Each returns how many bytes it moved, or -1 once the connection has ended. */
ptrdiff_t lp_socket_send(int socket, const void *bytes, size_t size);
ptrdiff_t lp_socket_receive(int socket, void *bytes, size_t size);

/* Ends every wait on it, a listener's too. Accepts -1. */
void lp_socket_shut_down(int socket);
void lp_socket_close(int socket);

void lp_send_datagram(uint16_t port, const void *bytes, size_t size);
