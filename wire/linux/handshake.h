/* How a new image finds its collector. The environment holds the collector's address; the agent connects, sends a
 * hello, and gets a welcome with the arena's descriptor. Context: signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "wire/settings.h"

/* Changes with anything in wire/. */
enum {
    LP_WIRE_VERSION = 2
};

#define LP_AGENT_NAME "liblimpet.so"

/* Its value is a struct lp_address. A mark behind it asks the new image to take limpet out of its environment. */
#define LP_ADDRESS_VARIABLE "LIMPET_COLLECTOR"
#define LP_HIDE_MARK "-"

/* A collector that an agent has started writes its address to this descriptor. */
enum {
    LP_ADDRESS_FD = 3
};

/* All random hex digits. Other users can list the socket's name, but cannot read the environment: so `knock` keeps
 * them out of the recording, and `answer` keeps them from posing as a collector that has gone. */
struct lp_address {
    char name[16];
    char knock[32];
    char answer[32];
};

/* An address that must go on a command line, where others can read it, has its secrets blanked. The two ends then
 * trust each other only if they are one user's. */
enum {
    LP_BLANK_SECRET = '_'
};

struct lp_hello {
    uint32_t version;
    char knock[32];
};

struct lp_welcome {
    struct lp_address address;
    uint32_t pid; /* the caller's, as the collector sees it */
    struct lp_settings settings;
};

/* The collector listens twice: an abstract name survives a change of root, and a path a change of network. */
static inline socklen_t lp_socket_address(const struct lp_address *address, bool abstract, struct sockaddr_un *ret) {
    static const char prefix[] = "/tmp/limpet-";
    *ret = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *at = ret->sun_path + abstract;
    memcpy(at, prefix, sizeof prefix - 1);
    memcpy(at + sizeof prefix - 1, address->name, sizeof address->name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + sizeof prefix + sizeof address->name);
}
