/* Tracy draws a wait only while some thread holds the lock. Where just the contention was recorded, the holder is
 * therefore shown as holding it from when a thread comes to wait until nobody waits. A lock with too many threads for
 * one row gets several, and in each a stand-in holds it for the threads of the others. */
#include "base/memory.h"
#include "profiler/feed/tracy/lock_rows.h"
#include "profiler/feed/tracy/replay.h"

/* Each costs Tracy over a kibibyte. */
enum {
    ROWS_MAX = 100000,
    STAND_IN = 0 /* its seat in each row */
};

struct lp_tracy_lock {
    uint32_t original;
    bool is_shared, is_exact; /* the second means that every taking and release is recorded */
    LP_VECTOR(struct lp_tracy_row_of_lock) rows;
    struct lp_map place_of_thread; /* its row times LP_TRACY_SEATS_MAX, plus its seat */
    struct lp_event holder;        /* for the wait that begins next; it has no thread if that is unknown */
};

struct party {
    struct lp_tracy_row_of_lock *row;
    struct lp_tracy_seat *seat;
};

/* 0 if there is none, or if Tracy has no room for it. */
static uint32_t location_of(struct lp_tracy_replay *replay, uint32_t stack) {
    struct lp_tracy_locks *locks = &replay->locks;
    uint32_t key = (uint32_t)lp_map_get(&locks->location_of_stack, stack);
    const struct lp_location *site =
        key || locks->locations >= LP_TRACY_LOCK_LOCATIONS_MAX ? NULL : lp_sites_find(&replay->sites, stack).location;
    if (!site)
        return key;
    size_t before = replay->names.locations.count;
    key = lp_tracy_location_key(&replay->names,
                                (struct lp_tracy_location){lp_catalog_text(&replay->catalog, site->function),
                                                           lp_catalog_text(&replay->catalog, site->file), site->line});
    locks->locations += replay->names.locations.count - before;
    lp_map_put(&locks->location_of_stack, stack, key);
    return key;
}

static void add_row(struct lp_tracy_replay *replay, struct lp_tracy_lock *lock, uint64_t time) {
    struct lp_tracy_output *out = &replay->out;
    uint32_t id = ++replay->locks.last_id,
             location = location_of(replay, replay->catalog.locks.items[lock->original].stack);
    LP_VECTOR_PUSH(&lock->rows, {id, .time = time});
    LP_VECTOR_PUSH(&lock->rows.items[lock->rows.count - 1].seats, {LP_TRACY_UNKNOWN_HOLDER});
    lp_tracy_begin(out, LP_TRACY_LOCK_ANNOUNCE, 0);
    lp_tracy_put(out, id, 4);
    lp_tracy_put(out, lp_tracy_tick(out, time), 8);
    lp_tracy_put(
        out, location ? location : lp_tracy_location_key(&replay->names, (struct lp_tracy_location){"lock", ""}), 8);
    lp_tracy_put(out, lock->is_shared, 1);
    char *name = lp_lock_name(&replay->sites, lock->original);
    lp_tracy_send_string(out, LP_TRACY_FIRST_STRING, name);
    free(name);
    lp_tracy_begin(out, LP_TRACY_LOCK_NAME, 0);
    lp_tracy_put(out, id, 4);
}

static struct party find_party(struct lp_tracy_replay *replay, struct lp_tracy_lock *lock, uint32_t original,
                               uint64_t time) {
    uint32_t thread = lp_tracy_thread(replay, original)->id;
    uint64_t place = lp_map_get(&lock->place_of_thread, thread);
    if (!place) {
        if (lock->rows.count == 0 || lock->rows.items[lock->rows.count - 1].seats.count == LP_TRACY_SEATS_MAX)
            add_row(replay, lock, time);
        struct lp_tracy_row_of_lock *last = &lock->rows.items[lock->rows.count - 1];
        lp_map_put(&lock->place_of_thread, thread,
                   place = (lock->rows.count - 1) * LP_TRACY_SEATS_MAX + last->seats.count);
        LP_VECTOR_PUSH(&last->seats, {thread});
    }
    struct lp_tracy_row_of_lock *row = &lock->rows.items[place / LP_TRACY_SEATS_MAX];
    row->time = LP_MAX(row->time, time);
    return (struct party){row, &row->seats.items[place % LP_TRACY_SEATS_MAX]};
}

