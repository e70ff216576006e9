#include "agent/linux/link.h"

#include <sys/mman.h>

#include "agent/linux/calls.h"
#include "agent/linux/mappings.h"
#include "system_call.h"

static struct lp_address collector;

/* Mappings of the arena's first page, for an emulator. A thread takes one out while it works with it. */
static _Atomic(uint8_t *) seeds[8];

static long call_through_signals(long number, long socket, const void *argument, long third) {
    long result;
    do
        result = LP_CALL_PADDED(number, socket, argument, third, 0, 0, 0, 0);
    while (result == -EINTR);
    return result;
}

static bool is_own_user(long socket) {
    struct ucred peer = {.uid = (uid_t)-1};
    LP_CALL(getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.uid == 0 || peer.uid == LP_CALL(geteuid);
}

static bool answers_rightly(long socket, const struct lp_welcome *welcome) {
    if (collector.answer[0] == LP_BLANK_SECRET)
        return is_own_user(socket);
    return memcmp(&welcome->address, &collector, sizeof collector) == 0;
}

static long connect_to_collector(void) {
    long socket = LP_CALL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    for (int abstract = 1; socket >= 0 && abstract >= 0; abstract--) {
        struct sockaddr_un name;
        socklen_t size = lp_socket_address(&collector, abstract, &name);
        if (call_through_signals(SYS_connect, socket, &name, size) == 0)
            return socket;
    }
    if (socket >= 0)
        LP_CALL(close, socket);
    return -1;
}

/* Returns the arena's descriptor, or -1. */
static int exchange_greetings(long socket, struct lp_welcome *welcome) {
    struct lp_hello hello = {.version = LP_WIRE_VERSION};
    memcpy(hello.knock, collector.knock, sizeof hello.knock);
    if (LP_CALL(sendto, socket, &hello, sizeof hello, MSG_NOSIGNAL) != sizeof hello)
        return -1;

    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {0};
    struct iovec part = {welcome, sizeof *welcome};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = CMSG_LEN(4)};
    long size = call_through_signals(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC);
    if (size < 0 || control.header.cmsg_type != SCM_RIGHTS || control.header.cmsg_len != CMSG_LEN(sizeof(int)))
        return -1;
    int arena;
    memcpy(&arena, CMSG_DATA(&control.header), sizeof arena);
    if (size == sizeof *welcome && answers_rightly(socket, welcome))
        return arena;
    LP_CALL(close, arena);
    return -1;
}

static int shake_hands(struct lp_welcome *welcome) {
    long socket = connect_to_collector();
    if (socket < 0)
        return -1;
    /* A collector that is slow or stopped is waited for. A stranger who took over its name must not hang the program.
     */
    if (!is_own_user(socket))
        LP_CALL(setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, (&(struct timeval){.tv_sec = 5}), sizeof(struct timeval));
    int arena = exchange_greetings(socket, welcome);
    LP_CALL(close, socket);
    return arena;
}

/* qemu-user cannot map a mapping again, as map_ahead() does. A kernel that refuses that for want of memory or of
 * mappings has no room for all the seeds either. */
