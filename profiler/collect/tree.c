#include "profiler/collect/tree.h"

#include "base/memory.h"
#include "base/signals.h"
#include "profiler/collect/notices.h"
#include "profiler/collect/unannounced.h"
#include "profiler/symbols/module_file.h"
#include "wire/unsupported_libc.h"

static uint64_t bit_of(uint32_t slot) {
    return (uint64_t)1 << slot % 64;
}

static uint64_t drain(const struct lp_tree *tree, struct lp_image *image, uint64_t watermark) {
    uint64_t before = image->records;
    if (lp_station_arena(tree->station)->missed_threads > 0)
        image->has_explained_gap = image->memory->lacks_records = true;
    lp_image_drain(image, watermark);
    lp_image_report_measurement(image, watermark);
    LP_VECTOR_EACH (each, &image->lanes) {
        struct lp_lane *lane = *each;
        if (lp_ring_rest(&lane->events.ring))
            lp_station_wake(&lane->events.ring.state->released);
        if (lp_ring_rest(&lane->nested.ring))
            lp_station_wake(&lane->nested.ring.state->released);
        if (!lp_station_serve_timer(tree->station, lane->slot, image->identity.pid, &lane->timer) &&
            lp_station_settings(tree->station)->timer == LP_TIMER_PERF) {
            lp_warn_of_notice(tree->collection->catalog, image->process, LP_NOTICE_NO_TIMER);
            image->has_explained_gap = true;
        }
    }
    return image->records - before;
}

/* A signal that the program handled counts only if the process is known to have died by it. */
static void note_crash(const struct lp_image *image, struct lp_process *process) {
    struct lp_catalog *catalog = image->collection->catalog;
    if (image->crash_is_fatal && process->ending == LP_ENDING_UNKNOWN) {
        process->ending = LP_ENDING_SIGNAL;
        process->code = image->crash.signal;
    }
    /* The two C libraries of Windows end an abort() with statuses of their own. */
    bool is_abort = image->crash.signal == LP_WINDOWS_ABORT && (process->code == 3 || process->code == 0xc0000409);
    bool is_cause = process->code == image->crash.signal &&
                    (process->ending == LP_ENDING_SIGNAL || lp_status_is_exception(process->code));
    if (image->crash.signal && (is_cause || is_abort))
        LP_VECTOR_PUSH(&catalog->crashes, image->crash);
    else if (process->ending == LP_ENDING_SIGNAL && lp_signal_is_crash(process->code))
        lp_catalog_warn(
            catalog, image->process, "crash-without-stack",
            "%s died by SIG%s with no stack, as when the signal is blocked or ignored, or comes from seccomp",
            lp_process_name(catalog, image->process), lp_signal_name(process->code));
}

static void name_generated_code(const struct lp_tree *tree, const struct lp_image *image) {
    if (!image->space.generated_module)
        return;
    uint64_t started_at = lp_process_started_at(tree->collection->catalog, image->process);
    int fd = lp_perf_map_open(image->identity.pid, image->identity.inner_pid, started_at);
    lp_resolver_provide(tree->collection->code.resolver, image->space.generated_module, fd);
}

static void forget(struct lp_tree *tree, const struct lp_image *image) {
    size_t kept = 0;
    LP_VECTOR_EACH (other, &tree->images)
        if (*other != image)
            tree->images.items[kept++] = *other;
    tree->images.count = kept;
    lp_map_remove(&tree->image_of_id, image->identity.id);
    lp_map_remove(&tree->image_of_pid, image->identity.pid);
}

static void free_slot(struct lp_tree *tree, uint32_t slot) {
    tree->slots_in_use[slot / 64] &= ~bit_of(slot);
    lp_station_free_slot(tree->station, slot);
}

static void free_slots(struct lp_tree *tree, const struct lp_image *image) {
    LP_VECTOR_EACH (lane, &image->lanes)
        free_slot(tree, (*lane)->slot);
}

/* Reads the last of the image's records, and destroys it. `ending` overrides what the agent said, unless it is
 * unknown. Returns the CPU time that has been accounted for. */
