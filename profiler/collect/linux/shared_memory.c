#include "profiler/collect/linux/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "profiler/collect/linux/control_message.h"
#include "profiler/collect/linux/station_parts.h"

_Static_assert(sizeof(pthread_mutex_t) <= sizeof((struct lp_arena *)0)->collector_lock, "no room for the lock");

static uint32_t affordable_slots(void) {
    struct rlimit file_size = {RLIM_INFINITY}, address_space = {RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &file_size);
    getrlimit(RLIMIT_AS, &address_space);
    /* Most of a limited address space is left for the live blocks and the symbols. */
    uint64_t room = LP_MIN(file_size.rlim_cur, address_space.rlim_cur / 4);
    uint64_t slots = (room - LP_MIN(room, LP_ARENA_HEADER_SIZE)) / LP_SLOT_SIZE;
    return (uint32_t)LP_MIN(slots, LP_SLOTS_MAX);
}

static int create_file(const struct lp_address *address) {
    char name[sizeof LP_ARENA_NAME_PREFIX + sizeof address->name] = LP_ARENA_NAME_PREFIX;
    memcpy(name + strlen(LP_ARENA_NAME_PREFIX), address->name, sizeof address->name);
    return memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

void lp_shared_memory_leave_signpost(const struct lp_address *address) {
    int fd = create_file(address);
    if (fd < 0)
        return;
    (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    close(fd);
}

struct lp_error *lp_shared_memory_init(struct lp_shared_memory *memory, const struct lp_address *address) {
    *memory = (struct lp_shared_memory){.slot_count = affordable_slots()};
    if (memory->slot_count == 0)
        return lp_errorf(
            "the limit on file size or address space leaves no room for %s of shared memory; raise it with ulimit",
            lp_show_bytes(lp_slot_offset(1)).text);
    uint64_t size = lp_slot_offset(memory->slot_count);
    memory->fd = create_file(address);
    /* Sealed, so that no agent can shrink it under the others. */
    if (memory->fd >= 0 && ftruncate(memory->fd, (off_t)size) == 0 &&
        fcntl(memory->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0) {
        memory->arena = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory->fd, 0);
        if (memory->arena != MAP_FAILED) {
            madvise(memory->arena, size, MADV_DONTDUMP);
            return NULL;
        }
    }
    struct lp_error *error = lp_errorf("cannot make shared memory: %s", strerror(errno));
    if (memory->fd >= 0)
        close(memory->fd);
    return error;
}

void lp_shared_memory_deinit(struct lp_shared_memory *memory) {
    munmap(memory->arena, lp_slot_offset(memory->slot_count));
    close(memory->fd);
}

void lp_shared_memory_hold(struct lp_shared_memory *memory) {
    pthread_mutex_t *lock = (pthread_mutex_t *)memory->arena->collector_lock;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (pthread_mutex_init(lock, &attributes) == 0)
        pthread_mutex_lock(lock);
    pthread_mutexattr_destroy(&attributes);
    memory->arena->collector_pid = (uint32_t)getpid();
}

void lp_station_wake(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, 1);
}

void lp_station_ring_doorbell(struct lp_station *station) {
    station->memory.arena->doorbell++;
    lp_station_wake(&station->memory.arena->doorbell);
}

struct lp_arena *lp_station_arena(const struct lp_station *station) {
    return station->memory.arena;
}

struct lp_slot *lp_station_slot(const struct lp_station *station, uint32_t index) {
    return (struct lp_slot *)((uint8_t *)station->memory.arena + lp_slot_offset(index));
}

void lp_station_free_slot(struct lp_station *station, uint32_t index) {
    /* MADV_REMOVE is the same, but qemu-user takes that for advice. */
    if (fallocate(station->memory.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)lp_slot_offset(index),
                  LP_SLOT_SIZE) != 0)
        memset(lp_station_slot(station, index), 0, sizeof(struct lp_slot));
    station->memory.arena->claimed[index / 64] &= ~((uint64_t)1 << index % 64);
}

void lp_station_sleep(struct lp_station *station, uint32_t seen, uint64_t timeout) {
    struct lp_arena *arena = station->memory.arena;
    struct timespec time = {(time_t)(timeout / LP_SECOND), (long)(timeout % LP_SECOND)};
    arena->collector_sleeps = true;
    syscall(SYS_futex, &arena->doorbell, FUTEX_WAIT, seen, &time);
    arena->collector_sleeps = false;
}