static void mark(struct lp_tracy_replay *replay, struct party party, uint32_t stack) {
    uint32_t location = location_of(replay, stack);
    if (!location)
        return;
    lp_tracy_begin(&replay->out, LP_TRACY_LOCK_MARK, 0);
    lp_tracy_put(&replay->out, party.seat->thread, 4);
    lp_tracy_put(&replay->out, party.row->id, 4);
    lp_tracy_put(&replay->out, location, 8);
}

static bool is_held(const struct lp_tracy_row_of_lock *row) {
    LP_VECTOR_EACH (seat, &row->seats)
        if (seat->holds)
            return true;
    return false;
}

static void assume_holder(struct lp_tracy_replay *replay, const struct lp_tracy_lock *lock, struct party holder,
                          const struct lp_event *held) {
    if (holder.seat->holds || holder.seat->waits)
        return;
    lp_tracy_obtain(&replay->out, holder.row, holder.seat, lock->is_shared && held->amount);
    holder.seat->is_assumed = true;
    mark(replay, holder, held->stack);
}

static void begin_wait(struct lp_tracy_replay *replay, struct lp_tracy_lock *lock, const struct lp_event *event,
                       uint64_t time) {
    struct lp_event held = lock->holder;
    lock->holder.thread = 0;
    if (held.thread)
        find_party(replay, lock, held.thread, time); /* before the waiter's seat is pointed to, since seats may move */
    struct party waiter = find_party(replay, lock, event->thread, time);
    struct party holder = held.thread ? find_party(replay, lock, held.thread, time) : (struct party){0};
    if (holder.seat && holder.row == waiter.row && (!lock->is_exact || !is_held(waiter.row)))
        assume_holder(replay, lock, holder, &held);
    if (!is_held(waiter.row) && (!lock->is_exact || lock->rows.count > 1))
        assume_holder(replay, lock, (struct party){waiter.row, &waiter.row->seats.items[STAND_IN]},
                      &(struct lp_event){0});
    waiter.seat->has_given_up = false;
    if (waiter.seat->waits)
        return;
    lp_tracy_wait(&replay->out, waiter.row, waiter.seat,
                  lock->is_shared && event->kind == LP_EVENT_LOCK_BLOCKED && event->amount);
    mark(replay, waiter, event->stack);
}

static void end_wait(struct lp_tracy_replay *replay, struct lp_tracy_lock *lock, const struct lp_event *event) {
    uint64_t start = replay->now - LP_MIN(replay->now, event->amount);
    struct party party = find_party(replay, lock, event->thread, start);
    if (party.seat->has_given_up)
        return;
    if (!party.seat->waits) /* it began before --from */
        begin_wait(replay, lock, event, start);
    party = find_party(replay, lock, event->thread, replay->now);
    if (!lock->is_exact) {
        lp_tracy_obtain(&replay->out, party.row, party.seat, false);
        party.seat->is_assumed = true;
    }
}

static void take(struct lp_tracy_replay *replay, const struct lp_tracy_lock *lock, struct party party,
                 const struct lp_event *event) {
    if (party.seat->holds && !party.seat->is_assumed) {
        lp_tracy_give_up(&replay->out, party.row, party.seat);
        party.seat->depth++;
        return;
    }
    if (!party.seat->holds || party.seat->waits)
        lp_tracy_obtain(&replay->out, party.row, party.seat, lock->is_shared && event->amount);
    party.seat->is_assumed = false;
    mark(replay, party, event->stack);
}

