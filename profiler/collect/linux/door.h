/* Answers agents' hellos (wire/linux/handshake.h), and receives orders.
 * Ownership: owns its sockets, and each caller until that gives an order.
 * Context: one thread at a time. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "profiler/collect/linux/socket_file.h"
#include "profiler/collect/station.h"
#include "wire/linux/handshake.h"

struct lp_door {
    union {
        struct lp_address address;
        char address_text[sizeof(struct lp_address) + 1];
    };
    struct lp_socket_file file;
    int listeners[2];             /* by path and abstract; either may be -1 */
    LP_VECTOR(int) far_listeners; /* in other network namespaces */
    int poll_fd;                  /* readable when lp_door_answer() has work */
    LP_VECTOR(int) strangers;     /* callers of other users who have yet to knock, oldest first */
};

/* Needs lp_door_deinit(), and lp_socket_file_remove() for its file, even if it fails. */
struct lp_error *lp_door_init(struct lp_door *door);
void lp_door_deinit(struct lp_door *door);

/* Takes a new socket. One other thread may call this while the door is being answered. */
bool lp_door_add_listener(struct lp_door *door, int fd);

/* Does not block. True if an order has come, whose caller is then no longer the door's. */
bool lp_door_answer(struct lp_door *door, const struct lp_settings *settings, int arena_fd,
                    struct lp_control_order *ret);
