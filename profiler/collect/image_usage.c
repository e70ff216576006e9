/* Follows each process's CPU time and RSS: for plots, for unseen memory, and in case it is killed before it can tell.
 */
#include "profiler/collect/image.h"

void lp_image_measure(struct lp_image *image, bool even_if_idle) {
    bool lacks_base = image->identity.is_attached && !image->cpu_before;
    uint32_t pid = lacks_base ? 0 : image->identity.pid;
    struct lp_cpu_usage usage = pid && !image->is_about_to_exec ? lp_os_cpu_usage(pid) : (struct lp_cpu_usage){0};
    if (usage.total > image->last_usage.total || (usage.total && even_if_idle))
        image->measured = (struct lp_measurement){usage, lp_process_resident_size(pid), true};
    image->measured.is_due = pid != 0;
    image->measured.has_pages = lp_unseen_has_reading(image);
}

void lp_image_note_usage(struct lp_image *image, uint64_t cpu_time, uint64_t rss) {
    struct lp_catalog *catalog = image->collection->catalog;
    cpu_time -= LP_MIN(cpu_time, image->cpu_before);
    uint64_t known = catalog->processes.items[image->process].cpu_time;
    if (cpu_time > known + known / 8) /* each change is written out */
        lp_catalog_edit_process(catalog, image->process)->cpu_time = cpu_time;
    lp_image_emit(image, image->lanes.items[0], (struct lp_event){0, rss, cpu_time, .kind = LP_EVENT_USAGE});
}

void lp_image_note_sizes(struct lp_image *image, uint64_t peak_rss, struct lp_resident_parts parts) {
    /* What was allocated in a pause has no known address. */
    if (!image->collection->has_paused)
        lp_footprint_note_sizes(&image->memory->footprint, peak_rss, parts);
}

static void follow_memory(struct lp_image *image, const struct lp_measurement *measured) {
    /* The agent's work at the exit takes memory that is not the program's. */
    const struct lp_process *process = &image->collection->catalog->processes.items[image->process];
    if (image->is_about_to_exec || image->scan.has_begun || process->ending == LP_ENDING_EXIT)
        return;
    if (measured->is_new)
        lp_image_note_sizes(image, measured->size.peak, measured->size.parts);
    lp_unseen_follow(image, measured->is_new ? measured->size.parts.anonymous : 0, measured->has_pages);
}

void lp_image_report_measurement(struct lp_image *image, uint64_t watermark) {
    struct lp_catalog *catalog = image->collection->catalog;
    const struct lp_process *process = &catalog->processes.items[image->process];
    struct lp_measurement measured = image->measured;
    image->measured.is_new = image->measured.is_due = false;
    if (measured.is_due)
        follow_memory(image, &measured);
    if (!measured.is_new || image->is_about_to_exec)
        return;
    image->last_usage = measured.usage;
    if (image->scan.has_begun) /* the memory that a scan for leaks takes is not the program's */
        return;
    if (measured.size.peak > process->peak_rss)
        lp_catalog_edit_process(catalog, image->process)->peak_rss = measured.size.peak;
    if (process->ending == LP_ENDING_EXIT || !lp_image_has_command(image))
        return;
    image->time = LP_MAX(image->time, lp_clock_time(&image->collection->clock, watermark));
    lp_image_note_usage(image, measured.usage.total, measured.size.now);
}
