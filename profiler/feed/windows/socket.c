/* A socket is a handle, and so fits in an int. */
#include "profiler/feed/socket.h"

#include <ws2tcpip.h>

#include "base/windows/system.h"

enum {
    /* To shut a socket down ends no wait on it, so none is longer than this. */
    WAIT_MAX_MS = 50
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static union address loopback(int family, uint16_t port) {
    if (family == AF_INET)
        return (union address){.v4 = {AF_INET, htons(port), {.S_un.S_addr = htonl(INADDR_LOOPBACK)}}};
    return (union address){.v6 = {AF_INET6, htons(port), 0, in6addr_loopback}};
}

static void set_option(SOCKET socket, int level, int name, int value) {
    setsockopt(socket, level, name, (const char *)&value, sizeof value);
}

static int prepare(SOCKET socket) {
    if (socket == INVALID_SOCKET)
        return -1;
    SetHandleInformation((HANDLE)socket, HANDLE_FLAG_INHERIT, 0);
    ioctlsocket(socket, (long)FIONBIO, &(u_long){1});
    return (int)socket;
}

static int open_socket(int family, int type) {
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    return prepare(WSASocketW(family, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

struct lp_error *lp_listen_on_loopback(bool is_v6, uint16_t *port, int *ret, bool *is_busy) {
    union address address = loopback(is_v6 ? AF_INET6 : AF_INET, *port);
    int fd = open_socket(address.any.sa_family, SOCK_STREAM);
    if (fd >= 0)
        set_option((SOCKET)fd, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1); /* or another program could bind over it */
    if (fd < 0 || bind((SOCKET)fd, &address.any, sizeof address) != 0 || listen((SOCKET)fd, SOMAXCONN) != 0 ||
        getsockname((SOCKET)fd, &address.any, &(int){sizeof address}) != 0) {
        int error = WSAGetLastError();
        lp_socket_close(fd);
        *is_busy = error == WSAEADDRINUSE || error == WSAEACCES;
        return lp_errorf("%s", lp_reason_for((DWORD)error).text);
    }
    *port = ntohs(address.v4.sin_port);
    *ret = fd;
    return NULL;
}

static void add_socket(fd_set *set, int socket) {
    if (socket >= 0)
        set->fd_array[set->fd_count++] = (SOCKET)socket;
}

static int wait_for(fd_set *readable, fd_set *writable, uint64_t timeout) {
    DWORD milliseconds = LP_MIN(lp_milliseconds(timeout), WAIT_MAX_MS);
    if (readable->fd_count + writable->fd_count > 0)
        return select(0, readable, writable, NULL, &(struct timeval){0, (long)milliseconds * 1000});
    Sleep(milliseconds);
    return 0;
}

int lp_listener_accept(const struct lp_listener *listener, uint64_t timeout) {
    fd_set ready = {0};
    for (size_t i = 0; i < LP_COUNT(listener->sockets); i++)
        add_socket(&ready, listener->sockets[i]);
    int fd = wait_for(&ready, &(fd_set){0}, timeout) > 0 ? prepare(accept(ready.fd_array[0], NULL, NULL)) : -1;
    if (fd < 0)
        return -1;
    set_option((SOCKET)fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option((SOCKET)fd, SOL_SOCKET, SO_SNDBUF, LP_SEND_BUFFER_SIZE);
    return fd;
}

void lp_socket_wait(int socket, bool to_receive, bool to_send, uint64_t timeout) {
    fd_set readable = {0}, writable = {0};
    add_socket(&readable, to_receive ? socket : -1);
    add_socket(&writable, to_send ? socket : -1);
    wait_for(&readable, &writable, timeout);
}

bool lp_socket_peer_has_closed(int socket) {
    WSAPOLLFD polled = {(SOCKET)socket, POLLRDNORM};
    return WSAPoll(&polled, 1, 0) > 0 && polled.revents & (POLLHUP | POLLERR);
}

static ptrdiff_t outcome(int result) {
    return result > 0 ? result : result < 0 && WSAGetLastError() == WSAEWOULDBLOCK ? 0 : -1;
}

/* Windows takes all that it is given, however full the buffer is. */
ptrdiff_t lp_socket_send(int socket, const void *bytes, size_t size) {
    return outcome(send((SOCKET)socket, bytes, (int)LP_MIN(size, LP_SEND_BUFFER_SIZE), 0));
}

ptrdiff_t lp_socket_receive(int socket, void *bytes, size_t size) {
    return outcome(recv((SOCKET)socket, bytes, (int)LP_MIN(size, INT_MAX), 0));
}

void lp_socket_shut_down(int socket) {
    if (socket >= 0)
        shutdown((SOCKET)socket, SD_BOTH);
}

void lp_socket_close(int socket) {
    if (socket >= 0)
        closesocket((SOCKET)socket);
}

void lp_send_datagram(uint16_t port, const void *bytes, size_t size) {
    union address address = loopback(AF_INET, port);
    int fd = open_socket(AF_INET, SOCK_DGRAM);
    if (fd >= 0)
        sendto((SOCKET)fd, bytes, (int)size, 0, &address.any, sizeof address);
    lp_socket_close(fd);
}