static struct lp_cpu_usage end_image(struct lp_tree *tree, struct lp_image *image, enum lp_ending ending,
                                     uint32_t code) {
    struct lp_collection *collection = tree->collection;
    uint64_t now = lp_clock_now(&collection->clock);
    drain(tree, image, now);
    lp_image_settle_account(image, image->last_usage); /* it may have had no time to tell */

    struct lp_process *process = lp_catalog_edit_process(collection->catalog, image->process);
    bool has_left = process->ending == LP_ENDING_EXIT || image->is_about_to_exec;
    process->end_time = has_left ? image->time : LP_MAX(image->time, lp_clock_time(&collection->clock, now));
    if (image->is_about_to_exec) {
        process->ending = LP_ENDING_EXEC; /* the status is that of a program which was not recorded */
    } else if (ending != LP_ENDING_UNKNOWN && !(has_left && ending == LP_ENDING_STILL_RUNNING)) {
        process->ending = ending;
        process->code = code;
    }
    note_crash(image, process);
    lp_harness_names_end(&collection->harness_names, collection->catalog, image->process);
    lp_switches_end_image(tree, image);
    lp_image_finish(image, process->end_time);
    name_generated_code(tree, image);
    lp_outlet_end_process(&collection->outlet, image->process);

    forget(tree, image);
    if (ending != LP_ENDING_STILL_RUNNING)
        free_slots(tree, image);
    struct lp_cpu_usage account = image->account;
    lp_image_destroy(image);
    return account;
}

/* The program that an image was started by, where no hook saw it: by system(), or by an unrecorded program's child. */
static uint32_t nearest_ancestor(const struct lp_tree *tree, const struct lp_image_identity *identity) {
    enum {
        GENERATIONS_MAX = 16
    };
    uint32_t pid = identity->pid == identity->inner_pid ? identity->inner_parent_pid : lp_process_parent(identity->pid);
    for (int generation = 0; generation < GENERATIONS_MAX && pid > 1; generation++, pid = lp_process_parent(pid)) {
        uint32_t process = (uint32_t)lp_map_get(&tree->process_of_pid, pid);
        if (process)
            return process;
    }
    return 0;
}

static struct lp_image *begin_forked(struct lp_tree *tree, const struct lp_image_identity *identity) {
    struct lp_image *namesake = lp_map_get_pointer(&tree->image_of_pid, identity->pid);
    if (namesake)
        end_image(tree, namesake, LP_ENDING_UNKNOWN, 0);
    /* The child starts with its parent's command and memory, whose records may still be in the parent's rings. */
    const struct lp_clock *clock = &tree->collection->clock;
    struct lp_image *parent = lp_map_get_pointer(&tree->image_of_id, identity->forked_from);
    if (parent)
        lp_image_drain(parent, LP_MIN(identity->start_ticks - clock->first_ticks, lp_clock_now(clock)));
    struct lp_image *child =
        lp_image_create(tree->collection, identity, (uint32_t)lp_map_get(&tree->process_of_id, identity->forked_from));
    if (parent) {
        lp_mapped_memory_inherit(&child->mapped, &parent->mapped);
        lp_unseen_inherit(child, parent);
    }
    return child;
}

static struct lp_image *begin_executed(struct lp_tree *tree, const struct lp_image_identity *identity) {
    struct lp_collection *collection = tree->collection;
    struct lp_image *previous = lp_map_get_pointer(&tree->image_of_pid, identity->pid);
    uint32_t parent = previous ? previous->process : 0;
    uint64_t cpu_before = previous ? previous->cpu_before : 0;
    struct lp_cpu_usage account = previous ? end_image(tree, previous, LP_ENDING_EXEC, 0) : (struct lp_cpu_usage){0};

    uint64_t ticks = identity->start_ticks - collection->clock.first_ticks;
    uint32_t process = (uint32_t)collection->catalog->processes.count;
    uint32_t announcer = lp_expected_arrive(&collection->expected, identity->inner_pid, ticks, process);
    LP_VECTOR_PUSH(&tree->executed, process);
    if (!parent)
        parent = announcer ? announcer : nearest_ancestor(tree, identity);
    struct lp_image *image = lp_image_create(collection, identity, parent);
    image->account = account;
    image->cpu_before = cpu_before;
    return image;
}

