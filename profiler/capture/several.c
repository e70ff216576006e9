#include "profiler/capture/several.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/capture/file.h"
#include "profiler/capture/follower.h"
#include "profiler/capture/merger.h"

/* For the modules whose symbols are missing, and for the output. */
enum {
    SPARE_DESCRIPTORS = 64
};

struct part {
    const char *path;
    int fd;
    uint64_t identity;
    struct lp_catalog catalog;
    struct lp_outlet outlet;
    struct lp_follower *follower;
    struct lp_merger merger;
};

/* With any of these different, a total would cover only some of the captures. */
static const char *find_difference(const struct lp_recording *a, const struct lp_recording *b) {
    return a->records_heap != b->records_heap || a->heap_interval != b->heap_interval ? "--heap"
           : a->sample_period != b->sample_period                                     ? "--cpu"
           : a->locks != b->locks                                                     ? "--locks"
           : a->scans_leaks != b->scans_leaks                                         ? "--leaks"
           : a->records_waits != b->records_waits                                     ? "--waits"
           : a->min_zone != b->min_zone                                               ? "--min-zone"
                                                                                      : NULL;
}

static void add_recording(struct lp_recording *sum, const struct lp_recording *part) {
    sum->started_at = LP_MIN(sum->started_at, part->started_at);
    sum->duration = LP_MAX(sum->duration, part->duration);
    sum->lost_events += part->lost_events;
    sum->lost_samples += part->lost_samples;
    sum->collector_cpu_time += part->collector_cpu_time;
    sum->timers_used |= part->timers_used;
    sum->waits_for_children |= part->waits_for_children;
    sum->records_zones |= part->records_zones;
    sum->records_frames |= part->records_frames;
    sum->is_attached |= part->is_attached;
    sum->has_announced_locks |= part->has_announced_locks;
    sum->has_zone_socket |= part->has_zone_socket;
}

static struct lp_error *open_part(struct part *part, const struct lp_symbol_options *symbols) {
    if (lp_capture_path_is_stream(part->path))
        return lp_errorf("%s would have to be read twice; save it as a file", part->path);
    struct lp_error *error = lp_capture_file_open(part->path, &part->fd);
    if (error ||
        (error = lp_follower_create(part->fd, part->path, symbols, &part->catalog, &part->outlet, &part->follower)))
        return error;
    const struct lp_recording *recording = &part->catalog.recording;
    lp_capture_file_await(part->fd, recording->root_pid, recording->waits_for_children ? LP_SECOND : UINT64_MAX);
    lp_follower_stop_waiting(part->follower);
    if (symbols->no_inline)
        lp_catalog_drop_inlined(&part->catalog);
    return NULL;
}

static struct lp_error *join(struct part *parts, size_t index, struct lp_union *whole, struct lp_outlet *outlet) {
    struct part *part = &parts[index];
    const char *difference = find_difference(&parts->catalog.recording, &part->catalog.recording);
    if (difference)
        return lp_errorf("%s and %s were recorded with different %s, so their figures do not add up; read them apart",
                         parts->path, part->path, difference);
    part->identity = lp_os_file_identity(part->fd);
    for (size_t earlier = 0; earlier < index; earlier++)
        if (parts[earlier].identity == part->identity)
            return lp_errorf("%s and %s are one file, which would count twice; name it once", parts[earlier].path,
                             part->path);
    if (index == 0)
        whole->catalog->recording = part->catalog.recording;
    else
        add_recording(&whole->catalog->recording, &part->catalog.recording);
    lp_outlet_add_sink(&part->outlet, &part->merger.sink);
    return lp_merger_init(&part->merger, whole, &part->catalog, part->path, outlet);
}

static void pass_warnings_on(const struct part *part, struct lp_catalog *catalog) {
    char *heading = catalog->parts.count > 1 ? lp_format("%s: ", part->path) : lp_strdup("");
    size_t first = catalog->warnings.count;
    LP_VECTOR_EACH (warning, &part->catalog.warnings)
        lp_catalog_warn(catalog, warning->process ? warning->process + part->merger.processes_before : 0, warning->code,
                        "%s%s", heading, warning->message);
    for (size_t i = first; i < catalog->warnings.count; i++)
        catalog->warnings.items[i].heading = strlen(heading);
    free(heading);
}

/* Damage, and so the true length, shows only among the events. */
static void replay(struct part *part, struct lp_part *entry, struct lp_catalog *catalog) {
    while (lp_follower_step(part->follower) == LP_FOLLOWER_READ)
        continue;
    entry->duration = LP_MAX(entry->duration, lp_follower_latest_time(part->follower));
    catalog->recording.duration = LP_MAX(catalog->recording.duration, entry->duration);
    lp_follower_destroy(part->follower);
    part->follower = NULL;
    if (part->catalog.recording.state != LP_RECORDING_COMPLETE && catalog->recording.state != LP_RECORDING_UNFINISHED)
        catalog->recording.state = part->catalog.recording.state;
    uint32_t missed = lp_merger_find_missed_zones(&part->merger, &part->catalog, entry->name);
    if (missed)
        lp_catalog_warn(&part->catalog, 0, "other-zones",
                        "%s was hooked in another capture but not in this one, so its figures leave this one out",
                        lp_catalog_text(catalog, catalog->zones.items[missed].name));
    pass_warnings_on(part, catalog);
}

static void close_part(struct part *part) {
    part->outlet.sink_count = 0;
    if (part->follower)
        lp_follower_destroy(part->follower);
    if (part->fd >= 0)
        close(part->fd);
    lp_merger_deinit(&part->merger);
    lp_catalog_deinit(&part->catalog);
}

struct lp_error *lp_captures_read(char *const *paths, size_t count, const struct lp_symbol_options *symbols,
                                  struct lp_catalog *catalog, struct lp_outlet *outlet) {
    lp_os_raise_descriptor_limit();
    if (count > 1 && count + SPARE_DESCRIPTORS > lp_os_descriptor_limit())
        return lp_errorf("%zu captures are more than can be open at once; read fewer, or raise 'ulimit -n'", count);
    struct part *parts = lp_allocate(count, sizeof *parts);
    struct lp_union whole = {catalog};
    struct lp_error *error = NULL;
    size_t opened = 0;
    for (; opened < count && !error; opened++) {
        parts[opened].path = paths[opened];
        parts[opened].fd = -1;
        lp_catalog_init(&parts[opened].catalog);
        if (!(error = open_part(&parts[opened], symbols)))
            error = join(parts, opened, &whole, outlet);
    }
    lp_union_deinit(&whole);
    for (size_t i = 0; i < opened; i++) {
        if (!error)
            replay(&parts[i], &catalog->parts.items[i], catalog);
        close_part(&parts[i]);
    }
    free(parts);
    return error;
}
