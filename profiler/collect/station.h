/* The collector's place in the operating system: the shared memory, the sockets at which agents call, and the watch on
 * their processes. Context: the collector's thread; the station answers agents on a thread of its own. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/os.h"
#include "profiler/collect/control.h"
#include "profiler/collect/exec_log.h"
#include "wire/arena.h"
#include "wire/records.h"
#include "wire/settings.h"

/* A new program waits until it is let in, so descriptors must be left for that. Modules' files go before pidfds and
 * timers, for which there are substitutes. */
enum {
    LP_DESCRIPTORS_MIN = 32,
    LP_DESCRIPTORS_FOR_DOOR = 8,
    LP_DESCRIPTORS_FOR_MODULES = 256
};

struct lp_station;
struct lp_socket_file;

/* Agents can call from now on, and wait until lp_station_open(). A fork may come between the two: the process that
 * does not open the station calls lp_station_leave() in place of lp_station_destroy(). Orders that name that process
 * still reach the station, and it removes the socket's file once the other has ended. */
struct lp_error *lp_station_create(struct lp_settings settings, struct lp_station **ret);
void lp_station_leave(struct lp_station *station, struct lp_socket_file *ret);
void lp_station_destroy(struct lp_station *station);

/* What agents need in their environment. Borrowed. */
const char *lp_station_address(const struct lp_station *station);

/* The settings, with what the machine decides filled in. */
const struct lp_settings *lp_station_settings(const struct lp_station *station);

/* Starts answering. Agents take the calling thread's death for the collector's. */
struct lp_error *lp_station_open(struct lp_station *station);

/* Answers at this new socket too, which is from another network namespace. Takes it. For one other thread. */
bool lp_station_add_listener(struct lp_station *station, int fd);

/* Turns every agent passive, and takes no more orders. */
void lp_station_close(struct lp_station *station);

struct lp_arena *lp_station_arena(const struct lp_station *station);

/* pre: index < the settings' slot count. */
struct lp_slot *lp_station_slot(const struct lp_station *station, uint32_t index);

/* Blanks the slot, and lets another thread claim it. */
void lp_station_free_slot(struct lp_station *station, uint32_t index);

/* Sleeps until the doorbell differs from `seen`, or for `timeout` nanoseconds. */
void lp_station_sleep(struct lp_station *station, uint32_t seen, uint64_t timeout);

/* Ends that sleep. Context: any thread. */
void lp_station_ring_doorbell(struct lp_station *station);

/* Wakes the thread that waits for a word of the shared memory to change. */
void lp_station_wake(_Atomic uint32_t *word);

/* Tells the thread that the mailbox now holds the answer to its request of this number. */
static inline void lp_mailbox_answer(struct lp_mailbox *mailbox, uint32_t serial) {
    mailbox->answered = serial;
    lp_station_wake(&mailbox->answered);
}

/* A zeroed one holds nothing. */
struct lp_held_timer {
    uint64_t served;
    bool is_open;
    int fd;
};

/* Does what the slot's thread asks about its timer. False if it wants one that cannot be had. */
bool lp_station_serve_timer(const struct lp_station *station, uint32_t slot, uint32_t pid, struct lp_held_timer *timer);
void lp_held_timer_release(struct lp_held_timer *timer);

struct lp_process_end {
    uint32_t pid; /* 0 when the launcher has given up waiting for children */
    enum {
        LP_END_UNKNOWN,
        LP_END_EXIT,
        LP_END_SIGNAL
    } how;
    uint32_t code;
    struct lp_cpu_usage usage; /* zero if it could not be read in time */
};

/* Has the end of this process reported once. */
void lp_station_watch(struct lp_station *station, uint32_t pid);

/* The same for the launcher's child, whose struct lp_child_end the launcher sends through `fd`. Takes `fd`. If the
 * launcher is killed first, the station kills the child, for which the blow was meant. The launcher closes `fd` when it
 * will wait no longer. */
void lp_station_watch_launched(struct lp_station *station, uint32_t pid, int fd);

/* False when no more ends have come. */
bool lp_station_next_end(struct lp_station *station, struct lp_process_end *ret);

/* Logs the programs that this process, which must have one thread, and its descendants start from now on. Call it
 * before lp_station_open(). If a fork comes between the two, call it again after that. */
void lp_station_watch_execs(struct lp_station *station, uint32_t pid);

/* Ends that. The caller releases the log. */
struct lp_exec_log lp_station_take_execs(struct lp_station *station);

/* From lp_control(). */
struct lp_control_order {
    enum lp_order_kind kind;
    uint32_t pid;
    bool is_from_inside; /* another pid namespace, whose number that is */
    char text[LP_MARK_SIZE_MAX + 1];
    int caller;
};

/* False when no more have come. Each must be answered. */
bool lp_station_next_order(struct lp_station *station, struct lp_control_order *ret);
void lp_station_answer(const struct lp_station *station, const struct lp_control_order *order,
                       enum lp_relation relation, uint32_t pause_reasons);

/* Whether this is the process that created the station, or the one that has opened it. */
bool lp_station_is_run_by(const struct lp_station *station, uint32_t pid);

/* 0 if unknown. */
uint32_t lp_process_parent(uint32_t pid);

/* In bytes; 0 if unknown. */
struct lp_resident_size {
    uint64_t now, peak;
    struct lp_resident_parts parts;
};

struct lp_resident_size lp_process_resident_size(uint32_t pid);

/* Appends a file of the process's folder in /proc, or a line for each name in a folder. The name comes from the
 * program. False if it cannot be read, or is not one that a scan for leaks needs. */
bool lp_process_read_file(uint32_t pid, const char *name, struct lp_buffer *out);