/* To plan an attach and to find a safe point can take seconds, which are no part of the recording. */
static void begin_time_at(struct lp_collection *collection, uint64_t ticks) {
    collection->catalog->recording.started_at += lp_clock_restart_at(&collection->clock, ticks);
    for (size_t i = 0; i < collection->catalog->marks.count; i++)
        collection->catalog->marks.items[i].time = i;
}

static struct lp_image *begin_image(struct lp_tree *tree, const struct lp_image_identity *identity) {
    if (identity->is_attached && tree->collection->catalog->processes.count == 1)
        begin_time_at(tree->collection, identity->start_ticks);
    bool is_watched = lp_map_get(&tree->image_of_pid, identity->pid) && !identity->forked_from;
    struct lp_image *image = identity->forked_from ? begin_forked(tree, identity) : begin_executed(tree, identity);
    LP_VECTOR_PUSH(&tree->images, image);
    lp_map_put_pointer(&tree->image_of_id, identity->id, image);
    lp_map_put(&tree->process_of_id, identity->id, image->process);
    if (identity->pid) {
        lp_map_put_pointer(&tree->image_of_pid, identity->pid, image);
        lp_map_put(&tree->process_of_pid, identity->pid, image->process);
        if (!is_watched)
            lp_station_watch(tree->station, identity->pid);
    }
    return image;
}

struct arrival {
    struct lp_image_identity identity;
    uint32_t slot;
};

typedef LP_VECTOR(struct arrival) arrival_list;

static int compare_arrivals(const void *a, const void *b) {
    const struct arrival *first = a, *second = b;
    return LP_COMPARE(lp_pair(first->identity.id, first->slot), lp_pair(second->identity.id, second->slot));
}

static void take_announcements(struct lp_tree *tree, arrival_list *arrivals) {
    struct lp_arena *arena = lp_station_arena(tree->station);
    uint32_t slot_count = lp_station_settings(tree->station)->slot_count;
    for (uint32_t word = 0; word * 64 < slot_count; word++) {
        uint64_t bits = arena->announced[word] ? atomic_exchange(&arena->announced[word], 0) : 0;
        for (bits &= ~tree->slots_in_use[word]; bits; bits &= bits - 1) {
            uint32_t slot = word * 64 + (uint32_t)__builtin_ctzll(bits);
            if (slot >= slot_count)
                break;
            tree->slots_in_use[word] |= bit_of(slot);
            LP_VECTOR_PUSH(arrivals, {lp_station_slot(tree->station, slot)->image, slot});
        }
    }
}

static void note_unsupported(struct lp_tree *tree, const struct lp_slot *slot) {
    struct lp_collection *collection = tree->collection;
    struct lp_image_identity identity = slot->image;
    uint64_t ticks = identity.start_ticks - collection->clock.first_ticks;
    uint32_t announcer = lp_expected_arrive(&collection->expected, identity.inner_pid, ticks, 0);
    uint32_t parent = announcer ? announcer : (uint32_t)lp_map_get(&tree->process_of_pid, identity.pid);
    size_t length = slot->mailbox.size;
    struct lp_expected_program program = {.parent = parent ? parent : nearest_ancestor(tree, &identity),
                                          .path =
                                              lp_memdup(slot->mailbox.part, LP_MIN(length, sizeof slot->mailbox.part)),
                                          .pid = identity.pid,
                                          .has_unsupported_libc = true};
    lp_expected_add_missed(&collection->expected, program);
    free(program.path);
}

static void take_unsupported(struct lp_tree *tree) {
    size_t kept = 0;
    LP_VECTOR_EACH (index, &tree->unsupported) {
        const struct lp_slot *slot = lp_station_slot(tree->station, *index);
        if (slot->mailbox.answered == LP_PATH_IS_WRITTEN) {
            note_unsupported(tree, slot);
            free_slot(tree, *index);
        } else {
            tree->unsupported.items[kept++] = *index;
        }
    }
    tree->unsupported.count = kept;
}