static void sow_if_emulated(void *header, int fd) {
    size_t page = lp_page_size(), sown = 0;
    long again = LP_CALL(mremap, header, 0, page, MREMAP_MAYMOVE);
    if (again >= 0)
        LP_CALL(munmap, again, page);
    while ((again == -ENOMEM || again == -EFAULT) && sown < LP_COUNT(seeds)) {
        uint8_t *seed = lp_mapped(LP_CALL(mmap, NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
        if (!seed)
            break;
        seeds[sown++] = seed;
    }
    lp_agent.is_emulated = sown == LP_COUNT(seeds);
    while (!lp_agent.is_emulated && sown > 0)
        LP_CALL(munmap, seeds[--sown], page);
}

static void look_for_slot(const struct lp_mapping *mapping, void *ret) {
    *(bool *)ret |= lp_mapping_is_arena(mapping) && mapping->range.end - mapping->range.start >= LP_SLOT_SIZE;
}

/* An emulator passes the agent on to its guest. Two in one process would take each other's samples. */
static bool is_emulator_recorded(void) {
    bool has_slot = false;
    return lp_agent.is_emulated && lp_each_host_mapping(look_for_slot, &has_slot) && has_slot;
}

uint32_t lp_link_open(struct lp_address *address) {
    collector = *address;
    struct lp_welcome welcome = {0};
    int fd = shake_hands(&welcome);
    if (fd < 0)
        return 0;
    int flags = MAP_SHARED | (lp_agent.arena ? MAP_FIXED : 0); /* over that of an earlier recording */
    void *header = lp_mapped(LP_CALL(mmap, lp_agent.arena, LP_ARENA_HEADER_SIZE, PROT_READ | PROT_WRITE, flags, fd, 0));
    if (header)
        sow_if_emulated(header, fd);
    LP_CALL(close, fd);
    if (!header)
        return 0;
    lp_agent.arena = header;
    LP_CALL(madvise, lp_agent.arena, LP_ARENA_HEADER_SIZE, MADV_DONTDUMP);
    lp_agent.settings = welcome.settings;
    *address = collector = welcome.address;
    return lp_agent.arena->closed || is_emulator_recorded() ? 0 : welcome.pid;
}

uint32_t lp_link_ask_pid(void) {
    struct lp_welcome welcome = {0};
    int fd = shake_hands(&welcome);
    if (fd < 0)
        return 0;
    LP_CALL(close, fd);
    return welcome.pid;
}

size_t lp_link_slot_size(void) {
    return lp_agent.is_short_of_memory ? LP_LEAST_SLOT_SIZE : LP_SLOT_SIZE;
}

void lp_link_shrink_slot(struct lp_slot *slot) {
    LP_CALL(munmap, (uint8_t *)slot + LP_LEAST_SLOT_SIZE, LP_SLOT_SIZE - LP_LEAST_SLOT_SIZE);
}

/* mremap with an old size of zero maps the same file again, from the same offset and at any length. Unmapping the
 * front of that leaves a mapping of a later offset. */
static uint8_t *map_ahead(uint8_t *anchor, size_t distance, size_t size) {
    uint8_t *whole = lp_mapped(LP_CALL(mremap, anchor, 0, distance + size, MREMAP_MAYMOVE));
    if (whole)
        LP_CALL(munmap, whole, distance);
    return whole ? whole + distance : NULL;
}

/* Where address space is short, it gets there in hops. */
static uint8_t *map_slots(uint32_t first, size_t size) {
    uint8_t *header = (uint8_t *)lp_agent.arena, *anchor = header;
    LP_CALL(munlock, header, LP_ARENA_HEADER_SIZE); /* after mlockall(), each new mapping would be filled in */
    size_t left = lp_slot_offset(first);
    for (size_t hop = left; left > 0 && hop > 0; hop = lp_least(hop, left)) {
        uint8_t *next = map_ahead(anchor, hop, size);
        if (!next) {
            hop = hop / 2 / LP_SLOT_HEADER_SIZE * LP_SLOT_HEADER_SIZE;
            continue;
        }
        if (anchor != header)
            LP_CALL(munmap, anchor, size);
        anchor = next;
        left -= hop;
    }
    if (left > 0 && anchor != header)
        LP_CALL(munmap, anchor, size);
    if (left == 0 && !lp_agent.wipes_by_hand)
        LP_CALL(madvise, anchor, size, MADV_DONTFORK);
    return left > 0 ? NULL : anchor;
}

/* It grows a seed as far as the slot, and unmaps what lies between them. */
static uint8_t *grow_slot(uint32_t index) {
    uint8_t *seed = NULL;
    size_t taken = 0, page = lp_page_size(), offset = lp_slot_offset(index);
    while (taken < LP_COUNT(seeds) && !(seed = atomic_exchange(&seeds[taken], NULL)))
        taken++;
    if (!seed)
        return NULL;
    uint8_t *whole = lp_mapped(LP_CALL(mremap, seed, page, offset + LP_SLOT_SIZE, MREMAP_MAYMOVE));
    if (whole)
        LP_CALL(munmap, whole + page, offset - page);
    seeds[taken] = whole ? whole : seed;
    return whole ? whole + offset : NULL;
}

/* A process with many threads must not spend a mapping on each. Window n has the slots from 2^n to 2^(n+1). */
static struct {
    _Atomic(uint8_t *) windows[14];
    _Atomic uint32_t count;
    _Atomic uint64_t in_windows[LP_SLOTS_MAX / 64]; /* a bit for each slot of this image's that lies in one */
} mapped;

_Static_assert(1 << LP_COUNT(mapped.windows) == LP_SLOTS_MAX, "the windows must cover the slots");

/* Most of a window may belong to other processes, and it takes address space all the same. */
static bool is_worth_a_window(uint32_t length) {
    enum {
        FEW_THREADS = 8,
        WASTE_MAX = 8
    };
    return mapped.count >= FEW_THREADS && length <= WASTE_MAX * mapped.count && !lp_agent.wipes_by_hand &&
           lp_limit_on(RLIMIT_AS) == RLIM_INFINITY;
}

static uint8_t *slot_in_window(uint32_t index) {
    unsigned number = 31 - (unsigned)__builtin_clz(index);
    uint32_t first = 1U << number;
    size_t size = (size_t)first * LP_SLOT_SIZE;
    uint8_t *fresh = !mapped.windows[number] && is_worth_a_window(first) ? map_slots(first, size) : NULL, *none = NULL;
    if (fresh && !atomic_compare_exchange_strong(&mapped.windows[number], &none, fresh))
        LP_CALL(munmap, fresh, size);
    if (!mapped.windows[number])
        return NULL;
    mapped.in_windows[index / 64] |= (uint64_t)1 << index % 64;
    return mapped.windows[number] + (size_t)(index - first) * LP_SLOT_SIZE;
}

static struct lp_slot *map_slot(uint32_t index) {
    uint8_t *slot = index ? slot_in_window(index) : NULL;
    if (!slot)
        slot = lp_agent.is_emulated ? grow_slot(index) : map_slots(index, lp_link_slot_size());
    mapped.count += slot != NULL;
    return (struct lp_slot *)slot;
}

struct lp_slot *lp_link_claim_slot(void) {
    return lp_agent_claim_slot(map_slot);
}

void lp_link_forget_slots(void) {
    if (mapped.count > 1)
        memset(&mapped, 0, sizeof mapped);
}

void lp_link_unmap_spare_slots(void) {
    for (uint32_t number = 0; number < LP_COUNT(mapped.windows); number++)
        for (uint32_t first = 1U << number, index = first; mapped.windows[number] && index < 2 * first; index++)
            if (!(mapped.in_windows[index / 64] >> index % 64 & 1))
                LP_CALL(munmap, mapped.windows[number] + (size_t)(index - first) * LP_SLOT_SIZE, LP_SLOT_SIZE);
    lp_link_forget_slots();
}

void lp_link_let_go(void *memory, size_t size) {
    LP_CALL(mmap, memory, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
}
