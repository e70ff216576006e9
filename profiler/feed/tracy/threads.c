/* Tracy's threads and fibers. Each costs it 64 KiB, and their numbers wrap at 65,535. */
#include "base/memory.h"
#include "profiler/feed/tracy/replay.h"

enum {
    THREADS_MAX = 32000,
    FIBERS_MAX = 16000,

    /* Tracy would go on with an earlier thread of the same id, under its name. These are above the system's. */
    FIRST_SPARE_ID = 1000000000
};

static uint32_t choose_id(struct lp_tracy_replay *replay, uint32_t tid) {
    const struct lp_map *known = &replay->threads.of_id;
    bool is_main = tid == lp_tracy_process(replay)->pid; /* which does go on, through exec */
    if (known->count >= THREADS_MAX && !is_main) {
        lp_tracy_note(replay, "threads after the first %d are shown as one, without zones", THREADS_MAX);
        return LP_TRACY_OTHER_THREADS;
    }
    bool is_usable = tid && tid < FIRST_SPARE_ID && (is_main || !lp_map_get(known, tid));
    return is_usable ? tid : FIRST_SPARE_ID + (uint32_t)known->count;
}

struct lp_tracy_thread *lp_tracy_add_thread(struct lp_tracy_replay *replay, uint32_t original) {
    struct lp_tracy_threads *threads = &replay->threads;
    uint32_t id = choose_id(replay, replay->catalog.threads.items[original].tid);
    struct lp_tracy_thread *thread = lp_map_get_pointer(&threads->of_id, id);
    if (!thread) {
        lp_map_put_pointer(&threads->of_id, id, thread = LP_NEW(struct lp_tracy_thread));
        thread->id = id;
    }
    thread->original = original;
    thread->current = id == LP_TRACY_OTHER_THREADS ? NULL : &thread->own;
    LP_VECTOR_EXTEND(&threads->of_original, (size_t)original + 1);
    return threads->of_original.items[original] = thread;
}

char *lp_tracy_thread_name(const struct lp_tracy_replay *replay, uint64_t id) {
    const struct lp_catalog *catalog = &replay->catalog;
    const struct lp_tracy_thread *thread = lp_map_get_pointer(&replay->threads.of_id, id);
    if (!thread || id == LP_TRACY_OTHER_THREADS)
        return lp_strdup(thread ? "other threads" : id == LP_TRACY_UNKNOWN_HOLDER ? "another holder" : "unknown");
    const struct lp_thread *original = &catalog->threads.items[thread->original];
    /* The name is asked for once, so the main thread has that of the program which it ends up in. */
    for (const struct lp_thread *later = original;
         id == lp_tracy_process(replay)->pid && later < catalog->threads.items + catalog->threads.count; later++)
        original = later->process == replay->last_process && later->tid == id ? later : original;
    const char *name = original->name ? lp_catalog_text(catalog, original->name) : "thread";
    return original->tid == id ? lp_strdup(name) : lp_format("%s (%u)", name, original->tid);
}

struct lp_tracy_track *lp_tracy_fiber(struct lp_tracy_replay *replay, uint32_t number) {
    struct lp_map *fibers = &replay->threads.fiber_of_number;
    struct lp_tracy_track *fiber = lp_map_get_pointer(fibers, number);
    if (fiber)
        return fiber;
    if (fibers->count >= FIBERS_MAX) {
        lp_tracy_note(replay, "the zones of coroutines after the first %d are left out", FIBERS_MAX);
        return NULL;
    }
    lp_map_put_pointer(fibers, number, fiber = LP_NEW(struct lp_tracy_track));
    uint32_t given = (uint32_t)lp_map_get(&replay->threads.name_of_fiber, number);
    char *name = given ? lp_strdup(lp_catalog_text(&replay->catalog, given)) : lp_format("fiber %u", number);
    fiber->key = lp_tracy_new_key(&replay->names, name);
    free(name);
    return fiber;
}

static void leave_fiber(struct lp_tracy_replay *replay, struct lp_tracy_thread *thread) {
    if (!thread || !thread->entered)
        return;
    lp_tracy_begin(&replay->out, LP_TRACY_FIBER_LEAVE, 0);
    lp_tracy_put_time(&replay->out, LP_TRACY_THREAD_CLOCK, replay->now);
    lp_tracy_put(&replay->out, thread->id, 4);
    thread->entered->guest = NULL;
    thread->entered = NULL;
}

void lp_tracy_move(struct lp_tracy_replay *replay, struct lp_tracy_thread *thread, struct lp_tracy_track *track) {
    struct lp_tracy_output *out = &replay->out;
    struct lp_tracy_track *fiber = track && track->key ? track : NULL;
    if (thread->entered == fiber)
        return;
    leave_fiber(replay, thread);
    if (!fiber)
        return;
    leave_fiber(replay, fiber->guest);
    lp_tracy_begin(out, LP_TRACY_FIBER_ENTER, 0);
    lp_tracy_put_time(out, LP_TRACY_THREAD_CLOCK, replay->now);
    lp_tracy_put(out, fiber->key, 8);
    lp_tracy_put(out, thread->id, 4);
    lp_tracy_put(out, 0, out->protocol.of[LP_TRACY_FIBER_GROUP_SIZE]);
    thread->entered = fiber;
    fiber->guest = thread;
}

void lp_tracy_each_track(struct lp_tracy_replay *replay, lp_tracy_track_visitor *visit) {
    struct lp_tracy_threads *threads = &replay->threads;
    LP_MAP_EACH (entry, &threads->fiber_of_number)
        visit(replay, (struct lp_tracy_track *)(uintptr_t)entry->value, NULL);
    LP_MAP_EACH (entry, &threads->of_id) {
        struct lp_tracy_thread *thread = (struct lp_tracy_thread *)(uintptr_t)entry->value;
        visit(replay, &thread->own, thread);
    }
}

void lp_tracy_threads_deinit(struct lp_tracy_threads *threads) {
    LP_MAP_EACH (entry, &threads->fiber_of_number) {
        struct lp_tracy_track *fiber = (struct lp_tracy_track *)(uintptr_t)entry->value;
        LP_VECTOR_DEINIT(&fiber->early);
        free(fiber);
    }
    LP_MAP_EACH (entry, &threads->of_id) {
        struct lp_tracy_thread *thread = (struct lp_tracy_thread *)(uintptr_t)entry->value;
        LP_VECTOR_DEINIT(&thread->own.early);
        free(thread);
    }
    lp_map_deinit(&threads->fiber_of_number);
    lp_map_deinit(&threads->name_of_fiber);
    lp_map_deinit(&threads->of_id);
    LP_VECTOR_DEINIT(&threads->of_original);
}
