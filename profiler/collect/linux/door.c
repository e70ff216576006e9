#include "profiler/collect/linux/door.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/units.h"
#include "profiler/collect/linux/control_message.h"

enum {
    STRANGERS_MAX = 256
};

static bool invent_address(struct lp_door *door) {
    uint8_t bytes[sizeof door->address];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        door->address_text[i] = "0123456789abcdef"[bytes[i] % 16];
    return true;
}

static bool poll_for(const struct lp_door *door, int fd) {
    return epoll_ctl(door->poll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}) == 0;
}

/* Takes `fd`. */
static int listen_at(const struct lp_door *door, int fd, bool abstract) {
    struct sockaddr_un name;
    socklen_t size = lp_socket_address(&door->address, abstract, &name);
    if (fd < 0)
        return -1;
    /* Open to all, for children that drop privileges: it is the knock that keeps others out. */
    if (bind(fd, (struct sockaddr *)&name, size) == 0 && (abstract || chmod(name.sun_path, 0666) == 0) &&
        fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && listen(fd, SOMAXCONN) == 0 && poll_for(door, fd))
        return fd;
    close(fd);
    return -1;
}

static void open_listeners(struct lp_door *door) {
    struct sockaddr_un name;
    lp_socket_address(&door->address, false, &name);
    lp_socket_file_init(&door->file, &name);
    for (int abstract = 0; abstract <= 1; abstract++)
        door->listeners[abstract] = listen_at(door, socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), abstract);
}

struct lp_error *lp_door_init(struct lp_door *door) {
    *door = (struct lp_door){.file.hold = -1, .listeners = {-1, -1}, .poll_fd = epoll_create1(EPOLL_CLOEXEC)};
    if (door->poll_fd >= 0 && invent_address(door))
        open_listeners(door);
    if (door->listeners[0] < 0 && door->listeners[1] < 0)
        return lp_errorf("cannot listen on a Unix socket: %s", strerror(errno));
    return NULL;
}

bool lp_door_add_listener(struct lp_door *door, int fd) {
    if (listen_at(door, fd, true) < 0)
        return false;
    LP_VECTOR_PUSH(&door->far_listeners, fd);
    return true;
}

void lp_door_deinit(struct lp_door *door) {
    LP_VECTOR_EACH (listener, &door->far_listeners)
        close(*listener);
    LP_VECTOR_DEINIT(&door->far_listeners);
    for (size_t i = 0; i < LP_COUNT(door->listeners); i++)
        if (door->listeners[i] >= 0)
            close(door->listeners[i]);
    LP_VECTOR_EACH (stranger, &door->strangers)
        close(*stranger);
    LP_VECTOR_DEINIT(&door->strangers);
    if (door->poll_fd >= 0)
        close(door->poll_fd);
}

static struct ucred peer_of(int caller) {
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

static void forget(struct lp_door *door, int caller) {
    size_t kept = 0;
    LP_VECTOR_EACH (stranger, &door->strangers)
        if (*stranger != caller)
            door->strangers.items[kept++] = *stranger;
    door->strangers.count = kept;
}

static void hang_up(struct lp_door *door, int caller) {
    forget(door, caller);
    close(caller);
}

static void let_in(struct lp_door *door, int listener) {
    int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (caller < 0) {
        if (errno == EMFILE || errno == ENFILE)
            lp_os_sleep(LP_MILLISECOND); /* until the callers that are in have been answered */
        return;
    }
    if (peer_of(caller).uid != geteuid())
        LP_VECTOR_PUSH(&door->strangers, caller);
    if (!poll_for(door, caller))
        hang_up(door, caller);
    if (door->strangers.count > STRANGERS_MAX)
        hang_up(door, door->strangers.items[0]);
}

/* Takes as long whatever the difference. */
static bool knocks_rightly(const struct lp_door *door, int caller, const struct lp_hello *hello) {
    if (hello->knock[0] == LP_BLANK_SECRET)
        return hello->version == LP_WIRE_VERSION && peer_of(caller).uid == geteuid();
    unsigned difference = hello->version ^ LP_WIRE_VERSION;
    for (size_t i = 0; i < sizeof hello->knock; i++)
        difference |= (uint8_t)(hello->knock[i] ^ door->address.knock[i]);
    return difference == 0;
}

static void send_welcome(const struct lp_door *door, int caller, const struct lp_settings *settings, int arena_fd) {
    struct lp_welcome welcome;
    memset(&welcome, 0, sizeof welcome);
    welcome.address = door->address;
    welcome.pid = (uint32_t)peer_of(caller).pid;
    welcome.settings = *settings;

    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof arena_fd)];
    } control = {.room = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof arena_fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &arena_fd, sizeof arena_fd);
    struct iovec part = {&welcome, sizeof welcome};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    sendmsg(caller, &message, MSG_NOSIGNAL);
}

static bool take_order(struct lp_door *door, int caller, const struct lp_control_message *message,
                       struct lp_control_order *ret) {
    struct ucred peer = peer_of(caller);
    if (message->version != LP_WIRE_VERSION || message->kind >= LP_ORDER_KIND_COUNT ||
        (peer.uid != geteuid() && peer.uid != 0))
        return false;
    *ret = (struct lp_control_order){message->kind, message->pid, message->sender_pid != (uint32_t)peer.pid,
                                     .caller = caller};
    memcpy(ret->text, message->text, LP_MARK_SIZE_MAX);
    epoll_ctl(door->poll_fd, EPOLL_CTL_DEL, caller, NULL);
    forget(door, caller);
    return true;
}

static bool is_listener(int fd) {
    int listens = 0;
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    return listens;
}

bool lp_door_answer(struct lp_door *door, const struct lp_settings *settings, int arena_fd,
                    struct lp_control_order *ret) {
    struct epoll_event event;
    if (epoll_wait(door->poll_fd, &event, 1, 0) != 1)
        return false;
    int fd = event.data.fd;
    if (is_listener(fd)) {
        let_in(door, fd);
        return false;
    }
    union {
        struct lp_hello hello;
        struct lp_control_message order;
    } message;
    ssize_t size = recv(fd, &message, sizeof message, 0);
    if (size == sizeof message.order && take_order(door, fd, &message.order, ret))
        return true;
    if (size == sizeof message.hello && knocks_rightly(door, fd, &message.hello))
        send_welcome(door, fd, settings, arena_fd);
    hang_up(door, fd);
    return false;
}
