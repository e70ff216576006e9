#include "profiler/collect/control.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vector.h"
#include "profiler/collect/linux/control_message.h"
#include "wire/linux/handshake.h"

enum {
    PATIENCE_SECONDS = 30
};

/* Only the names are filled in. */
typedef LP_VECTOR(struct lp_address) address_list;

static void note_address(address_list *addresses, const char *line) {
    static const char prefix[] = " /memfd:" LP_ARENA_NAME_PREFIX;
    struct lp_address address = {0};
    const char *found = strstr(line, prefix);
    if (!found || strspn(found + strlen(prefix), "0123456789abcdef") != sizeof address.name)
        return;
    memcpy(address.name, found + strlen(prefix), sizeof address.name);
    LP_VECTOR_EACH (known, addresses)
        if (memcmp(known, &address, sizeof address) == 0)
            return;
    LP_VECTOR_PUSH(addresses, address);
}

/* Returns 0, or an errno value: ENOENT if the thread has ended. */
static int read_mappings(uint32_t pid, const char *tid, address_list *addresses) {
    char *path = lp_format("/proc/%u/task/%s/maps", pid, tid), *line = NULL;
    FILE *maps = fopen(path, "re");
    int error = maps ? ENOENT : errno;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0; error = 0)
        note_address(addresses, line);
    if (maps)
        fclose(maps);
    free(line);
    free(path);
    return error;
}

/* A process may outlive its first thread, whose list is then empty. */
static struct lp_error *find_addresses(uint32_t pid, address_list *addresses) {
    char *path = lp_format("/proc/%u/task", pid);
    DIR *threads = opendir(path);
    int error = threads ? ENOENT : errno;
    free(path);
    if (!threads && error == ENOENT)
        return lp_errorf("there is no process %u", pid);
    for (const struct dirent *entry; threads && error == ENOENT && (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            error = read_mappings(pid, entry->d_name, addresses);
    if (threads)
        closedir(threads);
    if (error == EACCES || error == EPERM)
        return lp_errorf("no permission to look at process %u: it is another user's, or has changed its privileges",
                         pid);
    return error && error != ENOENT ? lp_errorf("cannot look at process %u: %s", pid, strerror(error)) : NULL;
}

/* Returns a socket, or -1 if nothing listens. */
static int call_at(const struct lp_address *address) {
    const struct timeval patience = {PATIENCE_SECONDS};
    for (int abstract = 1; abstract >= 0; abstract--) {
        struct sockaddr_un name;
        socklen_t size = lp_socket_address(address, abstract, &name);
        int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
        if (fd < 0)
            break;
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        if (connect(fd, (struct sockaddr *)&name, size) == 0)
            return fd;
        close(fd);
    }
    return -1;
}

/* A collector that has finished hangs up, which leaves `ret` alone. */
static struct lp_error *converse(int fd, const struct lp_control_message *message, struct lp_standing *ret) {
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    if (peer.uid != geteuid() && geteuid() != 0)
        return lp_errorf("the recording of process %u belongs to user %u; only that user and root may steer it",
                         message->pid, peer.uid);
    struct lp_standing standing;
    ssize_t size = send(fd, message, sizeof *message, MSG_NOSIGNAL);
    while (size > 0 && (size = recv(fd, &standing, sizeof standing, 0)) < 0 && errno == EINTR)
        size = 1;
    if (size < 0 && errno == EAGAIN)
        return lp_errorf(
            "the collector of process %u has not answered in %d s; if it is stopped, it will act once it goes on",
            message->pid, PATIENCE_SECONDS);
    if (size == sizeof standing)
        *ret = standing;
    return NULL;
}

static struct lp_error *ask(const struct lp_address *address, const struct lp_control_message *message,
                            struct lp_standing *ret) {
    *ret = (struct lp_standing){0};
    int fd = call_at(address);
    if (fd < 0)
        return NULL;
    struct lp_error *error = converse(fd, message, ret);
    close(fd);
    return error;
}

/* A limpet that is being recorded itself has two, and stands for its own. */
static const struct lp_address *choose(const address_list *addresses, struct lp_control_message question) {
    const struct lp_address *best = addresses->items;
    question.kind = LP_ORDER_NONE;
    uint32_t closest = LP_UNRELATED;
    for (size_t i = 0; addresses->count > 1 && i < addresses->count; i++) {
        struct lp_standing standing;
        lp_error_destroy(ask(&addresses->items[i], &question, &standing));
        if (standing.relation > closest) {
            closest = standing.relation;
            best = &addresses->items[i];
        }
    }
    return best;
}

struct lp_error *lp_control(uint32_t pid, enum lp_order_kind kind, const char *text, struct lp_standing *ret) {
    struct lp_control_message message = {LP_WIRE_VERSION, kind, pid, (uint32_t)getpid()};
    snprintf(message.text, LP_MARK_SIZE_MAX + 1, "%s", text ? text : "");
    *ret = (struct lp_standing){0};
    address_list addresses = {0};
    struct lp_error *error = find_addresses(pid, &addresses);
    if (!error && addresses.count > 0)
        error = ask(choose(&addresses, message), &message, ret);
    LP_VECTOR_DEINIT(&addresses);
    return error;
}
