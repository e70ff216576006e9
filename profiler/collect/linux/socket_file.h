/* The file of a Unix socket, which must not outlast the collector, however that ends. A small process, the janitor,
 * removes it once no other process holds this. Context: the main thread. */
#pragma once

#include <sys/types.h>
#include <sys/un.h>

struct lp_socket_file {
    struct sockaddr_un name;
    pid_t janitor, janitors_parent; /* the first is -1 if none could be started */
    int hold;                       /* the janitor waits for this pipe to close */
};

/* Call it before the socket is bound. A forked child holds the file too, until it calls exec. */
void lp_socket_file_init(struct lp_socket_file *file, const struct sockaddr_un *name);

/* Leaves the file to the other processes that hold it. lp_socket_file_remove() must still follow. */
void lp_socket_file_release(struct lp_socket_file *file);

void lp_socket_file_remove(struct lp_socket_file *file);
