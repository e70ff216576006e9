/* TCP does not say who is at the other end, but on loopback the kernel's table of sockets does. */
#include <arpa/inet.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "profiler/feed/socket.h"

enum {
    ENDPOINT_SIZE = 48,
    /* Sockets that come and go while the table is read can hide others. */
    READINGS = 3
};

/* As the table for that family spells it. An IPv6 socket can have an IPv4 address. */
static void spell(const struct sockaddr_storage *address, int family, char text[ENDPOINT_SIZE]) {
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)address;
    uint32_t words[4] = {0, 0, htonl(0xffff), v4->sin_addr.s_addr};
    if (address->ss_family == AF_INET6)
        memcpy(words, &((const struct sockaddr_in6 *)address)->sin6_addr, sizeof words);
    for (size_t i = family == AF_INET ? 3 : 0; i < LP_COUNT(words); i++)
        text += snprintf(text, 9, "%08X", words[i]);
    snprintf(text, 6, ":%04X", ntohs(v4->sin_port));
}

/* A line without an inode is that of a socket which has been closed, and no longer has its user. */
static bool read_owner(char *fields, uint32_t *ret) {
    enum {
        USER = 6,
        INODE = 8
    };
    char *words[INODE + 1], *rest = NULL;
    for (size_t i = 0; i < LP_COUNT(words); i++)
        if (!(words[i] = strtok_r(i ? NULL : fields, " ", &rest)))
            return false;
    *ret = (uint32_t)strtoul(words[USER], NULL, 10);
    return strcmp(words[INODE], "0") != 0;
}

static bool search(int family, const struct sockaddr_storage ends[2], uint32_t *ret) {
    char peer[ENDPOINT_SIZE], own[ENDPOINT_SIZE], line[512];
    spell(&ends[0], family, peer);
    spell(&ends[1], family, own);
    char *wanted = lp_format(" %s %s ", peer, own);
    FILE *table = fopen(family == AF_INET ? "/proc/net/tcp" : "/proc/net/tcp6", "re");
    bool is_found = false;
    while (table && !is_found && fgets(line, sizeof line, table)) {
        char *fields = strstr(line, wanted);
        is_found = fields && read_owner(fields, ret);
    }
    if (table)
        fclose(table);
    free(wanted);
    return is_found;
}

bool lp_socket_peer_user(int socket, uint32_t *ret) {
    struct sockaddr_storage ends[2] = {{0}};
    if (getpeername(socket, (struct sockaddr *)&ends[0], &(socklen_t){sizeof *ends}) != 0 ||
        getsockname(socket, (struct sockaddr *)&ends[1], &(socklen_t){sizeof *ends}) != 0)
        return false;
    for (int reading = 0; reading < READINGS; reading++)
        if ((ends[0].ss_family == AF_INET && search(AF_INET, ends, ret)) || search(AF_INET6, ends, ret))
            return true;
    return false;
}

uint32_t lp_own_user(void) {
    return geteuid();
}

bool lp_find_user(const char *name, uint32_t *ret) {
    const struct passwd *entry = getpwnam(name);
    uint64_t number = entry ? entry->pw_uid : 0;
    bool is_known = entry || (lp_parse_count(name, &number) && number < UINT32_MAX);
    *ret = (uint32_t)number;
    return is_known;
}
