/* Keeps the CPU time that is reported for a process equal to what the kernel has counted. */
#include "base/units.h"
#include "profiler/collect/image.h"

void lp_image_spend(struct lp_image *image, uint32_t thread, enum lp_event_kind kind, uint32_t stack, uint64_t time) {
    if (time == 0 && kind != LP_EVENT_SAMPLE)
        return;
    image->account.total += time;
    if (image->collection->catalog->stacks.items[stack].frame == LP_MARKER_KERNEL)
        image->account.kernel += time;
    lp_outlet_put(&image->collection->outlet, (struct lp_event){image->time, 0, time, stack, thread, (uint8_t)kind});
}

/* Where there have been several threads, nothing tells whose the time was: it goes to one that has no id. */
static uint32_t thread_for_the_rest(struct lp_image *image) {
    struct lp_catalog *catalog = image->collection->catalog;
    if (image->threads_begun <= 1)
        return image->lanes.items[0]->thread;
    if (!image->nameless_thread) {
        image->nameless_thread = (uint32_t)catalog->threads.count;
        lp_catalog_edit_thread(catalog, image->nameless_thread)->process = image->process;
    }
    return image->nameless_thread;
}

/* A thread misses a period or a tick at its start and at its end. More than that has another cause. */
static void warn_if_unsampled(struct lp_image *image, uint64_t unsampled, uint64_t total) {
    struct lp_catalog *catalog = image->collection->catalog;
    uint64_t usual =
        200 * LP_MILLISECOND + image->threads_begun * (2 * catalog->recording.sample_period + 10 * LP_MILLISECOND);
    if (unsampled > usual && unsampled > total / 2 && !image->has_explained_gap)
        lp_catalog_warn(catalog, image->process, "unsampled", "%s was not sampled for most of its time; %s",
                        lp_process_name(catalog, image->process),
                        catalog->recording.timers_used & LP_TIMER_USED_THREAD
                            ? "the sampler seldom found it in code of its own, as on a busy machine"
                            : "it may have blocked or ignored the sampler's signal in a way that passes the hooks");
}

void lp_image_settle_account(struct lp_image *image, struct lp_cpu_usage used) {
    if (!image->collection->catalog->recording.sample_period)
        return;
    LP_VECTOR_EACH (lane, &image->lanes) {
        lp_image_spend(image, (*lane)->thread, LP_EVENT_CPU_TIME, LP_MARKER_LIMPET, (*lane)->handler_time);
        (*lane)->handler_time = 0;
    }
    uint64_t rest = used.total - LP_MIN(used.total, image->account.total);
    uint64_t kernel = LP_MIN(rest, used.kernel - LP_MIN(used.kernel, image->account.kernel));
    if (rest == 0 || image->collection->has_paused) /* nothing tells how much of it fell in a pause */
        return;
    warn_if_unsampled(image, rest - kernel, used.total - LP_MIN(used.total, image->cpu_before));
    uint32_t thread = thread_for_the_rest(image);
    lp_image_spend(image, thread, LP_EVENT_CPU_TIME, LP_MARKER_KERNEL, kernel);
    lp_image_spend(image, thread, LP_EVENT_CPU_TIME, LP_MARKER_UNSAMPLED, rest - kernel);
}
