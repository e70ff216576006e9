/* Locks that the program announces. It tells of each taking, whether it has to wait or not: so a thread is blocked only
 * while another holds the lock against it. A release is told after the fact, and may come after the next taking. */
#include <string.h>

#include "base/memory.h"
#include "profiler/collect/image.h"

struct party {
    struct lp_lane *lane;
    uint64_t since;
    uint32_t stack, depth; /* it only wants the lock while the second is 0 */
    bool is_reader, is_blocked;
};

struct lock {
    uint64_t handle;
    uint32_t name; /* a string, or 0 for that of its source */
    uint32_t id;   /* in the catalog; 0 until it is used */
    bool is_renamed;
    LP_VECTOR(struct party) parties;
};

static uint32_t stack_of_source(struct lp_image *image, uint32_t zone) {
    return lp_code_index_stack(&image->collection->code, 0, image->collection->catalog->zones.items[zone].entry);
}

static void enter_in_catalog(struct lp_image *image, struct lock *lock, uint32_t zone) {
    struct lp_catalog *catalog = image->collection->catalog;
    const struct lp_zone *source = &catalog->zones.items[zone];
    bool has_own_name = lp_zone_has_own_name(catalog, source);
    enum lp_lock_kind kind = lock->handle & LP_ANNOUNCED_LOCK_IS_SHARED ? LP_LOCK_RWLOCK : LP_LOCK_MUTEX;
    uint32_t name = lock->name ? lock->name : has_own_name ? source->name : 0;
    lock->id = lp_lock_intern(image, (struct lp_lock){kind, LP_LOCK_ANNOUNCED, stack_of_source(image, zone), 0, name});
    lock->is_renamed = false;
    catalog->recording.has_announced_locks = true;
}

static void emit(struct lp_image *image, const struct lock *lock, const struct party *party, enum lp_event_kind kind,
                 uint64_t amount) {
    uint32_t stack = kind == LP_EVENT_LOCK_RELEASE ? 0 : party->stack;
    lp_image_emit(image, party->lane, (struct lp_event){0, lock->handle, amount, stack, 0, (uint8_t)kind, lock->id});
}

static bool excludes(const struct party *holder, const struct party *other) {
    return holder->depth > 0 && holder->lane != other->lane && !(holder->is_reader && other->is_reader);
}

static struct lp_lock_wait wait_of(const struct lock *lock, const struct party *holder) {
    return (struct lp_lock_wait){lock->handle, .lock = lock->id, .holder = holder ? holder->lane->thread : 0,
                                 .holder_site = holder ? holder->stack : 0};
}

static void block_if_excluded(struct lp_image *image, struct lock *lock, struct party *party) {
    LP_VECTOR_EACH (holder, &lock->parties) {
        if (party->depth > 0 || party->is_blocked || !excludes(holder, party))
            continue;
        party->is_blocked = true;
        party->since = image->time;
        struct lp_lock_wait wait = wait_of(lock, holder);
        lp_blame_begin_wait(image, &wait);
        emit(image, lock, party, LP_EVENT_LOCK_BLOCKED, party->is_reader);
    }
}

static void unblock(struct lp_image *image, struct lock *lock, struct party *party) {
    if (!party->is_blocked)
        return;
    party->is_blocked = false;
    lp_calls_end_interrupt(image, party->lane);
    lp_image_show_zones(image, party->lane);
    emit(image, lock, party, LP_EVENT_LOCK_WAIT, image->time - party->since);
    struct lp_lock_wait wait = wait_of(lock, NULL);
    lp_blame_end_wait(image, &wait);
}

static void remove_party(struct lp_image *image, struct lock *lock, struct party *party) {
    if (party->is_blocked)
        emit(image, lock, party, LP_EVENT_LOCK_GIVEN_UP, party->is_reader);
    unblock(image, lock, party);
    for (uint32_t depth = party->depth; depth > 0; depth--)
        emit(image, lock, party, LP_EVENT_LOCK_RELEASE, depth == 1 ? image->time - party->since : 0);
    if (party->lane->instrumented.wanted_lock == lock->handle)
        party->lane->instrumented.wanted_lock = 0;
    *party = lock->parties.items[--lock->parties.count];
}

static struct party *find_party(const struct lock *lock, const struct lp_lane *lane) {
    LP_VECTOR_EACH (party, &lock->parties)
        if (party->lane == lane)
            return party;
    return NULL;
}

