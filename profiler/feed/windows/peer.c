/* TCP does not say who is at the other end, but on loopback the system's table of connections has the process. */
#include <ws2tcpip.h>

#include <iphlpapi.h>

#include "base/memory.h"
#include "base/windows/system.h"
#include "profiler/feed/socket.h"

/* NULL if it cannot be had. The caller frees it. */
static void *read_table(ULONG family) {
    void *table = NULL;
    DWORD size = 0, result;
    while ((result = GetExtendedTcpTable(table, &size, FALSE, family, TCP_TABLE_OWNER_PID_CONNECTIONS, 0)) ==
           ERROR_INSUFFICIENT_BUFFER)
        table = lp_reallocate(table, size *= 2, 1);
    if (result == NO_ERROR)
        return table;
    free(table);
    return NULL;
}

static DWORD find_v4_owner(const struct sockaddr_in *peer, const struct sockaddr_in *own) {
    MIB_TCPTABLE_OWNER_PID *table = read_table(AF_INET);
    DWORD pid = 0;
    for (DWORD i = 0; table && i < table->dwNumEntries && !pid; i++) {
        const MIB_TCPROW_OWNER_PID *row = (const MIB_TCPROW_OWNER_PID *)table->table + i;
        if ((uint16_t)row->dwLocalPort == peer->sin_port && (uint16_t)row->dwRemotePort == own->sin_port &&
            row->dwLocalAddr == peer->sin_addr.s_addr && row->dwRemoteAddr == own->sin_addr.s_addr)
            pid = row->dwOwningPid;
    }
    free(table);
    return pid;
}

static DWORD find_v6_owner(const struct sockaddr_in6 *peer, const struct sockaddr_in6 *own) {
    MIB_TCP6TABLE_OWNER_PID *table = read_table(AF_INET6);
    DWORD pid = 0;
    for (DWORD i = 0; table && i < table->dwNumEntries && !pid; i++) {
        const MIB_TCP6ROW_OWNER_PID *row = (const MIB_TCP6ROW_OWNER_PID *)table->table + i;
        if ((uint16_t)row->dwLocalPort == peer->sin6_port && (uint16_t)row->dwRemotePort == own->sin6_port &&
            memcmp(row->ucLocalAddr, &peer->sin6_addr, sizeof row->ucLocalAddr) == 0 &&
            memcmp(row->ucRemoteAddr, &own->sin6_addr, sizeof row->ucRemoteAddr) == 0)
            pid = row->dwOwningPid;
    }
    free(table);
    return pid;
}

bool lp_socket_peer_user(int socket, uint32_t *ret) {
    SOCKADDR_INET peer, own;
    if (getpeername((SOCKET)socket, (struct sockaddr *)&peer, &(int){sizeof peer}) != 0 ||
        getsockname((SOCKET)socket, (struct sockaddr *)&own, &(int){sizeof own}) != 0)
        return false;
    DWORD pid = peer.si_family == AF_INET ? find_v4_owner(&peer.Ipv4, &own.Ipv4) : find_v6_owner(&peer.Ipv6, &own.Ipv6);
    HANDLE process = pid ? OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid) : NULL;
    *ret = process ? lp_user_of_process(process) : 0;
    lp_close_handle(process);
    return *ret != 0;
}

uint32_t lp_own_user(void) {
    return lp_user_of_process(GetCurrentProcess());
}

bool lp_find_user(const char *name, uint32_t *ret) {
    uint64_t sid[SECURITY_MAX_SID_SIZE / sizeof(uint64_t) + 1], number = 0;
    wchar_t *wide = lp_widen(name), domain[256];
    if (LookupAccountNameW(NULL, wide, sid, &(DWORD){sizeof sid}, domain, &(DWORD){LP_COUNT(domain)},
                           &(SID_NAME_USE){0}))
        number = lp_user_of_sid(sid);
    free(wide);
    bool is_known = number || (lp_parse_count(name, &number) && number <= UINT32_MAX);
    *ret = (uint32_t)number;
    return is_known;
}