static void end_lock(struct lp_tracy_replay *replay, struct lp_tracy_lock *lock) {
    struct lp_tracy_output *out = &replay->out;
    LP_VECTOR_EACH (row, &lock->rows) {
        row->time = replay->now;
        LP_VECTOR_EACH (seat, &row->seats)
            lp_tracy_release(out, row, seat);
        LP_VECTOR_EACH (seat, &row->seats)
            lp_tracy_give_up(out, row, seat);
        lp_tracy_begin(out, LP_TRACY_LOCK_TERMINATE, 0);
        lp_tracy_put(out, row->id, 4);
        lp_tracy_put(out, lp_tracy_tick(out, replay->now), 8);
    }
}

static void destroy(struct lp_tracy_lock *lock) {
    LP_VECTOR_EACH (row, &lock->rows)
        LP_VECTOR_DEINIT(&row->seats);
    LP_VECTOR_DEINIT(&lock->rows);
    lp_map_deinit(&lock->place_of_thread);
    free(lock);
}

/* NULL if it is left out. */
static struct lp_tracy_lock *lock_of(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_lock *lock = lp_map_get_pointer(&replay->locks.of_address, event->address);
    enum lp_lock_kind kind = replay->catalog.locks.items[event->subject].kind;
    if (lock && lock->original == event->subject)
        return lock;
    if (!lp_lock_is_contended(kind))
        return NULL;
    if (replay->locks.last_id >= ROWS_MAX) {
        lp_tracy_note(replay, "locks after the first %d are left out", ROWS_MAX);
        return NULL;
    }
    if (lock) { /* its memory has been used for another */
        end_lock(replay, lock);
        destroy(lock);
    }
    lp_map_put_pointer(&replay->locks.of_address, event->address, lock = LP_NEW(struct lp_tracy_lock));
    *lock = (struct lp_tracy_lock){
        event->subject, kind == LP_LOCK_RWLOCK,
        lp_lock_is_exact(&replay->catalog.recording, &replay->catalog.locks.items[event->subject])};
    return lock;
}

void lp_tracy_take_lock_event(struct lp_tracy_replay *replay, const struct lp_event *event) {
    struct lp_tracy_lock *lock = event->kind == LP_EVENT_LOCK_BLAME ? NULL : lock_of(replay, event);
    if (lock && event->kind == LP_EVENT_LOCK_HELD)
        lock->holder = *event;
    if (!lock || event->kind == LP_EVENT_LOCK_HELD)
        return;
    if (event->kind == LP_EVENT_LOCK_BLOCKED)
        begin_wait(replay, lock, event, replay->now);
    else if (event->kind == LP_EVENT_LOCK_WAIT)
        end_wait(replay, lock, event);

    struct party party = find_party(replay, lock, event->thread, replay->now);
    if (event->kind == LP_EVENT_LOCK_MARK) {
        if (party.seat->holds || party.seat->waits)
            mark(replay, party, event->stack);
        return;
    }
    party.seat->has_given_up = event->kind == LP_EVENT_LOCK_GIVEN_UP;
    if (event->kind == LP_EVENT_LOCK_GIVEN_UP)
        lp_tracy_give_up(&replay->out, party.row, party.seat);
    else if (event->kind == LP_EVENT_LOCK_TAKE)
        take(replay, lock, party, event);
    else if (event->kind == LP_EVENT_LOCK_RELEASE && party.seat->depth > 0 && --party.seat->depth == 0)
        lp_tracy_release(&replay->out, party.row, party.seat);
    LP_VECTOR_EACH (seat, &party.row->seats)
        if (seat->is_assumed && party.row->waiters == 0)
            lp_tracy_release(&replay->out, party.row, seat);
}

void lp_tracy_end_locks(struct lp_tracy_replay *replay) {
    LP_MAP_EACH (entry, &replay->locks.of_address)
        end_lock(replay, (struct lp_tracy_lock *)(uintptr_t)entry->value);
    lp_tracy_locks_deinit(&replay->locks);
}

void lp_tracy_locks_deinit(struct lp_tracy_locks *locks) {
    LP_MAP_EACH (entry, &locks->of_address)
        destroy((struct lp_tracy_lock *)(uintptr_t)entry->value);
    lp_map_deinit(&locks->of_address);
    lp_map_deinit(&locks->location_of_stack);
}
