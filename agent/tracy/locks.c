/* Locks that the program announces. A handle is no pointer, but holds all that a new image needs to know: a serial
 * number, above that of the lock's source, above whether it is shared. */
#include "agent/tracy/kept_sources.h"

static uint64_t announce_as(const struct limpet_source *source, uint64_t is_shared) {
    static _Atomic uint64_t serial;
    const char *const parts[] = {source->name, source->function, source->file};
    struct lp_counted_text texts[LP_COUNT(parts)];
    for (size_t i = 0; i < LP_COUNT(parts); i++)
        texts[i] = (struct lp_counted_text){parts[i], parts[i] ? strlen(parts[i]) : 0};
    uint64_t number = ++serial << LP_KEPT_SOURCE_BITS | lp_keep_source(texts, source->line, source->colour);
    return LP_ANNOUNCED_LOCK | number << 1 | is_shared;
}

static uint64_t announce(const struct limpet_source *source) {
    return announce_as(source, 0);
}

static uint64_t announce_shared(const struct limpet_source *source) {
    return announce_as(source, LP_ANNOUNCED_LOCK_IS_SHARED);
}

static LP_ALWAYS_INLINE void send_step(enum lp_note_kind kind, uint64_t lock, bool as_reader, bool has_stack) {
    const struct limpet_source *source = lp_kept_source((lock >> 1) % (1U << LP_KEPT_SOURCE_BITS));
    lp_tracy_send((struct lp_note){kind, {lock, as_reader}, .source = source, LP_TRACY_FRAME_IF(has_stack)});
}

/* These two say whether the caller is to tell of the taking. */
static int32_t want(uint64_t lock) {
    send_step(LP_NOTE_LOCK_WANT, lock, false, true);
    return true;
}

static int32_t want_to_read(uint64_t lock) {
    send_step(LP_NOTE_LOCK_WANT, lock, true, true);
    return true;
}

/* The thread holds the lock, so it spends no time on a stack. */
static void take(uint64_t lock) {
    send_step(LP_NOTE_LOCK_TAKE, lock, false, false);
}

static void take_to_read(uint64_t lock) {
    send_step(LP_NOTE_LOCK_TAKE, lock, true, false);
}

static void try_to_take(uint64_t lock, int32_t has_it) {
    if (has_it)
        send_step(LP_NOTE_LOCK_TAKE, lock, false, true);
}

static void try_to_read(uint64_t lock, int32_t has_it) {
    if (has_it)
        send_step(LP_NOTE_LOCK_TAKE, lock, true, true);
}

static void release(uint64_t lock) {
    lp_tracy_send((struct lp_note){LP_NOTE_LOCK_RELEASE, {lock}});
}

static void mark(uint64_t lock, const struct limpet_source *source) {
    lp_tracy_send((struct lp_note){LP_NOTE_LOCK_MARK, {lock}, .source = source});
}

static void give_name(uint64_t lock, const char *name, size_t size) {
    lp_tracy_send((struct lp_note){LP_NOTE_LOCK_NAME, {lock}, name, size});
}

static void terminate(uint64_t lock) {
    lp_tracy_send((struct lp_note){LP_NOTE_LOCK_END, {lock}});
}

#define BOTH(X, name, function) X(name##_lockable_ctx, function) X(name##_shared_lockable_ctx, function)
#define FUNCTIONS(X)                                                                                                   \
    X(announce_lockable_ctx, announce)                                                                                 \
    X(announce_shared_lockable_ctx, announce_shared)                                                                   \
    BOTH(X, before_lock, want)                                                                                         \
    BOTH(X, after_lock, take)                                                                                          \
    BOTH(X, after_try_lock, try_to_take)                                                                               \
    BOTH(X, after_unlock, release)                                                                                     \
    BOTH(X, mark, mark)                                                                                                \
    BOTH(X, custom_name, give_name)                                                                                    \
    BOTH(X, terminate, terminate)                                                                                      \
    X(before_lock_shared_shared_lockable_ctx, want_to_read)                                                            \
    X(after_lock_shared_shared_lockable_ctx, take_to_read)                                                             \
    X(after_try_lock_shared_shared_lockable_ctx, try_to_read)                                                          \
    X(after_unlock_shared_shared_lockable_ctx, release)
LP_TRACY_OFFER(lp_tracy_locks, FUNCTIONS)