static struct party *join(const struct lp_reading_of_note *note, struct lock *lock) {
    if (!lock->id || (lock->is_renamed && lock->parties.count == 0))
        enter_in_catalog(note->image, lock, note->zone);
    if (!find_party(lock, note->lane))
        LP_VECTOR_PUSH(&lock->parties, {note->lane});
    struct party *party = find_party(lock, note->lane);
    if (party->depth == 0)
        party->is_reader = note->values[1] && lock->handle & LP_ANNOUNCED_LOCK_IS_SHARED;
    party->stack = note->stack ? note->stack : party->stack;
    return party;
}

static void take(const struct lp_reading_of_note *note, struct lock *lock) {
    struct lp_image *image = note->image;
    struct party taker = *join(note, lock);
    for (size_t i = lock->parties.count; i-- > 0;)
        if (excludes(&lock->parties.items[i], &taker))
            remove_party(image, lock, &lock->parties.items[i]);
    struct party *party = find_party(lock, note->lane);
    unblock(image, lock, party);
    party->since = party->depth++ ? party->since : image->time;
    note->lane->instrumented.wanted_lock = 0;
    emit(image, lock, party, LP_EVENT_LOCK_TAKE, party->is_reader);
    lp_blame_holder(image, lock->handle, note->lane->thread, party->stack);
    LP_VECTOR_EACH (other, &lock->parties)
        block_if_excluded(image, lock, other);
}

static void release(struct lp_image *image, struct lock *lock, struct party *party) {
    if (party->depth > 1) {
        party->depth--;
        emit(image, lock, party, LP_EVENT_LOCK_RELEASE, 0);
    } else {
        remove_party(image, lock, party);
    }
}

static void destroy(struct lock *lock) {
    LP_VECTOR_DEINIT(&lock->parties);
    free(lock);
}

static void end_lock(struct lp_image *image, struct lock *lock) {
    while (lock->parties.count > 0)
        remove_party(image, lock, lock->parties.items);
    lp_map_remove(&image->instrumented.lock_of_handle, lock->handle);
    destroy(lock);
}

static struct lock *lock_of(const struct lp_reading_of_note *note) {
    struct lp_map *locks = &note->image->instrumented.lock_of_handle;
    uint64_t handle = note->values[0] | LP_ANNOUNCED_LOCK;
    struct lock *lock = lp_map_get_pointer(locks, handle);
    if (!lock) {
        lp_map_put_pointer(locks, handle, lock = LP_NEW(struct lock));
        lock->handle = handle;
    }
    return lock;
}

void lp_note_lock(const struct lp_reading_of_note *note) {
    struct lp_image *image = note->image;
    struct lock *lock = lock_of(note);
    struct party *party = find_party(lock, note->lane);
    if (note->kind == LP_NOTE_LOCK_WANT && note->zone) {
        note->lane->instrumented.wanted_lock = lock->handle;
        block_if_excluded(image, lock, join(note, lock));
    } else if (note->kind == LP_NOTE_LOCK_TAKE && note->zone && (party || !note->is_muted)) {
        take(note, lock);
    } else if (note->kind == LP_NOTE_LOCK_RELEASE && party) {
        release(image, lock, party);
    } else if (note->kind == LP_NOTE_LOCK_MARK && party && note->zone) {
        emit(image, lock, &(struct party){note->lane, .stack = stack_of_source(image, note->zone)}, LP_EVENT_LOCK_MARK,
             0);
    } else if (note->kind == LP_NOTE_LOCK_NAME) {
        lock->name = lp_keep_text(image, note->text);
        lock->is_renamed = true;
    } else if (note->kind == LP_NOTE_LOCK_END) {
        end_lock(image, lock);
    }
}

void lp_announced_locks_leave(struct lp_image *image, struct lp_lane *lane) {
    LP_MAP_EACH (entry, &image->instrumented.lock_of_handle) {
        struct lock *lock = (struct lock *)(uintptr_t)entry->value;
        struct party *party = find_party(lock, lane);
        if (party)
            remove_party(image, lock, party);
    }
}

void lp_announced_locks_deinit(struct lp_map *lock_of_handle) {
    LP_MAP_EACH (entry, lock_of_handle)
        destroy((struct lock *)(uintptr_t)entry->value);
    lp_map_deinit(lock_of_handle);
}
