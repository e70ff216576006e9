#include "profiler/feed/tracy/lock_rows.h"

static void send_step(struct lp_tracy_output *out, enum lp_tracy_row event, const struct lp_tracy_row_of_lock *row,
                      const struct lp_tracy_seat *seat) {
    lp_tracy_begin(out, event, 0);
    lp_tracy_put(out, seat->thread, event == LP_TRACY_LOCK_RELEASE || event == LP_TRACY_SHARED_RELEASE ? 0 : 4);
    lp_tracy_put(out, row->id, 4);
    lp_tracy_put_time(out, LP_TRACY_SERIAL_CLOCK, row->time);
    lp_tracy_put(out, seat->thread, event == LP_TRACY_SHARED_RELEASE ? 4 : 0);
}

void lp_tracy_wait(struct lp_tracy_output *out, struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat,
                   bool as_reader) {
    if (seat->waits)
        return;
    send_step(out, as_reader ? LP_TRACY_SHARED_WAIT : LP_TRACY_LOCK_WAIT, row, seat);
    seat->waits = true;
    seat->waits_as_reader = as_reader;
    row->waiters++;
}

static void let_go(struct lp_tracy_output *out, const struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat) {
    if (seat->holds)
        send_step(out, seat->is_reader ? LP_TRACY_SHARED_RELEASE : LP_TRACY_LOCK_RELEASE, row, seat);
    seat->holds = false;
}

void lp_tracy_release(struct lp_tracy_output *out, const struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat) {
    let_go(out, row, seat);
    seat->depth = 0;
}

/* pre: the seat waits. */
static void take_from_others(struct lp_tracy_output *out, struct lp_tracy_row_of_lock *row,
                             struct lp_tracy_seat *seat) {
    LP_VECTOR_EACH (other, &row->seats)
        if (other == seat || !other->is_reader || !seat->waits_as_reader)
            let_go(out, row, other);
    send_step(out, seat->waits_as_reader ? LP_TRACY_SHARED_OBTAIN : LP_TRACY_LOCK_OBTAIN, row, seat);
    seat->waits = false;
    seat->holds = true;
    seat->is_reader = seat->waits_as_reader;
    row->waiters--;
}

void lp_tracy_obtain(struct lp_tracy_output *out, struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat,
                     bool as_reader) {
    lp_tracy_wait(out, row, seat, as_reader);
    take_from_others(out, row, seat);
    LP_VECTOR_EACH (other, &row->seats)
        other->depth = other->holds ? other->depth : 0;
    seat->depth = 1;
}

void lp_tracy_give_up(struct lp_tracy_output *out, struct lp_tracy_row_of_lock *row, struct lp_tracy_seat *seat) {
    bool was_reader = seat->is_reader;
    if (!seat->waits)
        return;
    take_from_others(out, row, seat);
    let_go(out, row, seat);
    seat->is_reader = was_reader;
    LP_VECTOR_EACH (holder, &row->seats) {
        if (holder->depth == 0 || holder->holds || holder->waits)
            continue;
        lp_tracy_wait(out, row, holder, holder->is_reader);
        take_from_others(out, row, holder);
    }
}
