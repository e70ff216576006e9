#include "profiler/feed/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "base/units.h"

enum {
    PORTS_TRIED = 20
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static union address loopback(int family, uint16_t port) {
    if (family == AF_INET)
        return (union address){.v4 = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}};
    return (union address){.v6 = {AF_INET6, htons(port), 0, IN6ADDR_LOOPBACK_INIT}};
}

/* Returns 0 or an errno value. Port 0 is replaced by the one that was given. */
static int listen_at(int family, uint16_t *port, int *ret) {
    union address address = loopback(family, *port);
    int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)); /* the last run's connections linger */
    if (bind(fd, &address.any, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &address.any, &(socklen_t){sizeof address}) != 0) {
        int error = errno;
        close(fd);
        return error;
    }
    *port = ntohs(address.v4.sin_port);
    *ret = fd;
    return 0;
}

/* A port that is busy in either family is no use: a viewer that is told "localhost" could reach the other program. */
static int listen_at_both(struct lp_listener *listener, uint16_t port) {
    *listener = (struct lp_listener){{-1, -1}, port};
    int error = listen_at(AF_INET, &listener->port, &listener->sockets[0]);
    if (!error && listen_at(AF_INET6, &listener->port, &listener->sockets[1]) == EADDRINUSE)
        error = EADDRINUSE;
    if (error)
        lp_listener_deinit(listener);
    return error;
}

struct lp_error *lp_listener_init(struct lp_listener *listener, uint16_t port) {
    unsigned last = LP_MIN(port + PORTS_TRIED - 1U, UINT16_MAX);
    int error = EADDRINUSE;
    for (unsigned each = port; each <= last && error == EADDRINUSE; each++)
        error = listen_at_both(listener, port ? (uint16_t)each : 0);
    if (error == EADDRINUSE)
        return lp_errorf("ports %u to %u are all busy; choose another, or 0 for any", port, last);
    return error ? lp_errorf("cannot listen on 127.0.0.1:%u: %s", port, strerror(error)) : NULL;
}

void lp_listener_deinit(struct lp_listener *listener) {
    for (size_t i = 0; i < LP_COUNT(listener->sockets); i++) {
        lp_socket_close(listener->sockets[i]);
        listener->sockets[i] = -1;
    }
}

static int milliseconds(uint64_t timeout) {
    return (int)((timeout + LP_MILLISECOND - 1) / LP_MILLISECOND);
}

int lp_listener_accept(const struct lp_listener *listener, uint64_t timeout) {
    struct pollfd polled[] = {{listener->sockets[0], POLLIN}, {listener->sockets[1], POLLIN}};
    if (poll(polled, LP_COUNT(polled), milliseconds(timeout)) <= 0)
        return -1;
    int fd = accept4(polled[polled[0].revents ? 0 : 1].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE))
        lp_os_sleep(timeout);
    if (fd < 0)
        return -1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    /* With megabytes of buffer, a slow viewer could not be told from one that has stalled. */
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){192 * 1024}, sizeof(int));
    return fd;
}

void lp_socket_wait(int socket, bool to_receive, bool to_send, uint64_t timeout) {
    poll(&(struct pollfd){socket, (short)((to_receive ? POLLIN : 0) | (to_send ? POLLOUT : 0))}, 1,
         milliseconds(timeout));
}

static ptrdiff_t outcome(ssize_t result) {
    return result > 0 ? result : result < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

ptrdiff_t lp_socket_send(int socket, const void *bytes, size_t size) {
    return outcome(send(socket, bytes, size, MSG_NOSIGNAL));
}

ptrdiff_t lp_socket_receive(int socket, void *bytes, size_t size) {
    return outcome(recv(socket, bytes, size, 0));
}

void lp_socket_shut_down(int socket) {
    if (socket >= 0)
        shutdown(socket, SHUT_RDWR);
}

void lp_socket_close(int socket) {
    if (socket >= 0)
        close(socket);
}

void lp_send_datagram(uint16_t port, const void *bytes, size_t size) {
    union address address = loopback(AF_INET, port);
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0)
        sendto(fd, bytes, size, 0, &address.any, sizeof address);
    lp_socket_close(fd);
}
