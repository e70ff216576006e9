#include <string.h>

#include "base/memory.h"
#include "cycle_counter.h"
#include "profiler/collect/windows/station_parts.h"

/* Each agent reserves the addresses of all slots. */
enum {
    SLOT_COUNT = 4096
};

/* A word of the shared memory does not tell its station, and a process has only one. */
static HANDLE progress;

static bool commit(void *memory, size_t size) {
    return VirtualAlloc(memory, size, MEM_COMMIT, PAGE_READWRITE);
}

static struct lp_error *make_shared_memory(struct lp_station *station) {
    uint64_t size = lp_slot_offset(SLOT_COUNT);
    station->section = CreateFileMappingW(INVALID_HANDLE_VALUE, lp_private_access(), PAGE_READWRITE | SEC_RESERVE,
                                          (DWORD)(size >> 32), (DWORD)size, NULL);
    struct lp_arena *arena = station->section ? MapViewOfFile(station->section, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (!arena || !commit(arena, LP_ARENA_HEADER_SIZE))
        return lp_errorf("cannot make shared memory: %s", lp_last_reason().text);
    station->arena = arena;
    return NULL;
}

struct lp_error *lp_station_create(struct lp_settings settings, struct lp_station **ret) {
    struct lp_station *station = LP_NEW(struct lp_station);
    station->settings = settings;
    station->settings.slot_count = SLOT_COUNT;
    station->settings.uses_cycle_counter =
        settings.clock == LP_CLOCK_BY_CYCLES || (settings.clock == LP_CLOCK_AUTO && lp_cycle_counter_is_steady());
    station->doorbell = lp_allocated(CreateEventW(NULL, FALSE, FALSE, NULL));
    station->stop = lp_allocated(CreateEventW(NULL, TRUE, FALSE, NULL));
    station->progress = progress = lp_allocated(CreateSemaphoreW(NULL, 0, SLOT_COUNT, NULL));
    pthread_mutex_init(&station->lock, NULL);
    struct lp_error *error = make_shared_memory(station);
    if (error || (error = lp_door_init(station))) {
        lp_station_destroy(station);
        return error;
    }
    station->signpost = lp_signpost_create(station, GetCurrentProcessId());
    *ret = station;
    return NULL;
}

void lp_station_destroy(struct lp_station *station) {
    SetEvent(station->stop);
    if (station->is_open)
        pthread_join(station->thread, NULL);
    lp_watch_deinit(station);
    if (station->arena) {
        lp_station_close(station);
        UnmapViewOfFile(station->arena);
    }
    const HANDLE handles[] = {station->section,  station->doorbell, station->progress,
                              station->signpost, station->pipe,     station->stop};
    for (size_t i = 0; i < LP_COUNT(handles); i++)
        lp_close_handle(handles[i]);
    LP_VECTOR_DEINIT(&station->orders);
    pthread_mutex_destroy(&station->lock);
    free(station);
}

const char *lp_station_address(const struct lp_station *station) {
    return (const char *)&station->address;
}

const struct lp_settings *lp_station_settings(const struct lp_station *station) {
    return &station->settings;
}

struct lp_error *lp_station_open(struct lp_station *station) {
    int error = pthread_create(&station->thread, NULL, lp_door_attend, station);
    station->is_open = error == 0;
    return error ? lp_errorf("cannot start the collector's thread: %s", strerror(error)) : NULL;
}

/* Every process reaches the one pipe. */
bool lp_station_add_listener(struct lp_station *station, int fd) {
    (void)station;
    (void)fd;
    return false;
}

void lp_station_close(struct lp_station *station) {
    station->arena->closed = true;
    for (struct lp_control_order order; lp_station_next_order(station, &order);)
        lp_station_answer(station, &order, LP_UNRELATED, 0);
}

struct lp_arena *lp_station_arena(const struct lp_station *station) {
    return station->arena;
}

/* Under Wine, each view must commit for itself what another has committed. */
struct lp_slot *lp_station_slot(const struct lp_station *station, uint32_t index) {
    void *slot = (uint8_t *)station->arena + lp_slot_offset(index);
    if (!commit(slot, LP_SLOT_SIZE))
        lp_out_of_memory();
    return slot;
}

/* A section's memory cannot be given back. */
void lp_station_free_slot(struct lp_station *station, uint32_t index) {
    memset(lp_station_slot(station, index), 0, offsetof(struct lp_slot, mailbox.part));
    station->arena->claimed[index / 64] &= ~((uint64_t)1 << index % 64);
}

void lp_station_sleep(struct lp_station *station, uint32_t seen, uint64_t timeout) {
    station->arena->collector_sleeps = true;
    if (station->arena->doorbell == seen)
        WaitForSingleObject(station->doorbell, lp_milliseconds(timeout));
    station->arena->collector_sleeps = false;
}

void lp_station_ring_doorbell(struct lp_station *station) {
    station->arena->doorbell++;
    SetEvent(station->doorbell);
}

/* It may wake another waiter, but each looks again every millisecond. */
void lp_station_wake(_Atomic uint32_t *word) {
    (void)word;
    ReleaseSemaphore(progress, 1, NULL);
}

/* The agent samples by itself, and asks for no timer. */
bool lp_station_serve_timer(const struct lp_station *station, uint32_t slot, uint32_t pid,
                            struct lp_held_timer *timer) {
    (void)station;
    (void)slot;
    (void)pid;
    (void)timer;
    return true;
}

void lp_held_timer_release(struct lp_held_timer *timer) {
    *timer = (struct lp_held_timer){0};
}

/* Every new process passes the hooks. */
void lp_station_watch_execs(struct lp_station *station, uint32_t pid) {
    (void)station;
    (void)pid;
}

struct lp_exec_log lp_station_take_execs(struct lp_station *station) {
    (void)station;
    return (struct lp_exec_log){0};
}

bool lp_station_is_run_by(const struct lp_station *station, uint32_t pid) {
    (void)station;
    return pid == GetCurrentProcessId();
}
