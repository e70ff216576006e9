#include "profiler/feed/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "base/units.h"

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

struct lp_error *lp_listen_on_loopback(bool is_v6, uint16_t *port, int *ret, bool *is_busy) {
    union address address = loopback(is_v6 ? AF_INET6 : AF_INET, *port);
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0)
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)); /* the last run's connections linger */
    if (fd < 0 || bind(fd, &address.any, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &address.any, &(socklen_t){sizeof address}) != 0) {
        int error = errno;
        lp_socket_close(fd);
        *is_busy = error == EADDRINUSE;
        return lp_errorf("%s", strerror(error));
    }
    *port = ntohs(address.v4.sin_port);
    *ret = fd;
    return NULL;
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
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){LP_SEND_BUFFER_SIZE}, sizeof(int));
    return fd;
}

void lp_socket_wait(int socket, bool to_receive, bool to_send, uint64_t timeout) {
    poll(&(struct pollfd){socket, (short)((to_receive ? POLLIN : 0) | (to_send ? POLLOUT : 0))}, 1,
         milliseconds(timeout));
}

bool lp_socket_peer_has_closed(int socket) {
    return poll(&(struct pollfd){socket, POLLRDHUP}, 1, 0) > 0;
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
