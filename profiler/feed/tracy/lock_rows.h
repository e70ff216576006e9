/* A row is a lock as Tracy knows it, with a seat for each of up to 64 threads. These functions send only the steps that
 * Tracy accepts: a wait, then an obtaining, then a release. Context: as for replay.h. */
#pragma once

#include "profiler/feed/tracy/output.h"

enum {
    LP_TRACY_SEATS_MAX = 64
};

struct lp_tracy_seat {
    uint32_t thread;
    uint32_t depth; /* how often it has taken the lock */
    bool waits, holds, is_reader, waits_as_reader;
    bool is_assumed; /* its release will not be recorded */
    bool has_given_up;
};

struct lp_tracy_row_of_lock {
    uint32_t id;
    uint32_t waiters;
    uint64_t time; /* of its steps; it must not go back */
    LP_VECTOR(struct lp_tracy_seat) seats;
};

void lp_tracy_wait(struct lp_tracy_output *out, struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat,
                   bool as_reader);

/* Those who could not hold it at the same time have evidently let go. It waits first if need be. */
void lp_tracy_obtain(struct lp_tracy_output *out, struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat,
                     bool as_reader);

/* Tracy cannot take a wait back, so the seat has the lock for no time. */
void lp_tracy_give_up(struct lp_tracy_output *out, struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat);

void lp_tracy_release(struct lp_tracy_output *out, const struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat);