void lp_tree_adopt(struct lp_tree *tree) {
    /* Until a scan finds nothing: one alone could see an image and miss the earlier one that it came from. */
    enum {
        SCANS_MAX = 64
    };
    struct lp_arena *arena = lp_station_arena(tree->station);
    arrival_list arrivals = {0};
    for (int scan = 0; scan < SCANS_MAX && arena->announcements != tree->announcements_seen; scan++) {
        tree->announcements_seen = arena->announcements;
        take_announcements(tree, &arrivals);
    }
    LP_VECTOR_SORT(&arrivals, compare_arrivals);
    LP_VECTOR_EACH (arrival, &arrivals) {
        if (lp_has_unsupported_libc(&arrival->identity)) {
            LP_VECTOR_PUSH(&tree->unsupported, arrival->slot);
            continue;
        }
        struct lp_image *image = lp_map_get_pointer(&tree->image_of_id, arrival->identity.id);
        if (!image && (!arrival->identity.id || lp_map_get(&tree->process_of_id, arrival->identity.id)))
            continue; /* no true announcement is blank, or comes after its process has ended */
        if (!image)
            image = begin_image(tree, &arrival->identity);
        lp_image_add_slot(image, arrival->slot, lp_station_slot(tree->station, arrival->slot));
    }
    LP_VECTOR_DEINIT(&arrivals);
    take_unsupported(tree);
}

uint64_t lp_tree_drain(struct lp_tree *tree, uint64_t watermark) {
    uint64_t records = 0;
    LP_VECTOR_EACH (image, &tree->images)
        records += drain(tree, *image, watermark);
    records += lp_switches_drain(tree, watermark);
    lp_outlet_flush(&tree->collection->outlet);
    return records;
}

void lp_tree_end_process(struct lp_tree *tree, struct lp_process_end end) {
    static const enum lp_ending endings[] = {
        [LP_END_UNKNOWN] = LP_ENDING_UNKNOWN, [LP_END_EXIT] = LP_ENDING_EXIT, [LP_END_SIGNAL] = LP_ENDING_SIGNAL};
    lp_tree_adopt(tree); /* all that the process announced has come by now */
    struct lp_image *image = lp_map_get_pointer(&tree->image_of_pid, end.pid);
    if (!image)
        return;
    /* After an exec into a program that was not recorded, the time is that program's. */
    drain(tree, image, lp_clock_now(&tree->collection->clock));
    if (end.usage.total && !image->is_about_to_exec)
        image->last_usage = end.usage;
    end_image(tree, image, endings[end.how], end.code);
}

void lp_tree_measure(struct lp_tree *tree, bool even_if_idle) {
    LP_VECTOR_EACH (image, &tree->images)
        lp_image_measure(*image, even_if_idle);
    lp_unseen_catch_up(tree->collection);
}

void lp_tree_finish(struct lp_tree *tree) {
    struct lp_exec_log log = lp_station_take_execs(tree->station);
    lp_tree_adopt(tree);
    lp_tree_measure(tree, false);
    while (tree->images.count > 0)
        end_image(tree, tree->images.items[tree->images.count - 1], LP_ENDING_STILL_RUNNING, 0);
    lp_unseen_finish(tree->collection);
    lp_harness_names_finish(&tree->collection->harness_names, tree->collection->catalog);
    lp_find_unannounced(tree, &log);
    lp_exec_log_deinit(&log);
    lp_switches_deinit(&tree->switches);
    LP_VECTOR_DEINIT(&tree->executed);
    LP_VECTOR_DEINIT(&tree->images);
    LP_VECTOR_DEINIT(&tree->unsupported);
    lp_map_deinit(&tree->image_of_id);
    lp_map_deinit(&tree->image_of_pid);
    lp_map_deinit(&tree->process_of_id);
    lp_map_deinit(&tree->process_of_pid);
}
