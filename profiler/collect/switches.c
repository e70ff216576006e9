#include "profiler/collect/tree.h"

static void emit_run(struct lp_tree *tree, const struct lp_cpu_switches *cpu, struct lp_switch end) {
    struct lp_collection *collection = tree->collection;
    struct lp_image *image = lp_map_get_pointer(&tree->image_of_pid, end.pid);
    bool has_our_ids = image && image->identity.pid == image->identity.inner_pid;
    uint32_t thread =
        has_our_ids && lp_image_has_command(image) ? (uint32_t)lp_map_get(&image->thread_of_tid, end.tid) : 0;
    if (!thread || cpu->running.tid != end.tid || end.time < cpu->running.time || collection->is_paused)
        return;
    uint64_t time = end.time - collection->clock.first_time;
    image->time = LP_MAX(image->time, time);
    lp_outlet_switch(&collection->outlet, image->process);
    lp_outlet_put(&collection->outlet,
                  (struct lp_event){image->time, image->time - time, end.time - cpu->running.time, 0, thread,
                                    LP_EVENT_RAN, cpu->cpu << 1 | (end.kind == LP_SWITCH_PREEMPTED)});
}

static void take(struct lp_tree *tree, struct lp_cpu_switches *cpu, struct lp_switch record) {
    if (record.kind == LP_SWITCH_LOST)
        lp_catalog_warn(tree->collection->catalog, 0, "lost-switches",
                        "threads were switched faster than that could be recorded, so some seem idle when they ran");
    else if (record.kind != LP_SWITCH_IN)
        emit_run(tree, cpu, record);
    cpu->running = record.kind == LP_SWITCH_IN ? record : (struct lp_switch){0};
}

/* In order of time, since a thread moves between CPUs. */
static uint64_t take_until(struct lp_tree *tree, uint64_t limit) {
    for (uint64_t count = 0;; count++) {
        struct lp_cpu_switches *first = NULL;
        struct lp_switch oldest = {limit}, record;
        LP_VECTOR_EACH (cpu, &tree->switches.cpus) {
            if (lp_switch_ring_peek(cpu->ring, &record) && record.time <= oldest.time) {
                first = cpu;
                oldest = record;
            }
        }
        if (!first)
            return count;
        lp_switch_ring_skip(first->ring);
        take(tree, first, oldest);
    }
}

uint64_t lp_switches_drain(struct lp_tree *tree, uint64_t watermark) {
    const struct lp_clock *clock = &tree->collection->clock;
    return take_until(tree, clock->first_time + lp_clock_time(clock, watermark));
}

void lp_switches_end_image(struct lp_tree *tree, struct lp_image *image) {
    struct lp_collection *collection = tree->collection;
    uint64_t end = collection->clock.first_time + collection->catalog->processes.items[image->process].end_time;
    struct lp_switch record;
    LP_VECTOR_EACH (cpu, &tree->switches.cpus) {
        if (cpu->running.pid != image->identity.pid)
            continue;
        bool has_next = lp_switch_ring_peek(cpu->ring, &record) && record.time < end;
        emit_run(tree, cpu,
                 has_next ? record : (struct lp_switch){end, cpu->running.pid, cpu->running.tid, LP_SWITCH_OUT});
        cpu->running.time = LP_MAX(cpu->running.time, end); /* after exec it runs on */
    }
}
